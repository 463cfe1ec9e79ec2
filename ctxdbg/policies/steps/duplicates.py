"""Replaces the later copies of a text with a pointer. The first stays, so the cached prefix does too."""

from ctxdbg.analysis.parts import Part
from ctxdbg.model import Kind, Partition
from ctxdbg.policies.entries import Editor, Entry
from ctxdbg.text import excerpt

_SHORTEST = 400
_REPEATABLE = (Partition.SYSTEM, Partition.USER, Partition.ASSISTANT, Partition.TOOL_RESULTS)


def without_duplicates(entries: list[Entry], editor: Editor) -> list[Entry]:
    seen: set[str] = set()
    kept = []
    for entry in entries:
        pointers = {}
        for position, part in enumerate(entry.parts):
            if len(part.text) >= _SHORTEST and _may_point(part):
                if part.text in seen:
                    pointers[position] = _pointer(part)
                seen.add(part.text)
        if pointers:
            entry = editor.with_texts(entry, (pointers.get(n, p.text) for n, p in enumerate(entry.parts)))
        kept.append(entry)
    return kept


def _may_point(part: Part) -> bool:
    block = part.block
    return (
        part.partition in _REPEATABLE
        and block.kind is not Kind.OTHER
        and not (block.signature or block.server_side)
    )


def _pointer(part: Part) -> str:
    what = "result" if part.block.kind is Kind.TOOL_RESULT else "text"
    return f"[the same as the earlier {what} that starts: {excerpt(part.text)}]"
