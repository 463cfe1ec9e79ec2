"""List prices from genai-prices.

That package is slow to load. So the prices of common models are shipped in a generated table, and the prices
of other models are cached on disk.
"""

from bisect import bisect_right
from datetime import UTC, datetime, time
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson

from ctxdbg.support.disk_cache import DiskCache
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.tokens.models import catalogued

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

Terms = tuple[tuple[str, str], ...]
"""What selects a variant of a price, such as `("speed", "fast")`."""

Prices = dict[str, list[tuple[int, float]]]
"""For each of genai-prices' price names: its tiers, as (input size above which it applies, price)."""

TABLE = Path(__file__).with_name("prices.json")

_SHIPPED_HOSTS = {"anthropic": "api.anthropic.com", "openai": "api.openai.com"}
_CLAUDE_DATE = lazy_regex(r"^(claude-[a-z]+-\d-\d)-\d{8}$")
_DAY = 86_400
_KEYS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")


class PriceList(NamedTuple):
    """A model's prices, by the date and the time of day from which they apply."""

    dates: list[float]
    times: list[int]
    prices: list[list[Prices]]
    covers_terms: bool

    def at(self, seconds: float) -> Prices:
        by_time_of_day = self.prices[bisect_right(self.dates, seconds) - 1]
        return by_time_of_day[bisect_right(self.times, seconds % _DAY) - 1]


@lru_cache(maxsize=1024)
def price_list(model: str, url: str, terms: Terms, *, keep: bool) -> PriceList | None:
    """Return a model's prices at the host in `url`, or None for an unknown model."""
    if not terms and (shipped := _shipped(model, url)):
        return PriceList(*shipped)
    store, key = DiskCache("prices", keep, 8 << 20), repr((_installed_version(), model, url, terms))
    if (stored := store.get(key)) is None:
        entry = next(catalogued(model, url), None)
        stored = orjson.dumps(entry and list(_price_list_of(entry, terms)))
        store.put(key, stored)
        store.prune()
    fields = orjson.loads(stored)
    return PriceList(*fields) if fields else None


def _shipped(model: str, url: str) -> Any:
    """Look in the shipped table. It is valid only for the version of genai-prices that generated it."""
    table = _table()
    if table["version"] != _installed_version():
        return None
    at_host = (models for host, models in table["prices"].items() if not url or f"//{host}/" in url)
    undated = _CLAUDE_DATE.sub(r"\1", model)
    return next(filter(None, (models.get(model) or models.get(undated) for models in at_host)), None)


@cache
def _table() -> Any:
    return orjson.loads(TABLE.read_bytes())


@cache
def _installed_version() -> str:
    from importlib.metadata import version

    return version("genai-prices")


def generate_table() -> bytes:
    from genai_prices.data_snapshot import get_snapshot

    providers = (provider for provider in get_snapshot().providers if provider.id in _SHIPPED_HOSTS)
    prices = {
        _SHIPPED_HOSTS[provider.id]: {
            model.id: list(_price_list_of(model, ()))
            for model in provider.models
            if next(catalogued(model.id), None) is model
        }
        for provider in providers
    }
    return orjson.dumps({"version": _installed_version(), "prices": prices})


def tiered(prices: Prices, key: str, input_tokens: int) -> float | None:
    """Return the price of the highest tier that the input reaches. It applies to all tokens of the call."""
    for start, price in reversed(prices.get(key, ())):
        if input_tokens > start:
            return price
    return None


def _price_list_of(entry: "ModelInfo", terms: Terms) -> PriceList:
    variants = entry.price_variants or []
    dates, times = {0.0}, {0}
    for conditional in (*(entry.prices if isinstance(entry.prices, list) else ()), *variants):
        for edge in vars(conditional.constraint).values() if conditional.constraint else ():
            if isinstance(edge, time):
                times.add(int(datetime.combine(datetime.fromtimestamp(_DAY, UTC), edge).timestamp()) % _DAY)
            else:
                dates.add(datetime.combine(edge, time(tzinfo=UTC)).timestamp())
    prices = [
        [_plain(entry.get_prices(datetime.fromtimestamp(day + at, UTC), dict(terms))) for at in sorted(times)]
        for day in sorted(dates)
    ]
    covered = all(any(term in variant.when.items() for variant in variants) for term in terms)
    return PriceList(sorted(dates), sorted(times), prices, covered)


def _plain(prices: Any) -> Prices:
    return {key: _tiers(price) for key in _KEYS if (price := getattr(prices, key)) is not None}


def _tiers(price: Any) -> list[tuple[int, float]]:
    if not hasattr(price, "tiers"):
        return [(-1, float(price))]
    return [(-1, float(price.base)), *((tier.start, float(tier.price)) for tier in price.tiers)]
