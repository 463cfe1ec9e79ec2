"""`simulate`: a trace before and after a policy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ctxdbg.model import Partition, TurnRef, Verdict
from ctxdbg.pipeline.verdicts import run_rules
from ctxdbg.rewrite.policies.simulation import FULL_HISTORY, Side, Simulation
from ctxdbg.views.facts import FactView, fact_view
from ctxdbg.views.turns import TraceView, trace_view


class LostSentenceView(NamedTuple):
    text: str
    weight: float
    stated: TurnRef
    dropped: bool
    """The policy's budget had no room for it."""


@dataclass(frozen=True)
class SideView:
    tokens: int
    partitions: Mapping[Partition, int]
    peak: int
    exact: bool
    cached: int
    cost: float
    unpriced: int
    compactions: int
    lost: list[FactView]
    lost_words: list[LostSentenceView]
    verdict: Verdict


class StepView(NamedTuple):
    name: str
    setting: Any
    saved: int
    restores: bool
    """It is no setting: it undoes the application's own trimming."""


@dataclass(frozen=True)
class SimulationView:
    trace: TraceView
    before: SideView
    after: SideView
    steps: list[StepView]
    unknown_windows: list[str]
    withheld_calls: int
    spared_calls: int


def simulation_view(simulation: Simulation) -> SimulationView:
    return SimulationView(
        trace=trace_view(simulation.before.analysis.trace),
        before=_side(simulation.before),
        after=_side(simulation.after),
        steps=[StepView(*saving, restores=saving.step == FULL_HISTORY) for saving in simulation.savings],
        unknown_windows=simulation.unknown_windows,
        withheld_calls=simulation.withheld_calls,
        spared_calls=simulation.spared_calls,
    )


def _side(side: Side) -> SideView:
    measures = side.measures
    return SideView(
        tokens=measures.tokens,
        partitions=measures.partitions,
        peak=measures.peak,
        exact=measures.exact,
        cached=measures.cached,
        cost=measures.cost,
        unpriced=measures.unpriced,
        compactions=measures.compactions,
        lost=[fact_view(side.analysis, fact) for fact in measures.lost],
        lost_words=[LostSentenceView(s.text, s.weight, s.stated.ref, s.dropped) for s in side.lost_words],
        verdict=run_rules(side.analysis),
    )
