"""The JSON of `simulate --search`."""

from ctxdbg.output.json.document import skipped_json
from ctxdbg.output.terminal.policy_search import configuration, notes
from ctxdbg.support.text.json import Json
from ctxdbg.views.simulation import GridSearch, Trial
from ctxdbg.views.turns import TraceView


def search_json(search: GridSearch, trace: TraceView) -> Json:
    best = search.best
    return {
        "tried": search.tried,
        "estimated": not search.exact,
        "recorded": _trial_json(search.recorded),
        "unbeaten": [_trial_json(trial) for trial in search.unbeaten],
        "best": _trial_json(best) if best else None,
        "configuration": configuration(best.settings) if best and best.settings else None,
        "notes": notes(search),
        "skipped": skipped_json(trace.skipped),
    }


def _trial_json(trial: Trial) -> Json:
    return {
        "policy": trial.settings,
        "tokens": trial.tokens,
        "peak": trial.peak,
        "cost": round(trial.cost, 6),
        "unpriced_calls": trial.unpriced,
        "lost": trial.lost,
    }
