"""For each turn: what the provider's prompt cache could have served, what it served, and why it missed."""

from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.cost.cache_terms import HOUR, cache_terms
from ctxdbg.analysis.cost.prefix import (
    BreakCause,
    PrefixDivergence,
    Reuse,
    history_through,
    reuse,
    tokens_through,
)
from ctxdbg.model import INSTRUCTIONS, TOOLS, Event, Missing, Partition, Thread, Turn, replace

_MOSTLY = 0.5
_MIN_LOSS_SHARE = 0.1
_MIN_LOSS = 64
_MAX_FACTOR = 2.2  # Above this, the provider counted documents or search results that we cannot see.


class Break(Struct, frozen=True):
    cause: BreakCause
    source: Turn
    """The earlier request whose cache entry went unused."""
    lost: int
    """The tokens that were sent before but were not read from the cache."""
    divergence: PrefixDivergence | None = None


class CacheUse(Struct, frozen=True):
    total: int
    cacheable: int
    """The length of the prefix shared with an earlier request, or 0 if it is below the provider's minimum."""
    cached: int | None
    """What the provider says that it read from its cache."""
    static: int | None
    """The system prompt and the tools. None where the log lacks them."""
    expected_read: int
    """The part of `cacheable` that should be a hit, given the provider's cache marks, steps and lifetime."""
    expected_write: int
    broken: Break | None


class _Scale(NamedTuple):
    """Converts a position in our count to a position in the turn's total. Unlogged tokens come first."""

    total: int
    unlogged: int = 0
    factor: float = 1.0

    def at(self, counted: int) -> int:
        return min(self.total, self.unlogged + round(counted * self.factor))


def cache_use(analysis: Analysis, turn: Turn, *, modelled: bool = False) -> CacheUse:
    """With `modelled`, use only our counts and ignore the reported usage."""
    return _thread_uses(analysis, turn.thread, modelled)[turn]


@memoized
def request_break(analysis: Analysis, turn: Turn, *, modelled: bool = False) -> Break | None:
    """Return the break that a change in the request caused, unless the provider's count rules it out."""
    shared = reuse(analysis, turn)
    if shared is None:
        return None
    if shared.divergence is None or shared.cause is None:
        return None if modelled else _reshaped(analysis, turn, shared)
    scale, minimum = _shared_scale(analysis, turn, shared.source, modelled), cache_terms(turn).minimum
    kept, possible = (
        _prefix(analysis, turn, shared, modelled),
        scale.at(shared.divergence.tokens + shared.shared_later),
    )
    kept = kept if kept >= minimum else 0
    cached = None if modelled else turn.call.reply.usage.cache_read
    if (
        possible < minimum
        or possible - kept < _MIN_LOSS
        or (cached and cached - kept > _MOSTLY * (possible - kept))
    ):
        return None
    return Break(shared.cause, shared.source, possible - max(kept, cached or 0), shared.divergence)


def _reshaped(analysis: Analysis, turn: Turn, shared: Reuse) -> Break | None:
    """Detect a cache miss at a system message that was sent as blocks before and is now a string."""
    cached, source = turn.call.reply.usage.cache_read, shared.source
    if not turn.call.request.plain_system or cached is None or not turn.previous or has_expired(source, turn):
        return None
    scale, cacheable = _scale(analysis, turn, False), _prefix(analysis, turn, shared, False)
    if cacheable - cached < max(_MIN_LOSS, _MIN_LOSS_SHARE * cacheable) or not reported_cache_size(source):
        return None
    plain = set(turn.call.request.plain_system)
    was_blocks = (
        message
        for earlier in source.lineage()
        for message in plain.difference(earlier.call.request.plain_system)
        if message < len(earlier.snapshot.history)
    )
    for message in sorted(set(was_blocks)):
        ahead, through = (tokens_through(analysis, turn, position) for position in (message - 1, message))
        if cached < scale.at(through):
            blocks = history_through(turn.snapshot.history, message).last.blocks
            part = next((part for block in blocks for part in analysis.parts(block)), None)
            return Break(
                BreakCause.RESHAPED,
                source,
                cacheable - cached,
                PrefixDivergence(message, part, part, 0, ahead, ahead),
            )
    return None


@memoized
def _thread_uses(analysis: Analysis, thread: Thread, modelled: bool) -> dict[Turn, CacheUse]:
    uses: dict[Turn, CacheUse] = {}
    for turn in thread.turns:
        terms, shared = cache_terms(turn), reuse(analysis, turn)
        scale = _scale(analysis, turn, modelled)
        prefix = _prefix(analysis, turn, shared, modelled) if shared else 0
        if shared and shared.source.call.reply.error:  # A failed call does not change the cache.
            prefix = min(prefix, uses[shared.source].cacheable if shared.source in uses else 0)
        cacheable = prefix if prefix >= terms.minimum else 0
        read = _readable(analysis, turn, shared, cacheable, scale) if shared and cacheable else 0
        stored = _stored(analysis, turn, scale) if terms.charges_writes else 0
        cached = None if modelled else turn.call.reply.usage.cache_read
        broken = request_break(analysis, turn, modelled=True) if modelled else request_break(analysis, turn)
        if shared and not turn.call.reply.error:
            broken = _main_break(broken, _miss(analysis, turn, shared.source, cacheable, cached, read))
        static = _static(analysis, turn, modelled)
        uses[turn] = CacheUse(scale.total, cacheable, cached, static, read, max(stored - read, 0), broken)
    return uses


def _scale(analysis: Analysis, turn: Turn, modelled: bool) -> _Scale:
    if modelled:
        return _Scale(analysis.counted(turn).tokens)
    size = analysis.size(turn)
    unlogged = size.partitions.get(Partition.UNLOGGED, 0)
    return _Scale(size.total, unlogged, min((size.total - unlogged) / (size.counted or 1), _MAX_FACTOR))


