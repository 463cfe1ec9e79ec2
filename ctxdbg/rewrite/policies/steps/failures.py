"""Merges a tool's repeated failures into one line: "search failed 4 times; last: …"."""

import re
from typing import NamedTuple

from ctxdbg.model import Block, Kind
from ctxdbg.rewrite.policies.entries import DraftEditor, DraftMessage
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import as_dict, as_text, structure, unescape
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.volatile import without_stamps

_MAX_LISTED = 5
_ATTEMPT_DETAILS = lazy_regex(
    r"""(?:attempt|retry[ _-]after)["': #]{1,4}\d+|(?:after|in|超时) ?[\d.]+ ?(?:m?s\b|seconds?|毫?秒)"""
    r"|第 ?\d+ ?次|\A\[?\d{4}-\d\d-\d\d[T ][\d:.,]+",
    re.IGNORECASE,
)
_SEE_LATER = "[the same error as a later call]"


class Streak(NamedTuple):
    """The failures of one tool since it last worked or failed differently."""

    times: int
    said: str
    """The newest error, without its ids, times and attempt number."""
    result: Block
    """The newest result, as it is sent."""
    tried: tuple[str, ...]
    """The different arguments, the newest last."""


def continued(streak: Streak | None, tool: str, arguments: str, result: Block) -> Streak:
    """A result adds to a streak only if the merged line says all that the earlier ones did.

    So nothing is lost even where a result was wrongly taken for a failure.
    """
    said = without_stamps(_ATTEMPT_DETAILS.sub("", unescape(result.text)))
    # The earlier calls go, and the model must still know what it has tried.
    others = tuple(earlier for earlier in streak.tried if earlier != arguments) if streak else ()
    if streak is None or len(others) > _MAX_LISTED or not _says_the_same(streak, said, arguments):
        return Streak(1, said, result, (arguments,))
    times = streak.times + 1
    line = f"{tool} failed {times} times; last: {result.text}"
    if others:
        line += f" (also tried: {', '.join(map(excerpt, others))})"
    return Streak(times, said, result._replace(text=line), (*others, arguments))


def remove_result(entries: list[DraftMessage], result: Block, editor: DraftEditor) -> int:
    """Remove a result with its call, and return the turns removed. If the call must stay, leave a note."""
    at = next((n for n in reversed(range(len(entries))) if result in entries[n].message.blocks), None)
    if at is None:
        return 0
    holder = entries[at]
    if at and len(holder.message.blocks) == 1 and not holder.protection and _is_lone_call(entries, at - 1):
        del entries[at - 1 : at + 1]
        return 1
    blocks = (
        block._replace(text=_SEE_LATER) if block == result else block for block in holder.message.blocks
    )
    entries[at] = editor.with_blocks(holder, blocks)
    return 0


def _is_lone_call(entries: list[DraftMessage], at: int) -> bool:
    """Reasoning and signatures may be needed back, and other calls still have their results."""
    reply = entries[at]
    if reply.protection or (at and entries[at - 1].is_reply) or len(reply.blocks(Kind.TOOL_CALL)) != 1:
        return False
    return not any(block.signature or block.kind is Kind.REASONING for block in reply.message.blocks)


def _says_the_same(streak: Streak, said: str, arguments: str) -> bool:
    return streak.said == said or _without_arguments(streak.said, streak.tried[-1]) == _without_arguments(
        said, arguments
    )


def _without_arguments(said: str, arguments: str) -> str:
    """Put an argument's name where a result echoes its value, if the merged line will show that value."""
    shown = unescape(excerpt(arguments))
    for name, value in as_dict(structure(arguments)).items():
        if (echo := as_text(value)) and echo in shown:
            said = f"\0{name}\0".join(re.split(rf"(?a)(?<!\w){re.escape(echo)}(?!\w)", said))
    return said
