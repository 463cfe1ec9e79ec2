"""Computes what a turn cost. Prices come from the configuration, or else from the catalogue."""

from collections.abc import Iterable
from functools import partial
from time import time
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.cost.cache import CacheUse, cache_use, keeps_for_an_hour
from ctxdbg.analysis.cost.cache_terms import cache_terms
from ctxdbg.analysis.cost.catalogue import Terms, price_list, tiered
from ctxdbg.model import Cost, Pass, Turn, Usage, replace
from ctxdbg.support.text.json import as_text, dig
from ctxdbg.tokens.models import configured_for

_ORDINARY = ("", "auto", "default", "standard", "standard_only", "on_demand")
_MILLION = 1_000_000


class Rates(NamedTuple):
    """US dollars per million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def dollars(self, usage: Usage) -> float:
        read, written = usage.cache_read or 0, usage.cache_write or 0
        plain = max((usage.input or 0) - read - written, 0)
        cached = read * self.cache_read + written * self.cache_write
        return (plain * self.input + cached + (usage.output or 0) * self.output) / _MILLION


def rates_of(analysis: Analysis, turn: Turn, input_tokens: int) -> Rates | None:
    """Return the rates at the time of the call, for an input of this size. None for an unknown model."""
    priced = _priced(analysis, turn, Pass(turn.call.reply.usage), input_tokens)
    return priced and priced[0]


def _priced(analysis: Analysis, turn: Turn, billed: Pass, input_tokens: int) -> tuple[Rates, bool] | None:
    """Return the rates, and whether they are known to apply to the call's tier and speed."""
    call, terms = turn.call, _terms(turn)
    # The request may name a deployment and not a model, so also try the reply's model.
    names = [billed.model] if billed.model else [name for name in (turn.model, call.reply.model) if name]
    for name in names or [""]:
        if price := configured_for(name, analysis.config.prices):
            return _rates(price.input, price.output, price.cache_read, price.cache_write), not terms
    lists = (price_list(name, call.url, terms, keep=analysis.config.cache) for name in names)
    if (listed := next(filter(None, lists), None)) is None:
        return None
    rate = partial(tiered, listed.at(max(call.timestamp or 0, 0) or time()), input_tokens=input_tokens)
    if (plain := rate("input_mtok")) is None:
        return None
    write, for_an_hour = rate("cache_write_mtok"), rate("cache_write_1h_mtok")
    if write and for_an_hour:
        write += (for_an_hour - write) * _share_kept_for_an_hour(turn, billed.usage)
    return _rates(plain, rate("output_mtok") or 0.0, rate("cache_read_mtok"), write), listed.covers_terms


def _terms(turn: Turn) -> Terms:
    """Return the call's tier and speed. The values in the reply take priority over the request."""
    usage, requested = turn.call.reply.usage, turn.call.request.settings
    tier = usage.tier or as_text(requested.get("service_tier"))
    terms = (
        ("processing" if tier == "batch" else "service_tier", tier),
        ("speed", usage.speed or as_text(requested.get("speed"))),
    )
    return tuple(term for term in terms if term[1] not in _ORDINARY)


def _share_kept_for_an_hour(turn: Turn, usage: Usage) -> float:
    if usage.cache_write and usage.cache_write_1h is not None:
        return min(usage.cache_write_1h / usage.cache_write, 1)
    return keeps_for_an_hour(turn)


def _rates(plain: float, output: float, read: float | None, write: float | None) -> Rates:
    return Rates(plain, output, plain if read is None else read, plain if write is None else write)


@memoized
def turn_cost(analysis: Analysis, turn: Turn) -> Cost | None:
    """Price the reported usage, or our counts if there is none. Return None for an unknown model."""
    usage, output = turn.call.reply.usage, output_tokens(analysis, turn)
    if usage.input is None and not usage.passes:
        return _expected(analysis, turn, cache_use(analysis, turn), output)
    main_usage = usage if output == usage.output else replace(usage, output=output)
    costs = [_cost(analysis, turn, billed) for billed in (Pass(main_usage), *usage.passes)]
    if costs[0] is None:
        return None
    is_estimated = _is_estimated(analysis, turn) or not all(cost and not cost.estimated for cost in costs)
    return Cost(sum(cost.dollars for cost in costs if cost), is_estimated)


def _is_estimated(analysis: Analysis, turn: Turn) -> bool:
    usage, request = turn.call.reply.usage, turn.call.request
    if usage.surcharged or not has_exact_output(turn):
        return True
    # A write's price depends on its lifetime. A rebuilt request lacks it, and 12 hours has no list price.
    if usage.cache_write and usage.cache_write_1h is None:
        unmarked = request.rebuilt and cache_terms(turn).needs_marks
        return unmarked or dig(request.settings, "prompt_cache_options", "ttl") == "12h"
    # If a provider reports nothing about its cache, we price without one, which gives an upper bound.
    return usage.cache_read is None and cache_use(analysis, turn).expected_read > 0


def modelled_cost(analysis: Analysis, turn: Turn) -> Cost | None:
    """Price our counts and our cache simulation, ignoring reported usage. Use it to compare variants."""
    return _expected(
        analysis, turn, cache_use(analysis, turn, modelled=True), _counted_output(analysis, turn)
    )


def cache_saving(analysis: Analysis, turn: Turn) -> Cost | None:
    """Return what the reported cache reads saved, less the surcharge on writes."""
    usage = turn.call.reply.usage
    if usage.cache_read is None or (rates := rates_of(analysis, turn, usage.input or 0)) is None:
        return None
    saved = usage.cache_read * (rates.input - rates.cache_read)
    surcharge = (usage.cache_write or 0) * (rates.cache_write - rates.input)
    return Cost((saved - surcharge) / _MILLION, estimated=True)


def total_cost(costs: Iterable[Cost | None]) -> Cost | None:
    """Add up the costs that are known. Return None if no cost is known."""
    known = [cost for cost in costs if cost]
    return sum(known[1:], known[0]) if known else None


def output_tokens(analysis: Analysis, turn: Turn) -> int:
    reported = turn.call.reply.usage.output or 0
    return reported if has_exact_output(turn) else max(reported, _counted_output(analysis, turn))


def has_exact_output(turn: Turn) -> bool:
    usage = turn.call.reply.usage
    return usage.output is not None and not usage.partial_output


def _counted_output(analysis: Analysis, turn: Turn) -> int:
    return sum(map(analysis.meter(turn).block, turn.call.reply.blocks or ()))


def _expected(analysis: Analysis, turn: Turn, use: CacheUse, output: int) -> Cost | None:
    hour_writes = use.expected_write * _share_kept_for_an_hour(turn, turn.call.reply.usage)
    usage = Usage(use.total, output, use.expected_read, use.expected_write, round(hour_writes))
    if (cost := _cost(analysis, turn, Pass(usage))) is None:
        return None
    refused = turn.call.reply.error is not None and not turn.call.reply.blocks
    return Cost(0.0, estimated=False) if refused else Cost(cost.dollars, estimated=True)


def _cost(analysis: Analysis, turn: Turn, billed: Pass) -> Cost | None:
    if (priced := _priced(analysis, turn, billed, billed.usage.input or 0)) is None:
        return None
    rates, is_certain = priced
    return Cost(rates.dollars(billed.usage), not is_certain)
