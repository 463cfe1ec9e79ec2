"""The steps that thin a whole request: duplicates, old reasoning and unused tools."""

from collections.abc import Set

from ctxdbg.analysis.tools.reasoning import REASONING_REQUIREMENTS
from ctxdbg.model import Block, Kind, Part, Partition, Request
from ctxdbg.rewrite.policies.entries import DraftMessage, Editor, newest_input
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import dumps

_SHORTEST = 400
_REPEATABLE = (Partition.SYSTEM, Partition.USER, Partition.ASSISTANT, Partition.TOOL_RESULTS)

_RESPONSES_ITEM = "reasoning"
_CHOICE_KEYS = ("tool_choice", "function_call", "toolConfig", "tool_config")

TRIAL_TURNS = 5
"""The model sees every tool until it has had this many turns to show which it needs."""


def without_duplicates(entries: list[DraftMessage], editor: Editor) -> list[DraftMessage]:
    seen: set[str] = set()
    kept, newest = [], newest_input(entries)
    for entry in entries:
        pointers = {}
        for position, part in enumerate(entry.parts):
            if len(part.text) >= _SHORTEST and _may_point(part):
                if part.text in seen and entry is not newest:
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


def without_reasoning(entries: list[DraftMessage], model: str, editor: Editor) -> list[DraftMessage]:
    kept = []
    for entry in entries:
        blocks = entry.message.blocks
        if not entry.is_reply or not entry.blocks(Kind.REASONING):
            kept.append(entry)
        elif any(
            staying := [b if b.kind is not Kind.REASONING or _is_needed(b, model) else None for b in blocks]
        ):
            kept.append(editor.with_blocks(entry, staying))
    return kept


def _is_needed(reasoning: Block, model: str) -> bool:
    """The Responses API refuses an item that has lost the reasoning item before it, however old it is."""
    paired = reasoning.name == _RESPONSES_ITEM and bool(reasoning.call_id or reasoning.signature)
    return paired or any(
        need.outlasts_turn and need.owed(reasoning, model.lower()) for need in REASONING_REQUIREMENTS
    )


def used_tools(request: Request, called: Set[str], turns: int, question: str) -> tuple[Block, ...]:
    """A tool that `tool_choice` or the user's newest message names is in use too."""
    tools = request.snapshot.tools
    if turns < TRIAL_TURNS or not any(tool.name in called for tool in tools):
        return tools
    named = question + dumps([request.settings.get(key) for key in _CHOICE_KEYS])
    return tuple(tool for tool in tools if tool.name in called or tool.name in named or tool.server_side)