def _shared_scale(analysis: Analysis, turn: Turn, source: Turn, modelled: bool) -> _Scale:
    """Return the scale of the shared prefix. It has only the unlogged tokens that both requests have."""
    scale = _scale(analysis, turn, modelled)
    return scale._replace(unlogged=min(scale.unlogged, _scale(analysis, source, modelled).unlogged))


def _prefix(analysis: Analysis, turn: Turn, shared: Reuse, modelled: bool) -> int:
    scale = _shared_scale(analysis, turn, shared.source, modelled)
    if shared.divergence is None:
        return min(_scale(analysis, shared.source, modelled).total, scale.total)
    change, by_block = shared.divergence, cache_terms(turn).needs_marks
    if change.message == TOOLS and (by_block or not change.tokens):
        return 0
    return scale.at(change.whole_blocks if by_block else change.tokens)


def _marks(turn: Turn) -> list[int]:
    """Return the messages that end in a cache mark. Coding agents set marks, but do not log them."""
    request = turn.call.request
    if request.rebuilt:
        return [INSTRUCTIONS, len(turn.snapshot.history) - 1]
    return [mark.position for mark in request.cache_marks]


def _stored(analysis: Analysis, turn: Turn, scale: _Scale) -> int:
    terms, tokens = cache_terms(turn), scale.total
    if terms.needs_marks:
        marks = _marks(turn)
        tokens = scale.at(tokens_through(analysis, turn, max(marks))) if marks else 0
    return tokens if tokens >= terms.minimum else 0


def _readable(analysis: Analysis, turn: Turn, shared: Reuse, cacheable: int, scale: _Scale) -> int:
    terms = cache_terms(turn)
    if has_expired(shared.source, turn):
        return 0
    if not terms.needs_marks:
        return cacheable - cacheable % terms.step
    length = len(shared.source.snapshot.history)
    end = shared.divergence.message if shared.divergence else length
    written = [min(mark, length - 1) for mark in _marks(shared.source)]
    if (
        turn.previous
        and any(end <= mark < end + terms.look_back for mark in written)
        and length - 1 in written
    ):
        written.append(end - 1)  # A mark that moves with the conversation left entries at earlier messages.
    hit = max((mark for mark in written if mark < end), default=None)
    if hit is None or not _marks(turn):
        return 0
    tokens = cacheable if hit == length - 1 else min(cacheable, scale.at(tokens_through(analysis, turn, hit)))
    return tokens if tokens >= terms.minimum else 0


def keeps_for_an_hour(turn: Turn) -> bool:
    marks = turn.call.request.cache_marks
    return bool(turn.call.reply.usage.cache_write_1h) or any(mark.ttl == "1h" for mark in marks)


def lifetime(turn: Turn) -> int | None:
    """Return how many idle seconds the cache keeps this turn's prompt, or None if that is not documented."""
    return HOUR if keeps_for_an_hour(turn) else cache_terms(turn).lifetime


def idle_seconds(source: Turn, turn: Turn) -> float | None:
    then, now = source.call.timestamp, turn.call.timestamp
    return None if then is None or now is None else now - then


def reported_cache_size(turn: Turn | None) -> int:
    """Return how many input tokens are in the cache after a turn, according to the reported usage."""
    while turn and turn.call.reply.usage.input is None:
        turn = turn.previous
    if turn is None:
        return 0
    usage = turn.call.reply.usage
    if usage.cache_write or cache_terms(turn).needs_marks:
        return (usage.cache_read or 0) + (usage.cache_write or 0)
    # If a provider reports reads but no writes, it caches the whole request.
    return usage.input or 0 if usage.cache_read else 0


def has_expired(source: Turn, turn: Turn) -> bool:
    kept_for, idle = lifetime(source), idle_seconds(source, turn)
    return kept_for is not None and idle is not None and idle > kept_for


def _miss(
    analysis: Analysis, turn: Turn, source: Turn, cacheable: int, cached: int | None, expected: int
) -> Break | None:
    """Explain why an unchanged prefix was not read from the cache, if a large part of it was missed."""
    terms, read = cache_terms(turn), expected if cached is None else cached
    if turn is turn.thread.turns[0] or cacheable - read < terms.minimum:
        return None
    if read >= _MOSTLY * cacheable:
        in_cache = 0 if cached is None else min(cacheable, reported_cache_size(source))
        if in_cache - read < max(terms.minimum, _MIN_LOSS_SHARE * in_cache):
            return None
    events = analysis.events(turn)
    if Event.COMPACTED in events:
        cause = BreakCause.COMPACTED
    elif has_expired(source, turn):
        cause = BreakCause.EXPIRED
    elif Event.SHRANK in events or Event.TRIMMED in events:
        cause = BreakCause.TRIMMED
    elif terms.needs_marks and expected < _MOSTLY * cacheable:
        cause = BreakCause.UNMARKED
    else:
        cause = BreakCause.UNEXPLAINED
    return Break(cause, source, cacheable - read)


def _main_break(changed: Break | None, missed: Break | None) -> Break | None:
    """Choose the break to report. If the prefix had expired, a small edit near the end is not the cause."""
    if changed and missed and missed.cause is BreakCause.EXPIRED and missed.lost > changed.lost:
        return replace(missed, lost=missed.lost + changed.lost)
    return changed or missed


def _static(analysis: Analysis, turn: Turn, modelled: bool) -> int | None:
    if turn.call.request.missing & (Missing.INSTRUCTIONS | Missing.TOOLS):
        return None
    partitions = (analysis.counted(turn) if modelled else analysis.size(turn)).partitions
    return partitions.get(Partition.SYSTEM, 0) + partitions.get(Partition.TOOLS, 0)
