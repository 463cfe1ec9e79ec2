"""The JSON of `simulate`."""

from ctxdbg.report.json.document import address_json, skipped_json, verdict_json
from ctxdbg.report.simulation import notes
from ctxdbg.text.json import Json
from ctxdbg.views.simulation import SideView, SimulationView


def simulation_json(view: SimulationView) -> Json:
    return {
        "before": _side_json(view.before),
        "after": _side_json(view.after),
        "steps": [
            {"step": step.name, "setting": getattr(step.setting, "value", step.setting), "saved": step.saved}
            for step in view.steps
        ],
        "withheld_calls": view.withheld_calls,
        "notes": notes(view),
        "skipped": skipped_json(view.trace.skipped),
    }


def _side_json(side: SideView) -> Json:
    return {
        "tokens": side.tokens,
        "peak": side.peak,
        "cost": round(side.cost, 6),
        "facts_lost": len(side.lost),
        "estimated": not side.exact,
        "cached": side.cached,
        "unpriced_calls": side.unpriced,
        "compactions": side.compactions,
        "partitions": side.partitions,
        "lost": [address_json(f.loss.turn if f.loss else f.stated) | {"value": f.value} for f in side.lost],
        **verdict_json(side.verdict),
    }
