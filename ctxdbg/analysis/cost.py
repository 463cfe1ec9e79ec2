"""What a turn cost. The first price that is not in the configuration takes about a second to load."""

from collections.abc import Iterable
from dataclasses import dataclass

from ctxdbg.analysis.cache import CacheUse, cache_use
from ctxdbg.analysis.cache_terms import cache_terms
from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.prices import rates_of
from ctxdbg.model import Turn

_MILLION = 1_000_000


@dataclass(frozen=True, slots=True)
class Cost:
    dollars: float
    estimated: bool
    """Some of the tokens behind it are our count or our model of the cache, not the provider's figures."""

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.dollars + other.dollars, self.estimated or other.estimated)


@memoized
def turn_cost(analysis: Analysis, turn: Turn) -> Cost | None:
    """Price the reported usage, or where there is none our counts. None for an unknown model."""
    usage, use = turn.call.reply.usage, cache_use(analysis, turn)
    output = output_tokens(analysis, turn)
    if usage.input is None:
        return _expected(analysis, turn, use, output)
    # A provider that is silent about its cache is priced without one, which is then an upper bound.
    guessed = usage.output is None or (usage.cache_read is None and use.expected_read > 0)
    # A write's price depends on its lifetime, which is in the cache marks that a rebuilt request lacks.
    guessed |= bool(usage.cache_write) and usage.cache_write_1h is None and turn.call.request.rebuilt
    dollars = _dollars(analysis, turn, usage.input, usage.cache_read or 0, usage.cache_write or 0, output)
    return None if dollars is None else Cost(dollars, guessed)


def modelled_cost(analysis: Analysis, turn: Turn) -> Cost | None:
    """Price our own counts and our model of the cache, whatever was reported: to compare like with like."""
    return _expected(
        analysis, turn, cache_use(analysis, turn, modelled=True), _counted_output(analysis, turn)
    )


def break_cost(analysis: Analysis, turn: Turn) -> Cost | None:
    """Return what the turn's cache break cost beyond a hit. None without a break or a price."""
    use = cache_use(analysis, turn)
    if use.broken is None or (rates := rates_of(analysis, turn, use.total)) is None:
        return None
    written = turn.call.reply.usage.cache_write
    rewritten = cache_terms(turn).charges_writes and (use.expected_write if written is None else written)
    paid = rates.cache_write if rewritten else rates.input
    return Cost(use.broken.lost * (paid - rates.cache_read) / _MILLION, estimated=True)


def total_cost(costs: Iterable[Cost | None]) -> Cost | None:
    """Add up the costs that are known. None if none is."""
    known = [cost for cost in costs if cost]
    return sum(known[1:], known[0]) if known else None


def output_tokens(analysis: Analysis, turn: Turn) -> int:
    reported = turn.call.reply.usage.output
    return _counted_output(analysis, turn) if reported is None else reported


def _counted_output(analysis: Analysis, turn: Turn) -> int:
    return sum(map(analysis.meter(turn).block, turn.call.reply.blocks or ()))


def _expected(analysis: Analysis, turn: Turn, use: CacheUse, output: int) -> Cost | None:
    dollars = _dollars(analysis, turn, use.total, use.expected_read, use.expected_write, output)
    if dollars is None:
        return None
    refused = turn.call.reply.error is not None and not turn.call.reply.blocks
    return Cost(0.0, estimated=False) if refused else Cost(dollars, estimated=True)


def _dollars(
    analysis: Analysis, turn: Turn, total: int, read: int, written: int, output: int
) -> float | None:
    if (rates := rates_of(analysis, turn, total)) is None:
        return None
    plain = max(total - read - written, 0)
    cached = read * rates.cache_read + written * rates.cache_write
    return (plain * rates.input + cached + output * rates.output) / _MILLION
