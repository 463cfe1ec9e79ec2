"""Drops the reasoning of earlier turns, once the user has spoken again."""

from ctxdbg.analysis.owed_reasoning import NEEDS
from ctxdbg.model import Block, Kind
from ctxdbg.policies.entries import Editor, Entry

_RESPONSES_ITEM = "reasoning"


def without_reasoning(entries: list[Entry], model: str, editor: Editor) -> list[Entry]:
    kept = []
    for entry in entries:
        blocks = entry.message.blocks
        if not entry.is_reply or not entry.blocks(Kind.REASONING):
            kept.append(entry)
        elif staying := [b for b in blocks if b.kind is not Kind.REASONING or _is_needed(b, model)]:
            kept.append(editor.with_blocks(entry, staying))
    return kept


def _is_needed(reasoning: Block, model: str) -> bool:
    """The Responses API refuses an item that has lost the reasoning item before it, however old it is."""
    paired = reasoning.name == _RESPONSES_ITEM and bool(reasoning.call_id or reasoning.signature)
    return paired or any(need.outlasts_turn and need.owed(reasoning, model.lower()) for need in NEEDS)
