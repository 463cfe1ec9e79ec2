"""What input costs relative to other input. Shares need no prices, so they hold for any model."""

from ctxdbg.analysis.core import Analysis
from ctxdbg.cost.cache import keeps_for_an_hour
from ctxdbg.cost.cache_terms import cache_terms
from ctxdbg.cost.prices import Rates
from ctxdbg.model import Turn

_READ, _WRITE, _WRITE_FOR_AN_HOUR = 0.1, 1.25, 2.0


def weights_of(turn: Turn) -> Rates:
    """Return the usual rates, in units of one uncached input token."""
    write = _WRITE_FOR_AN_HOUR if keeps_for_an_hour(turn) else _WRITE
    charged = turn.call.reply.usage.cache_write or cache_terms(turn).charges_writes
    return Rates(input=1.0, output=0.0, cache_read=_READ, cache_write=write if charged else 1.0)


def input_weight(analysis: Analysis, turn: Turn) -> float:
    return input_price(analysis, turn, weights_of(turn))


def input_price(analysis: Analysis, turn: Turn, rates: Rates) -> float:
    """Price a turn's input by its usage. Where that is silent about the cache, nothing counts as cached."""
    usage = turn.call.reply.usage
    read, written = usage.cache_read or 0, usage.cache_write or 0
    plain = max(analysis.size(turn).total - read - written, 0)
    return plain * rates.input + read * rates.cache_read + written * rates.cache_write
