"""Per turn: what could have come from the provider's prompt cache, what did, and what broke it."""

from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.cost.cache_terms import HOUR, cache_terms
from ctxdbg.analysis.cost.prefix import BreakCause, Parting, Reuse, history_through, reuse, tokens_through
from ctxdbg.model import INSTRUCTIONS, TOOLS, Event, Missing, Partition, Thread, Turn, replace

_MOSTLY = 0.5
_SOME = 0.1
_LEAST_LOSS = 64
_LARGEST_FACTOR = 2.2  # past this, the provider counted documents or search results that we cannot see


class Break(Struct, frozen=True):
    cause: BreakCause
    source: Turn
    """The earlier request whose cache entry went unused."""
    lost: int
    """The tokens that were sent before and had to be read afresh."""
    parting: Parting | None = None


class CacheUse(Struct, frozen=True):
    total: int
    cacheable: int
    """The prefix that an earlier request had too; 0 if that is under the provider's minimum."""
    cached: int | None
    """What the provider says that it read from its cache."""
    static: int | None
    """The system prompt and the tools. None where the log lacks them."""
    expected_read: int
    """What the provider's terms make of `cacheable`: its marks, its steps and its lifetime."""
    expected_write: int
    broken: Break | None


class _Scale(NamedTuple):
    """Turns a position in our count into one in the turn's total. What is unlogged stands in front."""

    total: int
    unlogged: int = 0
    factor: float = 1.0

    def at(self, counted: int) -> int:
        return min(self.total, self.unlogged + round(counted * self.factor))


def cache_use(analysis: Analysis, turn: Turn, *, modelled: bool = False) -> CacheUse:
    """With `modelled`, from our own counts alone, as if no usage had been recorded."""
    return _thread_uses(analysis, turn.thread, modelled)[turn]


@memoized
def request_break(analysis: Analysis, turn: Turn, *, modelled: bool = False) -> Break | None:
    """Return the break that a change in the request caused, unless the provider's count rules it out."""
    found = reuse(analysis, turn)
    if found is None:
        return None
    if found.parting is None or found.cause is None:
        return None if modelled else _reshaped(analysis, turn, found)
    scale, minimum = _shared_scale(analysis, turn, found.source, modelled), cache_terms(turn).minimum
    kept, possible = _prefix(analysis, turn, found, modelled), scale.at(found.parting.tokens + found.stranded)
    kept = kept if kept >= minimum else 0
    cached = None if modelled else turn.call.reply.usage.cache_read
    if (
        possible < minimum
        or possible - kept < _LEAST_LOSS
        or (cached and cached - kept > _MOSTLY * (possible - kept))
    ):
        return None
    return Break(found.cause, found.source, possible - max(kept, cached or 0), found.parting)


def _reshaped(analysis: Analysis, turn: Turn, found: Reuse) -> Break | None:
    """A system message in the history was cached as blocks and is now a string, and reads stop at it."""
    cached, source = turn.call.reply.usage.cache_read, found.source
    if not turn.call.request.plain_system or cached is None or not turn.previous or has_expired(source, turn):
        return None
    scale, cacheable = _scale(analysis, turn, False), _prefix(analysis, turn, found, False)
    if cacheable - cached < max(_LEAST_LOSS, _SOME * cacheable) or not shown_cached(source):
        return None
    plain = set(turn.call.request.plain_system)
    was_blocks = (
        message
        for earlier in source.lineage()
        for message in plain.difference(earlier.call.request.plain_system)
        if message < len(earlier.snapshot.history)
    )
    for message in sorted(set(was_blocks)):
        ahead, through = (tokens_through(analysis, turn, at) for at in (message - 1, message))
        if cached < scale.at(through):
            blocks = history_through(turn.snapshot.history, message).last.blocks
            part = next((part for block in blocks for part in analysis.parts(block)), None)
            return Break(
                BreakCause.RESHAPED, source, cacheable - cached, Parting(message, part, part, 0, ahead, ahead)
            )
    return None


@memoized
def _thread_uses(analysis: Analysis, thread: Thread, modelled: bool) -> dict[Turn, CacheUse]:
    uses: dict[Turn, CacheUse] = {}
    for turn in thread.turns:
        terms, found = cache_terms(turn), reuse(analysis, turn)
        scale = _scale(analysis, turn, modelled)
        prefix = _prefix(analysis, turn, found, modelled) if found else 0
        if found and found.source.call.reply.error:  # a failed call leaves the cache as it found it
            prefix = min(prefix, uses[found.source].cacheable if found.source in uses else 0)
        cacheable = prefix if prefix >= terms.minimum else 0
        read = _readable(analysis, turn, found, cacheable, scale) if found and cacheable else 0
        stored = _stored(analysis, turn, scale) if terms.charges_writes else 0
        cached = None if modelled else turn.call.reply.usage.cache_read
        broken = request_break(analysis, turn, modelled=True) if modelled else request_break(analysis, turn)
        if found and not turn.call.reply.error:
            broken = _larger(broken, _miss(analysis, turn, found.source, cacheable, cached, read))
        static = _static(analysis, turn, modelled)
        uses[turn] = CacheUse(scale.total, cacheable, cached, static, read, max(stored - read, 0), broken)
    return uses


