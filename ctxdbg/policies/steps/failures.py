"""Merges a tool's repeated failures into one line: "search failed 4 times; last: …"."""

from typing import NamedTuple

from ctxdbg.model import Block, Kind
from ctxdbg.policies.entries import Editor, Entry
from ctxdbg.text import terms

_COMPARED_LENGTH = 4_000
_SAME_ERROR = 0.7
_SEE_LATER = "[the same error as a later call]"


class Streak(NamedTuple):
    """The failures of one tool since it last worked or failed differently."""

    times: int
    error: str
    result: Block
    """The newest, as it is sent."""


def continued(streak: Streak | None, tool: str, result: Block, error: str) -> Streak:
    """Errors that differ are progress, so only the same error adds to a streak."""
    if streak is None or not _alike(streak.error, error):
        return Streak(1, error, result)
    times = streak.times + 1
    last = min(error, result.text, key=len)
    return Streak(times, error, result._replace(text=f"{tool} failed {times} times; last: {last}"))


def without_result(entries: list[Entry], result: Block, editor: Editor) -> list[Entry]:
    """Remove a result together with its call. Where the call has to stay, leave a short result."""
    at = next((n for n in reversed(range(len(entries))) if result in entries[n].message.blocks), None)
    if at is None:
        return entries
    holder = entries[at]
    if at and len(holder.message.blocks) == 1 and _is_lone_call(entries, at - 1):
        return entries[: at - 1] + entries[at + 1 :]
    blocks = (
        block._replace(text=_SEE_LATER) if block == result else block for block in holder.message.blocks
    )
    return [*entries[:at], editor.with_blocks(holder, blocks), *entries[at + 1 :]]


def _is_lone_call(entries: list[Entry], at: int) -> bool:
    """Reasoning and signatures may be needed back, and other calls still have their results."""
    reply = entries[at]
    if (at and entries[at - 1].is_reply) or len(reply.blocks(Kind.TOOL_CALL)) != 1:
        return False
    return not any(block.signature or block.kind is Kind.REASONING for block in reply.message.blocks)


def _alike(earlier: str, later: str) -> bool:
    ours, theirs = (
        {word for word in terms(error[-_COMPARED_LENGTH:]) if word.isalpha()} for error in (earlier, later)
    )
    return len(ours & theirs) >= _SAME_ERROR * len(ours | theirs)
