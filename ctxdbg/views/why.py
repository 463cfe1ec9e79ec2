"""`why`: where a text is in each thread, when it was dropped, and how it went from agent to agent."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.agents.propagation import Hop, spreads
from ctxdbg.analysis.cost.weights import place_of
from ctxdbg.analysis.facts import ledger
from ctxdbg.analysis.facts.locate import Copy, Location, location_of
from ctxdbg.analysis.lifetimes import lifetime_of
from ctxdbg.model import Turn
from ctxdbg.rules.agents.common import version_name
from ctxdbg.rules.base import diff_command
from ctxdbg.views.facts import FactView, MoveView, fact_view, move_view
from ctxdbg.views.turns import TraceView, TurnView, trace_view, turn_view

__all__ = ["Hop", "Location", "ThreadAnswer", "WhyView", "diff_command", "version_name", "why_view"]


class Distance(NamedTuple):
    """How many turns ago a text entered the context, and about how many tokens come after it."""

    turns: int
    tokens: int


class ThreadAnswer(Struct, frozen=True):
    """The answer for one thread."""

    turn: TurnView
    location: Location
    copies: list[tuple[Copy, Distance]]
    facts: list[tuple[FactView, MoveView]]
    """The facts that the text names, each with its state on this turn."""
    judge_failure: str


class WhyView(Struct, frozen=True):
    trace: TraceView
    text: str
    answers: list[ThreadAnswer]
    spreads: list[list[Hop]]
    """For each session with several agents, how each agent got the text."""


def why_view(analysis: Analysis, turns: Sequence[Turn], text: str) -> WhyView:
    answers = [_answer(analysis, turn, text) for turn in turns]
    across = spreads(analysis, (turn.session for turn in turns), text)
    return WhyView(trace_view(analysis.trace), text, answers, list(across))


def _answer(analysis: Analysis, turn: Turn, text: str) -> ThreadAnswer:
    location = location_of(analysis, turn, text)
    moves = ((fact, ledger(analysis, turn.thread).move(fact, turn) or fact.last) for fact in location.facts)
    return ThreadAnswer(
        turn=turn_view(analysis, turn),
        location=location,
        copies=[(copy, _distance(analysis, turn, copy)) for copy in location.copies],
        facts=[(fact_view(analysis, fact), move_view(analysis, move)) for fact, move in moves],
        judge_failure=ledger(analysis, turn.thread).judge_failure if location.facts else "",
    )


def _distance(analysis: Analysis, turn: Turn, copy: Copy) -> Distance:
    now = place_of(turn)
    spans = lifetime_of(analysis, turn.thread, copy.entry.part).spans
    entered = next((span.start for span in spans if now in span), now)
    return Distance(now - entered, round((1 - copy.depth) * analysis.size(turn).total))
