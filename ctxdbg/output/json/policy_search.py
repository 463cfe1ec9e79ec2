"""The JSON of `simulate --search`."""

from ctxdbg.output.json.document import skipped_json
from ctxdbg.output.terminal.policy_search import configuration, notes
from ctxdbg.support.text.json import Json
from ctxdbg.views.policy_search import SearchView, TrialView


def search_json(view: SearchView) -> Json:
    best = view.best
    return {
        "tried": view.tried,
        "estimated": not view.exact,
        "recorded": _trial_json(view.recorded),
        "unbeaten": [_trial_json(trial) for trial in view.unbeaten],
        "best": _trial_json(best) if best else None,
        "configuration": configuration(best.settings) if best and best.settings else None,
        "notes": notes(view),
        "skipped": skipped_json(view.trace.skipped),
    }


def _trial_json(trial: TrialView) -> Json:
    return {
        "policy": trial.settings,
        "tokens": trial.tokens,
        "peak": trial.peak,
        "cost": round(trial.cost, 6),
        "unpriced_calls": trial.unpriced,
        "lost": trial.lost,
    }
