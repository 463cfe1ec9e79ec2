"""Drops the reasoning that a provider no longer needs, or would refuse."""

from collections.abc import Iterable

from ctxdbg.analysis.tools.reasoning import REASONING_REQUIREMENTS
from ctxdbg.model import Api, Block, Kind, Message, Request
from ctxdbg.rewrite.policies.entries import DraftEditor, DraftMessage
from ctxdbg.support.text.regex import lazy_regex

_RESPONSES_ITEM = "reasoning"
_CLAUDE_BLOCKS = ("thinking", "redacted_thinking", "reasoningContent")
_CLAUDE = lazy_regex(r"claude|opus|sonnet|haiku|fable|mythos")
_CLAUDE_WITHOUT_BINDING = lazy_regex(
    r"claude-(?:[23]|instant|v2)|(?:claude|opus|sonnet|haiku)-4|(?:opus|sonnet|fable|mythos)-5(?![-.][1-9](?!\d))"
    r"|mythos-preview"
)
"""Any other Claude model is taken to bind its thinking, so that the next one works too."""


def binds_thinking(request: Request, messages: Iterable[Message]) -> bool:
    """True if the model refuses a thinking block once anything before that block has changed."""
    model = request.model.lower()
    if _CLAUDE.search(model):
        return not _CLAUDE_WITHOUT_BINDING.search(model)
    if model and not model.startswith("arn:"):
        return False
    blocks = (block for message in messages for block in message.blocks)
    is_claude = (block.signature and block.name in _CLAUDE_BLOCKS for block in blocks)
    return request.api in (Api.ANTHROPIC, Api.BEDROCK) or any(is_claude)


def without_thinking(entries: Iterable[DraftMessage], editor: DraftEditor) -> list[DraftMessage]:
    """Remove the thinking even from messages that are otherwise left alone: a gap in it is refused too."""
    return [kept for entry in entries if (kept := _without(entry, "", editor))]


def without_old_reasoning(
    entries: Iterable[DraftMessage], model: str, editor: DraftEditor
) -> list[DraftMessage]:
    return [
        kept for entry in entries if (kept := entry if entry.is_frozen else _without(entry, model, editor))
    ]


def _without(entry: DraftMessage, model: str, editor: DraftEditor) -> DraftMessage | None:
    if not (entry.is_reply and entry.blocks(Kind.REASONING)):
        return entry
    blocks = [
        b if b.kind is not Kind.REASONING or _is_needed(b, model) else None for b in entry.message.blocks
    ]
    return editor.with_blocks(entry, blocks, even_if_frozen=True) if any(blocks) else None


def _is_needed(reasoning: Block, model: str) -> bool:
    """The Responses API refuses an item that has lost the reasoning item before it, however old it is."""
    paired = reasoning.name == _RESPONSES_ITEM and bool(reasoning.call_id or reasoning.signature)
    return paired or any(
        need.outlasts_turn and need.required(reasoning, model.lower()) for need in REASONING_REQUIREMENTS
    )
