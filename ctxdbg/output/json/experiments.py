"""The JSON of `rerun` and `blame`."""

from ctxdbg.experiments.answers import Answer
from ctxdbg.experiments.blame import BlamedText, BlameResult
from ctxdbg.experiments.rerun import RerunResult
from ctxdbg.experiments.search import AnswerTally
from ctxdbg.experiments.spending import SpendingEstimate
from ctxdbg.model import Cost
from ctxdbg.output.json.document import address_json
from ctxdbg.output.terminal.experiments import conclusion_sentence
from ctxdbg.support.text.json import Json


def blame_json(result: BlameResult) -> Json:
    conclusion, with_good = result.conclusion, bool(result.criteria.good)
    return {
        "verdict": conclusion.diagnosis,
        **address_json(result.turn),
        "message": conclusion_sentence(result),
        "calls": result.calls,
        "replayed": result.replayed,
        "obstacle": conclusion.obstacle,
        "cost": _dollars(result.cost),
        "causes": [_cause(cause) for cause in result.causes],
        "length": conclusion.length,
        "before": conclusion.before and _tally(conclusion.before, with_good),
        "after": conclusion.after and _tally(conclusion.after, with_good),
        "estimate": result.estimate and _estimate(result.estimate),
        "notes": result.notes,
    }


def rerun_json(result: RerunResult) -> Json:
    sides = {"before": result.before, "after": result.after}
    tallies = {
        side: _tally(series.tally, bool(result.criteria.good)) if series else None
        for side, series in sides.items()
    }
    if not result.criteria.given:
        tallies = {side: tally and tally | {"bad": None} for side, tally in tallies.items()}
    return {
        **address_json(result.turn),
        "calls": result.calls,
        "cost": _dollars(result.cost),
        "changes": result.changes,
        **tallies,
        "passed": result.passed,
        "recorded": result.recorded and _answer(result.recorded),
        "answers": [
            {"side": side, **_answer(answer)}
            for side, series in sides.items()
            if series
            for answer in series.answers
        ],
        "failures": [
            {"side": side, "message": series.failure.message}
            for side, series in sides.items()
            if series and series.failure
        ],
        "notes": result.notes,
    }


def _cause(cause: BlamedText) -> Json:
    return {
        "text": cause.text,
        "partition": cause.partition,
        "turn": cause.turn,
        "tool": cause.tool or None,
        "place": cause.address or None,
        "copies": cause.copies,
    }


def _tally(tally: AnswerTally, with_good: bool) -> Json:
    return {"bad": tally.bad, **({"good": tally.good} if with_good else {}), "of": tally.of}


def _answer(answer: Answer) -> Json:
    return {"text": answer.text, "outcome": answer.outcome}


def _estimate(estimate: SpendingEstimate) -> Json:
    return {"calls": estimate.calls, "input_tokens": estimate.input_tokens, "cost": _dollars(estimate.cost)}


def _dollars(cost: Cost | None) -> float | None:
    return round(cost.dollars, 6) if cost else None
