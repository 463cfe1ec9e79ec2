"""What a token costs: from the configuration, else from the catalogue that comes with genai-prices."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from ctxdbg.analysis.cache import keeps_for_an_hour
from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.model import Turn
from ctxdbg.tokens.catalogue import catalogued, configured_for

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_LAST_SECOND = 32_503_680_000  # a later timestamp is a mistake, and may be no date at all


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
