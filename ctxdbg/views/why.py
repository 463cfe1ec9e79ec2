"""`why`: where a text is in each thread, how it left, and how it went from agent to agent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.agents.propagation import Hop, spreads
from ctxdbg.analysis.cost.weights import place_of
from ctxdbg.analysis.facts import ledger
from ctxdbg.analysis.facts.locate import Copy, Departure, location_of
from ctxdbg.analysis.lifetimes import lifetime_of
from ctxdbg.model import Missing, Partition, Turn, TurnRef
from ctxdbg.model.agents import Route
from ctxdbg.model.facts import LossCause, Presence
from ctxdbg.rules.agents.common import version_name
from ctxdbg.rules.base import diff_command
from ctxdbg.views.facts import FactView, MoveView, fact_view, move_view
from ctxdbg.views.turns import TraceView, TurnView, trace_view, turn_view


class DepartureView(NamedTuple):
    turn: int
    cause: LossCause
    partition: Partition
    excerpt: str
    command: tuple[str, ...]


class Distance(NamedTuple):
    """How far back in a request a text lies."""

    turns: int
    """Since its block entered the context."""
    tokens: int
    """Between it and the end of the request. This is an estimate."""


@dataclass(frozen=True)
class LocationView:
    turn: TurnView
    presence: Presence
    first: TurnRef | None
    copies: list[Copy]
    distances: list[Distance]
    """One for each copy."""
    buried: bool
    departure: DepartureView | None
    facts: list[tuple[FactView, MoveView]]
    """The facts that the text names, each with the move that holds on this turn."""
    unlogged: Missing
    judge_failure: str


class StateRead(NamedTuple):
    key: str
    version: str
    version_name: str


class HopView(NamedTuple):
    turn: TurnRef
    route: Route
    source: TurnRef | None
    tool: str
    read: StateRead | None


@dataclass(frozen=True)
class WhyView:
    trace: TraceView
    text: str
    locations: list[LocationView]
    spreads: list[list[HopView]]
    """For each session with several agents, how each came to have the text."""


def why_view(analysis: Analysis, turns: Sequence[Turn], text: str) -> WhyView:
    locations = [_location(analysis, turn, text) for turn in turns]
    across = spreads(analysis, (turn.session for turn in turns), text)
    return WhyView(trace_view(analysis.trace), text, locations, [list(map(_hop, hops)) for hops in across])


def _location(analysis: Analysis, turn: Turn, text: str) -> LocationView:
    found = location_of(analysis, turn, text)
    moves = ((fact, ledger(analysis, turn.thread).move(fact, turn) or fact.last) for fact in found.facts)
    return LocationView(
        turn=turn_view(analysis, turn),
        presence=found.presence,
        first=found.first.ref if found.first else None,
        copies=found.copies,
        distances=[_distance(analysis, turn, copy) for copy in found.copies],
        buried=found.buried,
        departure=_departure(found.departure) if found.departure else None,
        facts=[(fact_view(analysis, fact), move_view(analysis, move)) for fact, move in moves],
        unlogged=found.unlogged,
        judge_failure=ledger(analysis, turn.thread).judge_failure if found.facts else "",
    )


def _distance(analysis: Analysis, turn: Turn, copy: Copy) -> Distance:
    now = place_of(turn)
    spans = lifetime_of(analysis, turn.thread, copy.entry.part).spans
    entered = next((span.start for span in spans if now in span), now)
    return Distance(now - entered, round((1 - copy.depth) * analysis.size(turn).total))


def _departure(left: Departure) -> DepartureView:
    command = diff_command(left.turn)
    return DepartureView(left.turn.number, left.cause, left.part.partition, left.excerpt, command)


def _hop(hop: Hop) -> HopView:
    version = hop.version
    read = StateRead(version.key, version.number, version_name(version, "a value")) if version else None
    return HopView(hop.turn.ref, hop.route, hop.source.ref if hop.source else None, hop.tool, read)
