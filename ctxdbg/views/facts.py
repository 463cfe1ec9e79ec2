"""`facts`: each thread's facts, and where they lived."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.facts import Fact, Move, ledger, pin_sightings
from ctxdbg.model import Part, Thread, ThreadRef, TurnRef
from ctxdbg.model.facts import Home, LossCause, Standing, Status
from ctxdbg.rules.base import diff_command
from ctxdbg.views.turns import TraceView, trace_view


class MoveView(NamedTuple):
    turn: TurnRef
    home: Home
    part: Part | None
    reach: range
    """The places of the turns that descend from this one."""
    command: tuple[str, ...]
    """Shows what changed on that turn."""


@dataclass(frozen=True, eq=False)
class FactView:
    value: str
    text: str
    wording: str
    kind: str
    standing: Standing
    binding: bool
    doubt: str
    stated: TurnRef
    replaces: str | None
    replaced_by: str | None
    moves: list[MoveView]
    last: MoveView
    loss: MoveView | None
    """The move since which it has been absent, if it is."""
    cause: LossCause | None

    @property
    def status(self) -> Status:
        return self.last.home.status

    def home(self, place: int) -> Home | None:
        """Where it lives on the turn at a place; None if it had not been stated on the way there."""
        return next((move.home for move in reversed(self.moves) if place in move.reach), None)


class LedgerTurn(NamedTuple):
    number: int
    place: int
    """For `FactView.home`. It differs from the turn's position where the thread was rewound."""


@dataclass(frozen=True, eq=False)
class LedgerView:
    thread: ThreadRef
    turns: list[LedgerTurn]
    facts: list[FactView]


@dataclass(frozen=True)
class FactsView:
    trace: TraceView
    ledgers: list[LedgerView]
    unseen_pins: list[str]


def facts_view(analysis: Analysis, threads: Sequence[Thread]) -> FactsView:
    sightings = pin_sightings(analysis, list(analysis.trace.threads()))
    ledgers = [ledger_view(analysis, thread) for thread in threads]
    return FactsView(trace_view(analysis.trace), ledgers, [one.pin.text for one in sightings if not one.seen])


@memoized
def ledger_view(analysis: Analysis, thread: Thread) -> LedgerView:
    book = ledger(analysis, thread)
    turns = [LedgerTurn(turn.number, book.reach(turn).start) for turn in thread.turns]
    return LedgerView(thread.ref, turns, [fact_view(analysis, fact) for fact in book.facts])


def fact_view(analysis: Analysis, fact: Fact) -> FactView:
    return FactView(
        value=fact.value,
        text=fact.text,
        wording=fact.wording,
        kind=fact.kind.value,
        standing=fact.standing,
        binding=fact.binding,
        doubt=fact.doubt,
        stated=fact.stated.ref,
        replaces=fact.replaces.value if fact.replaces else None,
        replaced_by=fact.replaced_by.value if fact.replaced_by else None,
        moves=[move_view(analysis, move) for move in fact.moves],
        last=move_view(analysis, fact.last),
        loss=move_view(analysis, loss) if (loss := fact.loss) else None,
        cause=fact.cause,
    )


def move_view(analysis: Analysis, move: Move) -> MoveView:
    reach = ledger(analysis, move.turn.thread).reach(move.turn)
    return MoveView(move.turn.ref, move.home, move.part, reach, diff_command(move.turn))
