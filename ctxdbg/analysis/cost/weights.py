"""Computes what some of a session's input tokens cost, in dollars and as a share of the session.

Each turn uses the price of its model. A model without a price gets an assumed one, so that shares can still
be computed. Dollars at an assumed price are never shown.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.cost.cache import cache_use, keeps_for_an_hour
from ctxdbg.analysis.cost.cache_terms import cache_terms
from ctxdbg.analysis.cost.prices import Rates, rates_of
from ctxdbg.model import Cost, Session, Thread, Turn

_ASSUMED_INPUT_PRICE = 3.0
_READ, _WRITE, _WRITE_FOR_AN_HOUR = 0.1, 1.25, 2.0
_MILLION = 1_000_000


class Load(NamedTuple):
    """Some tokens, and the requests of a thread that carried them."""

    turn: Turn
    """The first of those requests."""
    tokens: int
    spans: Sequence[range]
    """Their positions in the thread's turns."""
    fresh: bool = True
    """True if the tokens were new on `turn`, so that no cache had them."""

    @property
    def turns(self) -> int:
        return sum(map(len, self.spans))


class _Bill(NamedTuple):
    """What a turn paid for its whole input, for one new token and for one resent token."""

    total: float = 0.0
    fresh: float = 0.0
    resent: float = 0.0


class _Account(NamedTuple):
    bills: list[_Bill]
    resent: list[float]
    """The running sum of what one resent token cost."""


def place_of(turn: Turn) -> int:
    return bisect_left(turn.thread.turns, turn.order, key=lambda other: other.order)


def has_price(analysis: Analysis, turn: Turn) -> bool:
    return _listed_rates(analysis, turn) is not None


def load_dollars(analysis: Analysis, loads: Iterable[Load]) -> float:
    paid = 0.0
    for load in loads:
        bills, resent = _account(analysis, load.turn.thread)
        first = bills[place_of(load.turn)]
        each = sum(resent[span.stop] - resent[span.start] for span in load.spans)
        first_time_extra = first.fresh - first.resent if load.fresh else 0
        paid += load.tokens * (each + first_time_extra)
    return paid / _MILLION


def input_dollars(analysis: Analysis, turns: Iterable[Turn]) -> float:
    return sum(_account(analysis, turn.thread).bills[place_of(turn)].total for turn in turns) / _MILLION


@memoized
def session_input_dollars(analysis: Analysis, session: Session) -> float:
    return input_dollars(analysis, session.turns_by_thread())


def miss_dollars(analysis: Analysis, turn: Turn, tokens: int) -> float:
    """Return what it cost that these tokens did not come from the cache."""
    rates, written = _rates(analysis, turn), turn.call.reply.usage.cache_write
    if written is None and cache_terms(turn).charges_writes:
        written = cache_use(analysis, turn).expected_write
    hit = rates.cache_read if rates.cache_read < rates.input else _READ * rates.input
    return tokens * ((rates.cache_write if written else rates.input) - hit) / _MILLION


@memoized
def _listed_rates(analysis: Analysis, turn: Turn) -> Rates | None:
    """A free model can still waste tokens, so it is treated like a model without a price."""
    rates = rates_of(analysis, turn, analysis.size(turn).total)
    return rates if rates and rates.input else None


def _rates(analysis: Analysis, turn: Turn) -> Rates:
    if listed := _listed_rates(analysis, turn):
        return listed
    charged = turn.call.reply.usage.cache_write or cache_terms(turn).charges_writes
    write = (_WRITE_FOR_AN_HOUR if keeps_for_an_hour(turn) else _WRITE) if charged else 1.0
    price = _ASSUMED_INPUT_PRICE
    return Rates(input=price, output=0.0, cache_read=_READ * price, cache_write=write * price)


@memoized
def _account(analysis: Analysis, thread: Thread) -> _Account:
    bills = [_bill(analysis, turn) for turn in thread.turns]
    return _Account(bills, list(accumulate((bill.resent for bill in bills), initial=0.0)))


def _bill(analysis: Analysis, turn: Turn) -> _Bill:
    """A cache holds the start of a request, so the uncached tokens are assigned to new content first."""
    if turn.call.reply.error and not turn.call.reply.blocks:
        return _Bill()
    usage, tokens, rates = turn.call.reply.usage, analysis.size(turn).total, _rates(analysis, turn)
    read, written = usage.cache_read or 0, usage.cache_write or 0
    if usage.input is None:
        use = cache_use(analysis, turn)
        read, written = use.expected_read, use.expected_write
    plain = max(tokens - read - written, 0)
    uncached = plain * rates.input + written * rates.cache_write
    fresh = uncached / (plain + written) if plain + written else rates.cache_read
    new = min(max(analysis.growth(turn) or 0, 0), plain + written)
    total = uncached + read * rates.cache_read
    return _Bill(total, fresh, (total - new * fresh) / (tokens - new) if tokens > new else fresh)


def miss_cost(analysis: Analysis, turn: Turn, tokens: int) -> Cost | None:
    """Like `miss_dollars`, but return None if the model has no price for a cache hit."""
    rates = _listed_rates(analysis, turn)
    known = rates is not None and rates.cache_read < rates.input
    return Cost(miss_dollars(analysis, turn, tokens), estimated=True) if known else None


def break_cost(analysis: Analysis, turn: Turn) -> Cost | None:
    """Return how much more the turn's cache break cost than a hit, or None without a break or a price."""
    broken = cache_use(analysis, turn).broken
    return miss_cost(analysis, turn, broken.lost) if broken else None


def load_cost(analysis: Analysis, loads: Iterable[Load]) -> Cost | None:
    """Like `load_dollars`, but return None if the model has no price."""
    dollars = load_dollars(analysis, (load for load in loads if has_price(analysis, load.turn)))
    return Cost(dollars, estimated=True) if dollars else None