def _scale(analysis: Analysis, turn: Turn, modelled: bool) -> _Scale:
    if modelled:
        return _Scale(analysis.counted(turn).tokens)
    size = analysis.size(turn)
    unlogged = size.partitions.get(Partition.UNLOGGED, 0)
    return _Scale(size.total, unlogged, min((size.total - unlogged) / (size.counted or 1), _LARGEST_FACTOR))


def _shared_scale(analysis: Analysis, turn: Turn, source: Turn, modelled: bool) -> _Scale:
    """Unlogged tokens that the earlier request did not have are no part of a shared prefix."""
    scale = _scale(analysis, turn, modelled)
    return scale._replace(unlogged=min(scale.unlogged, _scale(analysis, source, modelled).unlogged))


def _prefix(analysis: Analysis, turn: Turn, found: Reuse, modelled: bool) -> int:
    scale = _shared_scale(analysis, turn, found.source, modelled)
    if found.parting is None:
        return min(_scale(analysis, found.source, modelled).total, scale.total)
    place, by_block = found.parting, cache_terms(turn).needs_marks
    if place.message == TOOLS and (by_block or not place.tokens):
        return 0
    return scale.at(place.whole_blocks if by_block else place.tokens)


def _marks(turn: Turn) -> list[int]:
    """The messages that end in a cache mark. An agent's log omits them, but agents do set them."""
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


def _readable(analysis: Analysis, turn: Turn, found: Reuse, cacheable: int, scale: _Scale) -> int:
    terms = cache_terms(turn)
    if has_expired(found.source, turn):
        return 0
    if not terms.needs_marks:
        return cacheable - cacheable % terms.step
    length = len(found.source.snapshot.history)
    end = found.parting.message if found.parting else length
    written = [min(mark, length - 1) for mark in _marks(found.source)]
    if (
        turn.previous
        and any(end <= mark < end + terms.look_back for mark in written)
        and length - 1 in written
    ):
        written.append(end - 1)  # a mark that moves along with the conversation has left entries behind it
    hit = max((mark for mark in written if mark < end), default=None)
    if hit is None or not _marks(turn):
        return 0
    tokens = cacheable if hit == length - 1 else min(cacheable, scale.at(tokens_through(analysis, turn, hit)))
    return tokens if tokens >= terms.minimum else 0


def keeps_for_an_hour(turn: Turn) -> bool:
    marks = turn.call.request.cache_marks
    return bool(turn.call.reply.usage.cache_write_1h) or any(mark.ttl == "1h" for mark in marks)


def lifetime(turn: Turn) -> int | None:
    """The idle seconds for which the cache keeps what this turn sent. None where no figure is promised."""
    return HOUR if keeps_for_an_hour(turn) else cache_terms(turn).lifetime


def idle_seconds(source: Turn, turn: Turn) -> float | None:
    then, now = source.call.timestamp, turn.call.timestamp
    return None if then is None or now is None else now - then


def shown_cached(turn: Turn | None) -> int:
    """Return how much of a turn's input the provider's usage shows to be in the cache after it."""
    while turn and turn.call.reply.usage.input is None:
        turn = turn.previous
    if turn is None:
        return 0
    usage = turn.call.reply.usage
    if usage.cache_write or cache_terms(turn).needs_marks:
        return (usage.cache_read or 0) + (usage.cache_write or 0)
    # A provider that reports no writes keeps all of a request, if it caches at all.
    return usage.input or 0 if usage.cache_read else 0


def has_expired(source: Turn, turn: Turn) -> bool:
    kept_for, idle = lifetime(source), idle_seconds(source, turn)
    return kept_for is not None and idle is not None and idle > kept_for


def _miss(
    analysis: Analysis, turn: Turn, source: Turn, cacheable: int, cached: int | None, expected: int
) -> Break | None:
    """Explain a prefix that was sent alike and still not read: most of it, or much of what was cached."""
    terms, read = cache_terms(turn), expected if cached is None else cached
    if turn is turn.thread.turns[0] or cacheable - read < terms.minimum:
        return None
    if read >= _MOSTLY * cacheable:
        held = 0 if cached is None else min(cacheable, shown_cached(source))
        if held - read < max(terms.minimum, _SOME * held):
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


def _larger(changed: Break | None, missed: Break | None) -> Break | None:
    """A small edit near the end is not to blame when the prefix ahead of it had expired."""
    if changed and missed and missed.cause is BreakCause.EXPIRED and missed.lost > changed.lost:
        return replace(missed, lost=missed.lost + changed.lost)
    return changed or missed


def _static(analysis: Analysis, turn: Turn, modelled: bool) -> int | None:
    if turn.call.request.missing & (Missing.INSTRUCTIONS | Missing.TOOLS):
        return None
    partitions = (analysis.counted(turn) if modelled else analysis.size(turn)).partitions
    return partitions.get(Partition.SYSTEM, 0) + partitions.get(Partition.TOOLS, 0)
