import pickle

import pytest

from ctxdbg.pipeline import gate
from ctxdbg.pipeline.loading import results_of
from ctxdbg.pipeline.verdicts import run_rules
from ctxdbg.rewrite.policies.simulation import simulate
from ctxdbg.views.check import check_view
from ctxdbg.views.cost import cost_view
from ctxdbg.views.diff import diff_view
from ctxdbg.views.facts import facts_view
from ctxdbg.views.overview import overview_view
from ctxdbg.views.simulation import simulation_view
from ctxdbg.views.snapshot import turns_view
from tests.builders import analyse, turns_of
from tests.plain import live_objects

VIEWS = {
    "check": lambda a, threads, turns: check_view(
        c := gate.by_recording(results_of(a), a.config), gate.judge(c)
    ),
    "cost": lambda a, threads, turns: cost_view(a, turns),
    "diff": lambda a, threads, turns: diff_view(a, threads[0].turns[0], threads[0].turns[-1]),
    "facts": lambda a, threads, turns: facts_view(a, threads),
    "overview": lambda a, threads, turns: overview_view(a, threads, run_rules(a)),
    "simulation": lambda a, threads, turns: simulation_view(simulate(a, threads)),
    "turns": lambda a, threads, turns: turns_view(a, turns[-1:], run_rules(a), opened=True),
}


@pytest.mark.parametrize("trace", ["shopping-en.jsonl", "orchestrator.jsonl"])
@pytest.mark.parametrize("name", VIEWS)
def test_a_view_holds_no_trace_and_can_be_pickled(samples, trace, name):
    analysis = analyse(samples / trace)
    view = VIEWS[name](analysis, list(analysis.trace.threads()), turns_of(analysis))
    assert live_objects(view) == set()
    assert type(pickle.loads(pickle.dumps(view))) is type(view)


def test_a_turn_is_seen_to_be_live(samples):
    assert live_objects({"turn": turns_of(analyse(samples / "shopping-en.jsonl"))[0]}) == {"Turn"}
