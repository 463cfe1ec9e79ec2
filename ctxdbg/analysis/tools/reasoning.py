"""Checks that a request sends back the reasoning that its provider requires."""

from collections.abc import Callable
from itertools import groupby, takewhile, zip_longest
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.tools.runs import calls_in_reply
from ctxdbg.model import Block, Kind, Message, Role, Turn
from ctxdbg.support.text.regex import lazy_regex

_CLAUDE_BLOCKS = ("thinking", "redacted_thinking")
_OLD_GEMINI = lazy_regex(r"gemini-[12]\b")


class ReasoningRequirement(NamedTuple):
    """The reasoning that a provider requires in the request that returns the results of its tool calls."""

    what: str
    required: Callable[[Block, str], bool]
    """Says whether a block of the reply must be sent back. It also gets the model's name in lower case."""
    refusal: str
    fix: str
    outlasts_turn: bool = False
    """True if it is still required after the next user message."""


def _is_reasoning_item(block: Block) -> bool:
    return block.kind is Kind.REASONING and block.call_id.startswith("rs_")


REASONING_REQUIREMENTS = (
    ReasoningRequirement(
        "reasoning item",
        lambda block, _: _is_reasoning_item(block),
        "without its required (?:reasoning|following) item",
        "Send back every output item in order, with encrypted_content, or use previous_response_id.",
    ),
    ReasoningRequirement(
        "thinking block",
        lambda block, model: (
            block.kind is Kind.REASONING
            and bool(block.signature)
            and (block.name in _CLAUDE_BLOCKS or "claude" in model)
        ),
        "expected thinking or redacted_thinking|invalid signature in thinking"
        "|thinking blocks.{0,60}cannot be modified",
        "Send back the assistant's content blocks as they came, thinking and signatures included.",
    ),
    ReasoningRequirement(
        "thought signature",
        lambda block, model: (
            block.kind is Kind.TOOL_CALL and bool(block.signature) and not _OLD_GEMINI.search(model)
        ),
        "missing a thought_signature|missing_thought_signature",
        "Send back the model's parts as they came, with the signature on its function call.",
    ),
    ReasoningRequirement(
        "reasoning_content",
        lambda block, model: block.name == "reasoning_content" and "deepseek" in model and "r1" not in model,
        "in the thinking mode must be passed back|missing reasoning_content|reasoning_content is missing",
        "Keep reasoning_content on every assistant message that called a tool.",
        outlasts_turn=True,
    ),
)


def missing_reasoning(analysis: Analysis, turn: Turn, need: ReasoningRequirement) -> Block | None:
    """Return a required block that the last reply or request had and that this request lacks."""
    before = turn.previous
    if before is None or turn.call.request.rebuilt or before.model != turn.model:
        return None
    model = turn.model.lower()
    answers = [(before.call.reply.blocks or (), calls_in_reply(before))]
    for change in analysis.step(turn).changes:
        if change.old and not change.new and need.required(change.old.part.block, model):
            following = before.snapshot.history.since(change.old.message)
            answers.append(((change.old.part.block,), _calls_with(following)))
    for blocks, calls in answers:
        required = [block for block in blocks if need.required(block, model)]
        if required and calls and (missing := _first_missing(analysis, turn, need, required, calls[0])):
            return missing
    return None


def orphaned_item(turn: Turn) -> Block | None:
    """Return a reasoning item of the Responses API that lacks the message or call that followed it."""
    blocks = [block for message in turn.snapshot.history for block in message.blocks]
    for block, following in zip_longest(blocks, blocks[1:]):
        if _is_reasoning_item(block) and (following is None or following.role is not Role.ASSISTANT):
            return block
    return None


def _calls_with(messages: list[Message]) -> list[Block]:
    """Return the calls that belong to the answer with which these messages begin."""
    answer = takewhile(lambda message: message.role is Role.ASSISTANT, messages)
    return [block for message in answer for block in message.blocks if block.kind is Kind.TOOL_CALL]


def _first_missing(
    analysis: Analysis, turn: Turn, need: ReasoningRequirement, required: list[Block], call: Block
) -> Block | None:
    """Check the answer that holds the call. Nothing is required if it is gone or the user has replied."""
    for from_model, run in groupby(
        reversed(turn.snapshot.history), lambda message: message.role is Role.ASSISTANT
    ):
        blocks = [block for message in run for block in message.blocks]
        if from_model and any(_same_call(analysis, block, call) for block in blocks):
            return next(
                (item for item in required if not any(_contains(block, item) for block in blocks)), None
            )
        if not from_model and not need.outlasts_turn and blocks[:1] and blocks[0].role is Role.USER:
            return None
    return None


def _same_call(analysis: Analysis, block: Block, call: Block) -> bool:
    if block.kind is not Kind.TOOL_CALL:
        return False
    if block.call_id and call.call_id:
        return block.call_id == call.call_id
    return analysis.fingerprints.block(block) == analysis.fingerprints.block(call)


def _contains(block: Block, required: Block) -> bool:
    if required.kind is Kind.REASONING and required.call_id:
        # The server may hold the item, and a stream encrypts the same item differently in each event.
        reference = block.text if block.kind is Kind.OTHER else block.call_id
        return required.call_id in reference or (block.kind is Kind.REASONING and bool(block.signature))
    return (
        block.signature == required.signature
        if required.signature
        else block.text.strip() == required.text.strip()
    )
