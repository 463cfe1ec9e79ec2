"""Finds cache rebuilds: turns on which the reported usage shows that a cached prefix was paid for again."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from msgspec import Struct

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.cost.cache import cache_use, has_expired, idle_seconds, reported_cache_size
from ctxdbg.analysis.cost.prefix import BreakCause
from ctxdbg.analysis.cost.prices import total_cost
from ctxdbg.analysis.cost.weights import input_dollars, miss_cost, miss_dollars
from ctxdbg.model import Cost, Event, Role, Session, Thread, Turn
from ctxdbg.support.text.regex import lazy_regex

_SLASH_COMMAND = lazy_regex(r"<command-name>(/[\w:.-]{1,60})</command-name>")


class Rebuild(Struct, frozen=True):
    turn: Turn
    tokens: int
    cause: BreakCause
    """`EXPIRED` after a pause longer than the cache's lifetime. `UNEXPLAINED` if the log shows no reason."""
    idle: float | None
    """The seconds since the call whose cache went unused."""
    changed: bool
    """The request differs from the one before, and `cause` says how."""
    slash_command: str = ""
    """The command that switched the model, such as `/commit`."""


@memoized
def rebuilds(analysis: Analysis, session: Session) -> list[Rebuild]:
    """Return the rebuilds of all threads, by time. A compaction is not a rebuild, as its prefix is new."""
    unsorted = [rebuild for thread in session.threads for rebuild in _rebuilds_in(analysis, thread)]
    return sorted(unsorted, key=lambda rebuild: rebuild.turn.order)


def _rebuilds_in(analysis: Analysis, thread: Thread) -> Iterator[Rebuild]:
    switched_by = ""
    for last, turn in pairwise(thread.turns):
        before, read = turn.previous or last, turn.call.reply.usage.cache_read
        command = ""
        if turn.model != before.model:
            # A command that sets a model switches twice: to that model, and back afterwards.
            typed = _slash_command(analysis, turn)
            command, switched_by = typed or switched_by, "" if typed == "/model" else typed
        if read is None or (unread := reported_cache_size(before) - read) <= 0:
            continue
        broken = cache_use(analysis, turn).broken
        if broken and Event.COMPACTED not in analysis.step(turn).events:
            cause, changed = broken.cause, broken.divergence is not None
            if cause is BreakCause.MODEL and has_expired(before, turn):
                cause = BreakCause.EXPIRED
            command = command if cause is BreakCause.MODEL else ""
            yield Rebuild(turn, min(broken.lost, unread), cause, idle_seconds(before, turn), changed, command)


def _slash_command(analysis: Analysis, turn: Turn) -> str:
    texts = (part.text for part in reversed(analysis.step(turn).added) if part.block.role is Role.USER)
    return next((match[1] for match in map(_SLASH_COMMAND.search, texts) if match), "")


def rebuild_cost(analysis: Analysis, selected: Iterable[Rebuild]) -> Cost | None:
    """Return how much more the rebuilds cost than cache hits would have, or None without a price."""
    return total_cost(miss_cost(analysis, rebuild.turn, rebuild.tokens) for rebuild in selected)


def rebuild_dollars(analysis: Analysis, selected: Iterable[Rebuild]) -> float:
    """Like `rebuild_cost`, at an assumed price for a model without one."""
    return sum(miss_dollars(analysis, rebuild.turn, rebuild.tokens) for rebuild in selected)


def rebuild_share(analysis: Analysis, selected: Iterable[Rebuild], turns: Iterable[Turn]) -> float:
    """Return that cost as a share of the input cost of these turns."""
    return rebuild_dollars(analysis, selected) / (input_dollars(analysis, turns) or 1)
