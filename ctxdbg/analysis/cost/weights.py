"""What some of a session's input tokens cost: in dollars, and as a share of it that needs no prices."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.cost.cache import cache_use, keeps_for_an_hour
from ctxdbg.analysis.cost.cache_terms import cache_terms
from ctxdbg.analysis.cost.prices import Rates, rates_of
from ctxdbg.model import Cost, Session, Thread, Turn

_READ, _WRITE, _WRITE_FOR_AN_HOUR = 0.1, 1.25, 2.0
_MILLION = 1_000_000


class Load(NamedTuple):
    """Tokens that some of a thread's requests held."""

    turn: Turn
    """The first of those requests."""
    tokens: int
    spans: Sequence[range]
    """Their places in the thread's turns."""
    fresh: bool = True
    """The tokens were new on `turn`, so no cache had them."""

    @property
    def turns(self) -> int:
        return sum(map(len, self.spans))


class _Bill(NamedTuple):
    """What a turn paid for its input, and for one token of it that was new or was resent."""

    total: float = 0.0
    fresh: float = 0.0
    resent: float = 0.0


class _Account(NamedTuple):
    bills: list[_Bill]
    resent: list[float]
    """The running sum of what one resent token cost."""


def place_of(turn: Turn) -> int:
    return bisect_left(turn.thread.turns, turn.order, key=lambda other: other.order)


def cost_share(analysis: Analysis, session: Session, loads: Iterable[Load]) -> float:
    """Return the share of the session's input cost that went on these loads."""
    return min(_paid(analysis, loads, priced=False) / (session_weight(analysis, session) or 1), 1)


def load_cost(analysis: Analysis, loads: Iterable[Load]) -> Cost | None:
    """None where the model has no price."""
    dollars = _paid(analysis, loads, priced=True) / _MILLION
    return Cost(dollars, estimated=True) if dollars else None


def input_weight(analysis: Analysis, turns: Iterable[Turn]) -> float:
    """Return what the turns' input cost, in units of one uncached token."""
    return sum(_account(analysis, turn.thread, False).bills[place_of(turn)].total for turn in turns)


@memoized
def session_weight(analysis: Analysis, session: Session) -> float:
    return input_weight(analysis, session.turns_by_thread())


def miss_weight(turn: Turn, tokens: int) -> float:
    """Return what it cost, in the same units, that these tokens did not come from the cache."""
    weights = _weights(turn)
    return tokens * (weights.cache_write - weights.cache_read)


def _weights(turn: Turn) -> Rates:
    write = _WRITE_FOR_AN_HOUR if keeps_for_an_hour(turn) else _WRITE
    charged = turn.call.reply.usage.cache_write or cache_terms(turn).charges_writes
    return Rates(input=1.0, output=0.0, cache_read=_READ, cache_write=write if charged else 1.0)


def _paid(analysis: Analysis, loads: Iterable[Load], *, priced: bool) -> float:
    paid = 0.0
    for load in loads:
        bills, resent = _account(analysis, load.turn.thread, priced)
        first = bills[place_of(load.turn)]
        each = sum(resent[span.stop] - resent[span.start] for span in load.spans)
        paid += load.tokens * (each + load.fresh * (first.fresh - first.resent))
    return paid


@memoized
def _account(analysis: Analysis, thread: Thread, priced: bool) -> _Account:
    bills = []
    for turn in thread.turns:
        rates = rates_of(analysis, turn, analysis.size(turn).total) if priced else _weights(turn)
        refused = priced and turn.call.reply.error and not turn.call.reply.blocks
        bills.append(_bill(analysis, turn, rates) if rates and not refused else _Bill())
    return _Account(bills, list(accumulate((bill.resent for bill in bills), initial=0.0)))


def _bill(analysis: Analysis, turn: Turn, rates: Rates) -> _Bill:
    """A cache holds the front of a request, so what is new is first in line for the full price."""
    usage, tokens = turn.call.reply.usage, analysis.size(turn).total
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
