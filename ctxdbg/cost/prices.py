"""What a turn cost. Prices come from the configuration, else from genai-prices, which is slow to load."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.cost.cache import CacheUse, cache_use, keeps_for_an_hour
from ctxdbg.cost.cache_terms import cache_terms
from ctxdbg.model import Cost, Turn
from ctxdbg.tokens.models import catalogued, configured_for

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo


_LAST_SECOND = 32_503_680_000  # a later timestamp is a mistake, and may be no date at all

_MILLION = 1_000_000


class Rates(NamedTuple):
    """US dollars per million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float


def rates_of(analysis: Analysis, turn: Turn, input_tokens: int) -> Rates | None:
    """Return the rates on the day of the call, for an input of this size. None for an unknown model."""
    names = (turn.model, turn.call.reply.model)  # a deployment's name says nothing; its reply names the model
    for name in names:
        if price := configured_for(name, analysis.config.prices):
            return _rates(price.input, price.output, price.cache_read, price.cache_write)
    entry = next(filter(None, (_catalogue_entry(analysis, name) for name in names if name)), None)
    if entry is None:
        return None
    tier = turn.call.request.settings.get("service_tier")
    prices = entry.get_prices(_time_of(turn), {"service_tier": tier} if isinstance(tier, str) else None)

    def rate(key: str) -> float | None:
        return _tiered(getattr(prices, key, None), input_tokens)

    if (plain := rate("input_mtok")) is None:
        return None
    write, for_an_hour = rate("cache_write_mtok"), rate("cache_write_1h_mtok")
    if write and for_an_hour:
        write += (for_an_hour - write) * _share_kept_for_an_hour(turn)
    return _rates(plain, rate("output_mtok") or 0.0, rate("cache_read_mtok"), write)


def _share_kept_for_an_hour(turn: Turn) -> float:
    usage = turn.call.reply.usage
    if usage.cache_write and usage.cache_write_1h is not None:
        return min(usage.cache_write_1h / usage.cache_write, 1)
    return keeps_for_an_hour(turn)


def _rates(plain: float, output: float, read: float | None, write: float | None) -> Rates:
    return Rates(plain, output, plain if read is None else read, plain if write is None else write)


@memoized
def _catalogue_entry(_analysis: Analysis, model: str) -> "ModelInfo | None":
    return next(catalogued(model), None)


def _time_of(turn: Turn) -> datetime:
    seconds = turn.call.timestamp
    return (
        datetime.fromtimestamp(seconds, UTC) if seconds and 0 < seconds < _LAST_SECOND else datetime.now(UTC)
    )


def _tiered(price: Any, input_tokens: int) -> float | None:
    """Past a tier's start, all tokens of the call are paid at that tier's price."""
    if not hasattr(price, "tiers"):
        return None if price is None else float(price)
    return float(
        next((tier.price for tier in reversed(price.tiers) if input_tokens > tier.start), price.base)
    )


@memoized
def turn_cost(analysis: Analysis, turn: Turn) -> Cost | None:
    """Price the reported usage, or where there is none our counts. None for an unknown model."""
    usage, use = turn.call.reply.usage, cache_use(analysis, turn)
    output = output_tokens(analysis, turn)
    if usage.input is None:
        return _expected(analysis, turn, use, output)
    # A provider that is silent about its cache is priced without one, which is then an upper bound.
    guessed = not has_exact_output(turn) or (usage.cache_read is None and use.expected_read > 0)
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
    reported = turn.call.reply.usage.output or 0
    return reported if has_exact_output(turn) else max(reported, _counted_output(analysis, turn))


def has_exact_output(turn: Turn) -> bool:
    usage = turn.call.reply.usage
    return usage.output is not None and not usage.partial_output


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
