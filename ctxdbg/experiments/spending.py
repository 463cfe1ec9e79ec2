"""What an experiment may cost before it starts, and what it did cost."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.prices import Rates, output_tokens, rates_of, total_cost
from ctxdbg.experiments.recorded import RecordedCall
from ctxdbg.ingest.dialects import read_request
from ctxdbg.model import Block, Call, Cost, Kind, Role, Store, Turn, Usage, replace
from ctxdbg.support.text.json import Json

_MILLION = 1_000_000
_MESSAGE_TOKENS = 4


class SpendingEstimate(NamedTuple):
    """An upper limit on the spending. It assumes that every call is the largest, and none is cached."""

    calls: int
    input_tokens: int
    cost: Cost | None
    """None where a model's price is unknown."""
    limits_output: bool
    """If false, the request sets no limit, and each answer is taken to be as long as the recorded one."""


class Spending:
    """Counts and prices the variants of one call, as sent to `url`."""

    def __init__(self, analysis: Analysis, call: RecordedCall, url: str) -> None:
        self._analysis, self._call, self._url = analysis, call, url
        self._recorded_output = output_tokens(analysis, call.turn)

    def tokens_in(self, body: Json) -> int:
        snapshot = read_request(body, Store(), api=self._call.api).snapshot
        meter = self._analysis.meter(self._call.turn)
        return sum(map(meter.block, snapshot.blocks())) + _MESSAGE_TOKENS * len(snapshot.history)

    def tokens_of(self, text: str) -> int:
        return self._analysis.meter(self._call.turn).block(Block(Kind.TEXT, Role.USER, text))

    def estimate(self, calls: int, requests: Sequence[tuple[Json, str]]) -> SpendingEstimate:
        """`requests` holds each body that may be sent, with its model."""
        size = max(self.tokens_in(body) for body, _ in requests)
        if not self._call.turn.call.request.missing:
            size = max(size, self._analysis.size(self._call.turn).total)
        limits = [read_request(body, Store(), api=self._call.api).output_limit for body, _ in requests]
        output = max(limit or self._recorded_output for limit in limits)
        prices = [self._rates(model, size) for _, model in requests]
        costs = [
            size * max(rates.input, rates.cache_write) + output * rates.output for rates in prices if rates
        ]
        cost = Cost(calls * max(costs) / _MILLION, estimated=True) if all(prices) else None
        return SpendingEstimate(calls, calls * size, cost, all(limits))

    def cost(self, usages: Iterable[tuple[str, Usage]]) -> Cost | None:
        """Price the reported usage at list prices. None if a price or a count is unknown."""
        costs = []
        for model, usage in usages:
            if usage.input is None or (rates := self._rates(model, usage.input)) is None:
                return None
            costs.append(Cost(rates.dollars(usage), estimated=True))
        return total_cost(costs)

    def _rates(self, model: str, input_tokens: int) -> Rates | None:
        """Price today's call to this model at this endpoint, which may not be the recorded ones."""
        turn = self._call.turn
        call = Call(turn.call.path, turn.call.line, replace(turn.call.request, model=model), url=self._url)
        return rates_of(self._analysis, Turn(turn.number, call, turn.thread), input_tokens)
