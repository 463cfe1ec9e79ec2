"""Where the user is in a trace, and the moves from there. Nothing here knows of the screen."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from ctxdbg.model import Block, Finding, Part, Thread, Turn, replace
from ctxdbg.views.facts import FactView
from ctxdbg.views.replay import Hits, Results
from ctxdbg.views.turns import TurnView


class View(StrEnum):
    """What is shown below the timeline."""

    TURN = "turn"
    DIFF = "diff"
    FACTS = "facts"
    THREADS = "threads"
    HELP = "help"


class Tab(StrEnum):
    BLOCK = "block"
    REPLY = "reply"
    FINDINGS = "findings"
    RAW = "raw"


@dataclass(frozen=True, eq=False)
class Search:
    text: str
    hits: Hits


@dataclass(frozen=True)
class State:
    results: Results
    turn: Turn
    view: View = View.TURN
    tab: Tab = Tab.BLOCK
    marked: Turn | None = None
    finding: Finding | None = None
    """The finding that the user jumped to. It is cleared when they leave its turn."""
    evidence: Block | Part | None = None
    """The block to select after a jump."""
    clue: str = ""
    """The words to mark in the evidence."""
    search: Search | None = None
    playing: bool = False
    following: bool = False
    by_partition: bool = True
    verbatim: bool = False
    rescaled: bool = False
    """True if the user has switched the timeline away from its default scale."""
    zoomed: bool = False
    whole_diff: bool = False

    @property
    def now(self) -> TurnView:
        return self.results.view(self.turn)

    @property
    def thread(self) -> Thread:
        return self.turn.thread

    @property
    def enlarged(self) -> bool:
        return self.zoomed and self.view is View.TURN

    def at(self, turn: Turn) -> Self:
        return self if turn is self.turn else replace(self, turn=turn, finding=None, evidence=None, clue="")

    def stepped(self, steps: int) -> Self:
        turns = self.thread.turns
        return self.at(turns[min(max(self.results.index(self.turn) + steps, 0), len(turns) - 1)])

    def showing(self, turn: Turn, evidence: Block | Part | None = None, clue: str = "") -> Self:
        tab = Tab.BLOCK if evidence and self.tab is not Tab.FINDINGS else self.tab
        if evidence in (turn.call.reply.blocks or ()):
            tab = Tab.REPLY
        return replace(self.at(turn), evidence=evidence, clue=clue, view=View.TURN, tab=tab, playing=False)

    def at_fact(self, fact: FactView) -> Self:
        """Go to where it was lost, or else to where it last moved."""
        move = fact.loss or fact.last
        return self.showing(self.results.turn_at(move.turn), move.part, fact.value)

    def at_next_finding(self, direction: int) -> Self:
        """If the user stepped to this turn, its first finding counts as the next one."""
        findings, places, turn_at = self.results.findings, self.results.places, self.results.turn_at
        if self.finding:
            index = findings.index(self.finding) + direction
        else:
            index = sum(places[turn_at(f.turn)] < places[self.turn] for f in findings) - (direction < 0)
        finding = findings[index % len(findings)]
        clue = "" if finding.tool else finding.subject
        there = self.showing(turn_at(finding.turn), self.results.evidence_of(finding), clue)
        return replace(there, finding=finding, view=View.DIFF if self.view is View.DIFF else View.TURN)

    def at_next_prompt(self, direction: int) -> Self | None:
        """Go to the nearest turn in this thread that brings a new message from the user, and select it."""
        turns, here = self.thread.turns, self.results.index(self.turn)
        for turn in turns[here + 1 :] if direction > 0 else reversed(turns[:here]):
            if prompt := self.results.prompt_of(turn):
                return self.showing(turn, prompt)
        return None

    def at_next_hit(self, direction: int, *, here_too: bool = False) -> Self:
        """Go to the nearest turn that holds the search text, in any thread, wrapping around."""
        turns, start = self.results.turns, self.results.places[self.turn]
        steps = range(0 if here_too else 1, len(turns) + 1)
        around = (turns[(start + direction * step) % len(turns)] for step in steps)
        hits = self.search.hits if self.search else None
        if not hits or not (turn := next((turn for turn in around if turn in hits), None)):
            return self
        tab = Tab.BLOCK if turn in hits.blocks else Tab.REPLY
        return replace(self.at(turn), tab=self.tab if self.tab is Tab.RAW else tab)

    def carried_to(self, results: Results) -> Self:
        """Go to the same place in a newer reading of the trace. A live replay moves to the last turn."""
        turn = results.counterpart(self.turn)
        if turn is None:
            return type(self)(results, newest_turn(results.turns), playing=True, following=True)
        if self.playing and self.turn is self.thread.turns[-1]:
            turn = turn.thread.turns[-1]
        marked = results.counterpart(self.marked) if self.marked else None
        was = self.finding and (self.finding.rule, self.finding.subject)
        finding = next((f for f in results.findings_on(turn) if (f.rule, f.subject) == was), None)
        return replace(self, results=results, turn=turn, marked=marked, finding=finding)


def newest_turn(turns: Iterable[Turn]) -> Turn:
    """Return the last turn of the main thread, in the session that made the latest call."""
    return max(turns, key=lambda turn: (turn.call.timestamp or 0, turn.order)).session.main.turns[-1]
