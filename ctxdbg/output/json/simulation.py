"""The JSON of `simulate`."""

from ctxdbg.output.json.document import address_json, skipped_json, verdict_json
from ctxdbg.output.terminal.simulation import notes
from ctxdbg.support.text.json import Json
from ctxdbg.views.simulation import SideView, SimulationView


def simulation_json(view: SimulationView) -> Json:
    return {
        "before": _side_json(view.before),
        "after": _side_json(view.after),
        "steps": [
            {"step": step.step, "setting": getattr(step.setting, "value", step.setting), "saved": step.tokens}
            for step in view.steps
        ],
        "dropped": [
            address_json(said.stated) | {"text": said.text, "weight": round(said.weight, 3)}
            for said in view.after.lost_words
            if said.dropped
        ],
        "withheld_calls": view.withheld_calls,
        "spared_calls": view.spared_calls,
        "notes": notes(view),
        "skipped": skipped_json(view.trace.skipped),
    }


def _side_json(side: SideView) -> Json:
    measures = side.measures
    return {
        "tokens": measures.tokens,
        "peak": measures.peak,
        "cost": round(measures.cost, 6),
        "facts_lost": len(side.lost),
        "sentences_lost": len(side.lost_words),
        "estimated": not measures.exact,
        "cached": measures.cached,
        "unpriced_calls": measures.unpriced,
        "compactions": measures.compactions,
        "partitions": measures.partitions,
        "lost": [address_json(f.loss.turn if f.loss else f.stated) | {"value": f.value} for f in side.lost],
        **verdict_json(side.verdict),
    }
