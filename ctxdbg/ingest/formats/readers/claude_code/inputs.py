"""Reads only the user's messages from a log. This is much faster than rebuilding its calls."""

from collections.abc import Iterable, Iterator

from ctxdbg.ingest.formats.base import Source
from ctxdbg.ingest.formats.readers.claude_code.log import Log
from ctxdbg.ingest.records import Record, open_lines, split_records
from ctxdbg.model import Message, Store
from ctxdbg.support.text.json import as_text, dig

_KEPT_KEYS = ("type", "uuid", "message", "attachment", "isMeta", "origin", "isCompactSummary")


def user_messages(path: str) -> list[Message]:
    """Return the main thread's user messages in order, across compactions, except rewound ones."""
    records = (item for item in split_records(open_lines(path)) if isinstance(item, Record))
    entry = Log(Source(path, Store(), _on_last_branch(records))).newest()
    messages = []
    while entry:
        messages += [entry.message] if entry.message else []
        entry = entry.parent
    return messages[::-1]


def _on_last_branch(records: Iterable[Record]) -> Iterator[Record]:
    """Yield the user records on the last branch, without parent ids, so that `Log` keeps the file's order."""
    parents: dict[str, str] = {}
    inputs, last = [], ""
    for record in records:
        value, uuid = record.value, as_text(record.value.get("uuid"))
        if not uuid or uuid in parents or value.get("isSidechain") is True:
            continue
        # If the parent is missing, because of a compaction or damage, use the previous line instead.
        parent = as_text(value.get("parentUuid") or value.get("logicalParentUuid"))
        parents[uuid] = parent if parent in parents or not (parent or value.get("subtype")) else last
        last = uuid
        if value.get("type") in ("user", "attachment"):
            kept = {key: value[key] for key in _KEPT_KEYS if key in value}
            kept["toolUseResult"] = {"answers": dig(value, "toolUseResult", "answers")}
            inputs.append(Record(kept, record.line))
    branch = set()
    while last:
        branch.add(last)
        last = parents[last]
    for record in inputs:
        uuid = as_text(record.value["uuid"])
        # The results of parallel tool calls are on side branches of the tree.
        is_result = dig(record.value, "message", "content", 0, "type") == "tool_result"
        if uuid in branch or (is_result and parents[uuid] in branch):
            yield record
