"""The JSON of `simulate`."""

from ctxdbg.output.json.document import address_json, skipped_json, verdict_json
from ctxdbg.output.terminal.simulation import notes
from ctxdbg.support.text.json import Json
from ctxdbg.views.simulation import LostSentenceView, SideView, SimulationView


def simulation_json(view: SimulationView) -> Json:
    return {
        "before": _side_json(view.before),
        "after": _side_json(view.after),
        "steps": [
            {"step": step.name, "setting": getattr(step.setting, "value", step.setting), "saved": step.saved}
            for step in view.steps
        ],
        "dropped": [_sentence_json(one) for one in view.after.lost_words if one.dropped],
        "withheld_calls": view.withheld_calls,
        "spared_calls": view.spared_calls,
        "notes": notes(view),
        "skipped": skipped_json(view.trace.skipped),
    }


def _sentence_json(sentence: LostSentenceView) -> Json:
    return address_json(sentence.stated) | {"text": sentence.text, "weight": round(sentence.weight, 3)}


def _side_json(side: SideView) -> Json:
    return {
        "tokens": side.tokens,
        "peak": side.peak,
        "cost": round(side.cost, 6),
        "facts_lost": len(side.lost),
        "sentences_lost": len(side.lost_words),
        "estimated": not side.exact,
        "cached": side.cached,
        "unpriced_calls": side.unpriced,
        "compactions": side.compactions,
        "partitions": side.partitions,
        "lost": [address_json(f.loss.turn if f.loss else f.stated) | {"value": f.value} for f in side.lost],
        **verdict_json(side.verdict),
    }
