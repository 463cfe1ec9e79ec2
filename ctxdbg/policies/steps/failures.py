"""Merges a tool's repeated failures into one line: "search failed 4 times; last: …"."""

import re
from typing import NamedTuple

from ctxdbg.model import Block, Kind
from ctxdbg.policies.entries import Editor, Entry
from ctxdbg.text import excerpt, terms

_COMPARED_LENGTH = 4_000
_SAME_ERROR = 0.7
_MOST_LISTED = 5
_HTTP_STATUS = re.compile(
    r"(?:http|status|code|error)\W{0,3}([45]\d\d)\b|\A\W{0,3}([45]\d\d)\b", re.IGNORECASE
)
_SEE_LATER = "[the same error as a later call]"


class Streak(NamedTuple):
    """The failures of one tool since it last worked or failed differently."""

    times: int
    error: str
    result: Block
    """The newest, as it is sent."""
    tried: tuple[str, ...]
    """The different arguments, the newest last."""


def continued(streak: Streak | None, tool: str, arguments: str, result: Block, error: str) -> Streak:
    """Errors that differ are progress, so only the same error adds to a streak."""
    if streak is None or not _alike(streak.error, error):
        return Streak(1, error, result, (arguments,))
    times = streak.times + 1
    last = min(error, result.text, key=len)
    line = f"{tool} failed {times} times; last: {last}"
    # The earlier calls go, and the model must still know what it has tried.
    others = tuple(earlier for earlier in streak.tried if earlier != arguments)[-_MOST_LISTED:]
    if others:
        line += f" (also tried: {', '.join(map(excerpt, others))})"
    return Streak(times, error, result._replace(text=line), (*others, arguments))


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
    statuses = [_HTTP_STATUS.findall(error[:_COMPARED_LENGTH])[:1] for error in (earlier, later)]
    return statuses[0] == statuses[1] and len(ours & theirs) >= _SAME_ERROR * len(ours | theirs)
