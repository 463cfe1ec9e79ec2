"""Reconciles our count with the provider's, so that a turn's partitions always add up to its total."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from ctxdbg.model import Event, Missing, Partition, Size, Thread, Turn

_PLAUSIBLE_SCALES = (0.6, 2.2)
_MIN_GROWTH_TO_FIT = 500
_MIN_SILENT_DROP = 2_000
_SILENT_DROP_SHARE = 0.05
_TOLERANCE = 0.03


class Counted(Struct, frozen=True):
    """Our count of one request."""

    partitions: Mapping[Partition, int]
    exact: bool
    """True if our count of the logged blocks matches the provider's, or nearly."""

    @property
    def tokens(self) -> int:
        return sum(self.partitions.values())


def whole_size(turn: Turn, counted: Counted) -> Size:
    """Return the size of a turn whose request is fully logged, or that has no reported count."""
    reported, tokens = turn.call.reply.usage.input, counted.tokens
    if reported is None:
        exact = counted.exact and not turn.call.request.missing
        return Size(tokens, None, tokens, counted.partitions, exact, counted.exact)
    partitions = _scaled(counted.partitions, reported) if tokens else {Partition.UNLOGGED: reported}
    agrees = abs(reported - tokens) <= _TOLERANCE * reported
    return Size(tokens, reported, reported, partitions, True, counted.exact and agrees)


def is_partial(turn: Turn) -> bool:
    return turn.call.request.missing is not Missing.NOTHING and turn.call.reply.usage.input is not None


def partial_sizes(thread: Thread, count: Callable[[Turn], Counted]) -> dict[Turn, Size]:
    """Return the sizes of the turns whose request is only partly logged. The rest becomes `unlogged`.

    Our counts are scaled so that they grow as fast as the thread's reported input. With a fixed scale, the
    error of the estimate would accumulate in `unlogged`.
    """
    steps = _measured_steps(thread)
    scale = _fitted_scale(steps, count)
    sizes: dict[Turn, Size] = {}
    dropped_by_turn: dict[Turn, float] = {}
    for turn, before in steps.items():
        counted, reported = count(turn), turn.call.reply.usage.input or 0
        visible, dropped, shrank = scale * counted.tokens, 0.0, False
        if before and Event.COMPACTED not in turn.events:
            earlier = sizes[before]
            expected = scale * (counted.tokens - earlier.counted)
            shortfall = expected - (reported - earlier.total)
            shrank = reported < earlier.total and shortfall > _silent_drop_threshold(earlier.total)
            dropped = dropped_by_turn[before]
            if shrank or (dropped and expected < 0):  # Keep `unlogged` constant.
                dropped = max(0, visible - (reported - earlier.partitions.get(Partition.UNLOGGED, 0)))
        dropped_by_turn[turn] = dropped
        logged = min(reported, max(0, round(visible - dropped))) if counted.tokens else 0
        partitions = _scaled(counted.partitions, logged)
        if logged < reported:
            partitions[Partition.UNLOGGED] = reported - logged
        sizes[turn] = Size(
            counted.tokens, reported, reported, partitions, True, False, shrank and not turn.call.events
        )
    return sizes


def _silent_drop_threshold(total: int) -> float:
    return max(_MIN_SILENT_DROP, _SILENT_DROP_SHARE * total)


def _measured_steps(thread: Thread) -> dict[Turn, Turn | None]:
    """Map each partial turn to the nearest earlier one that it can be compared with."""
    nearest: dict[Turn | None, Turn | None] = {None: None}
    steps = {}
    for turn in thread.turns:
        before = None if Event.COMPACTED in turn.events else nearest[turn.previous]
        nearest[turn] = turn if is_partial(turn) else before
        if is_partial(turn):
            steps[turn] = before if before and before.model == turn.model else None
    return steps


def _fitted_scale(steps: dict[Turn, Turn | None], count: Callable[[Turn], Counted]) -> float:
    counted_growth = reported_growth = 0
    for turn, before in steps.items():
        if before and not turn.call.events:
            counted = count(turn).tokens - count(before).tokens
            reported = (turn.call.reply.usage.input or 0) - (before.call.reply.usage.input or 0)
            # Ignore a step on which the two counts are far apart: the log is missing something there.
            if counted > 0 and reported > 0 and reported < 3 * counted + _MIN_SILENT_DROP:
                counted_growth, reported_growth = counted_growth + counted, reported_growth + reported
    low, high = _PLAUSIBLE_SCALES
    return (
        min(high, max(low, reported_growth / counted_growth)) if counted_growth >= _MIN_GROWTH_TO_FIT else 1.0
    )


def _scaled(partitions: Mapping[Partition, int], total: int) -> dict[Partition, int]:
    """Scale the partitions to a total. Rounding uses the largest remainder method."""
    counted = sum(partitions.values())
    shares = {partition: divmod(tokens * total, counted) for partition, tokens in partitions.items()}
    leftover = total - sum(whole for whole, _ in shares.values())
    rounded_up = set(sorted(shares, key=lambda partition: -shares[partition][1])[:leftover])
    scaled = {partition: whole + (partition in rounded_up) for partition, (whole, _) in shares.items()}
    return {partition: tokens for partition, tokens in scaled.items() if tokens}
