"""Finds a stable prefix that misses the cache only because no cache marker follows it."""

from enum import Enum, auto
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.cost.cache import cache_use, idle_seconds, lifetime, reported_cache_size
from ctxdbg.analysis.cost.cache_terms import cache_terms
from ctxdbg.analysis.cost.prefix import PrefixDivergence, reuse, tokens_through
from ctxdbg.model import TOOLS, Api, Turn
from ctxdbg.support.text.regex import lazy_regex

_MOSTLY = 0.5
_HAS_A_CACHE = lazy_regex(r"claude(?!-(?:v?2|instant|3-sonnet))|opus|haiku|fable|mythos|^sonnet|nova")
"""Bedrock also serves many models that do not support cache markers."""


class MarkFault(Enum):
    NONE = auto()
    TOO_LATE = auto()
    TOO_EARLY = auto()


class Unmarked(NamedTuple):
    fault: MarkFault
    lost: int


@memoized
def unmarked_prefix(analysis: Analysis, turn: Turn) -> Unmarked | None:
    terms = cache_terms(turn)
    if not terms.needs_marks or not _HAS_A_CACHE.search(turn.model.lower()) or not _shows_marks(turn):
        return None
    shared = reuse(analysis, turn)
    if shared is None or turn.call.reply.error or shared.source.call.reply.error:
        return None
    use, source, change = cache_use(analysis, turn), shared.source, shared.divergence
    marks = [mark.position for mark in source.call.request.cache_marks]
    too_late = change is not None and min(marks, default=TOOLS - 1) >= change.message
    read = use.cached
    if read is None:
        if change and _may_be_marked_before(analysis, source, change):
            return None
        read = 0 if too_late and not _left_an_entry(analysis, source) else use.expected_read
    elif not too_late:
        read = max(read, use.expected_read)  # The markers are in place, so the miss has another cause.
    if read >= _MOSTLY * use.cacheable or use.cacheable - read < terms.minimum:
        return None
    if (idle_seconds(source, turn) or 0) > (lifetime(source) or 0):
        return None  # The entry would have expired anyway.
    if turn.previous and not change and reported_cache_size(source) >= _MOSTLY * use.cacheable:
        return None  # The prefix was in the cache, so this is a rebuild.
    if not marks or not turn.call.request.cache_marks:
        return Unmarked(MarkFault.NONE, use.cacheable - read)
    return Unmarked(MarkFault.TOO_LATE if too_late else MarkFault.TOO_EARLY, use.cacheable - read)


def _may_be_marked_before(analysis: Analysis, source: Turn, change: PrefixDivergence) -> bool:
    """Say whether a marker inside the changed message may come before the block that changed."""
    marks = source.call.request.cache_marks
    inside = any(mark.position == change.message and mark.mid_message for mark in marks)
    return inside and change.whole_blocks > tokens_through(analysis, source, change.message - 1)


def _left_an_entry(analysis: Analysis, source: Turn) -> bool:
    """True if the history only grew. A marker that moves with it then left entries at earlier messages."""
    shared = reuse(analysis, source) if source.previous else None
    return shared is not None and shared.divergence is None


def _shows_marks(turn: Turn) -> bool:
    """True if the logged markers can be trusted. A gateway may add some, and a tracer may omit them."""
    request, usage = turn.call.request, turn.call.reply.usage
    if request.cache_marks:
        return True
    if usage.cache_read or usage.cache_write:
        return False
    return usage.cache_read == 0 or request.api in (Api.ANTHROPIC, Api.BEDROCK)
