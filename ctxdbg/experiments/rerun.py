"""Sends a call several times, before and after a change."""

from msgspec import Struct, field

from ctxdbg.experiments.answers import Answer, Criteria
from ctxdbg.experiments.changes import Changed
from ctxdbg.experiments.client import CallFailedError, ModelClient
from ctxdbg.experiments.recorded import RecordedCall
from ctxdbg.experiments.search import AnswerTally, OutOfCallsError
from ctxdbg.experiments.spending import Spending
from ctxdbg.model import Cost, TurnRef
from ctxdbg.support.text.display import plural
from ctxdbg.support.text.json import Json, as_text


class Series(Struct):
    """The answers to one body."""

    answers: list[Answer] = field(default_factory=list)
    failure: CallFailedError | None = None
    """Why there are fewer answers than were asked for."""

    @property
    def tally(self) -> AnswerTally:
        return AnswerTally.from_outcomes(answer.outcome for answer in self.answers)


class RerunResult(Struct, frozen=True):
    """The result of `ctxdbg rerun`."""

    turn: TurnRef
    recorded: Answer | None
    before: Series | None
    """None if there is a change, and no pattern to compare the answers by."""
    tested: Series
    """The answers after the change. Without a change, this is `before`."""
    changes: list[str]
    criteria: Criteria
    required: float | None
    notes: list[str]
    calls: int
    cost: Cost | None

    @property
    def after(self) -> Series | None:
        return None if self.tested is self.before else self.tested

    @property
    def passed(self) -> bool | None:
        """None if no rate is required."""
        if self.required is None:
            return None
        tally = self.tested.tally
        return not self.tested.failure and tally.good / tally.of >= self.required


class RerunPlan(Struct, frozen=True):
    """What a rerun will send. It is made first, so that the user can see its price."""

    call: RecordedCall
    requests: list[tuple[Json, str]]
    """Each body with its model. The unchanged one, if it is sent, comes first."""
    changes: list[str]
    times: int
    criteria: Criteria

    @property
    def calls(self) -> int:
        return self.times * len(self.requests)

    def run(self, client: ModelClient, spending: Spending, required: float | None) -> RerunResult:
        """The requests take turns, so that each has answers if the calls run out."""
        all_series = [Series() for _ in self.requests]
        for _ in range(self.times):
            for series, (body, model) in zip(all_series, self.requests, strict=True):
                if not (series.failure or all_series[-1].failure):
                    self._extend(series, client, body, model)
        before = all_series[0] if len(all_series) > 1 or not self.changes else None
        return RerunResult(
            self.call.turn.ref,
            recorded_answer(self.call, self.criteria),
            before,
            all_series[-1],
            self.changes,
            self.criteria,
            required,
            self.call.notes,
            client.calls,
            spending.cost(client.usages),
        )

    def _extend(self, series: Series, client: ModelClient, body: Json, model: str) -> None:
        try:
            series.answers.append(self.criteria.answer(client.ask(body, model)))
        except OutOfCallsError:
            limit = plural(client.most_calls, "call")
            series.failure = CallFailedError(f"the limit of {limit} was reached", "Raise --max-calls.")
        except CallFailedError as error:
            series.failure = error


def plan_rerun(
    call: RecordedCall, change: Changed, model: str | None, times: int, criteria: Criteria
) -> RerunPlan:
    """`model` is the change if there is no other. Otherwise both sides use it, to keep them comparable."""
    changes = change.descriptions
    if changes or not call.model:
        call = call.with_model(model)
    elif model and model != call.model:
        changes = [f"asking {model} instead of {call.model}"]
    edited_model = as_text(change.body.get("model"))
    after_model = edited_model if edited_model not in ("", call.turn.model) else model or call.model
    before = [(call.body, call.model)] if criteria.given or not changes else []
    after = [(change.body, after_model)] if changes else []
    return RerunPlan(call, before + after, changes, times, criteria)


def recorded_answer(call: RecordedCall, criteria: Criteria) -> Answer | None:
    reply = call.turn.call.reply
    return None if reply.blocks is None else criteria.answer(reply)
