"""`simulate`: a trace before and after a policy. Results that are plain data are drawn as they are."""

from msgspec import Struct

from ctxdbg.model import Verdict
from ctxdbg.pipeline.verdicts import run_rules
from ctxdbg.rewrite.policies.measures import Measures
from ctxdbg.rewrite.policies.search import GridSearch, Trial
from ctxdbg.rewrite.policies.simulation import LostSentence, Saving, Side, Simulation
from ctxdbg.views.facts import FactView, fact_view
from ctxdbg.views.turns import TraceView, trace_view

__all__ = ["GridSearch", "Measures", "Saving", "SideView", "SimulationView", "Trial", "simulation_view"]


class SideView(Struct, frozen=True):
    measures: Measures
    lost: list[FactView]
    lost_words: list[LostSentence]
    verdict: Verdict


class SimulationView(Struct, frozen=True):
    trace: TraceView
    before: SideView
    after: SideView
    steps: list[Saving]
    unknown_windows: list[str]
    withheld_calls: int
    spared_calls: int


def simulation_view(simulation: Simulation) -> SimulationView:
    return SimulationView(
        trace=trace_view(simulation.before.analysis.trace),
        before=_side(simulation.before),
        after=_side(simulation.after),
        steps=simulation.savings,
        unknown_windows=simulation.unknown_windows,
        withheld_calls=simulation.withheld_calls,
        spared_calls=simulation.spared_calls,
    )


def _side(side: Side) -> SideView:
    lost = [fact_view(side.analysis, fact) for fact in side.lost_facts]
    return SideView(side.measures, lost, side.lost_words, run_rules(side.analysis))
