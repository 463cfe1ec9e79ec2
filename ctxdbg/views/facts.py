"""`facts`: each thread's facts, and which part of the context held them on each turn."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import mode
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.analysis.facts import Fact, Ledger, Move, SentenceFact, ValueFact, ledger, pin_sightings
from ctxdbg.model import Part, Severity, Thread, ThreadRef, Turn, TurnRef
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
    """The command that shows what changed on that turn."""


class FactView(Struct, frozen=True, eq=False):
    value: str
    text: str
    wording: str
    sentence: str
    """The sentence that a value was typed in. It is empty for any other fact."""
    kind: str
    standing: Standing
    binding: bool
    severity: Severity
    """How serious it is to lose this fact."""
    weight: float
    """How likely a sentence is to be an instruction that still applies. It is 0 for a value."""
    doubt: str
    stated: TurnRef
    replaces: str | None
    replaced_by: str | None
    moves: list[MoveView]
    last: MoveView
    loss: MoveView | None
    """If it is missing now, the move that dropped it."""
    cause: LossCause | None

    @property
    def status(self) -> Status:
        return self.last.home.status

    def home(self, place: int) -> Home | None:
        """Return where it is on the turn with this `LedgerTurn.place`, or None if it was not yet stated."""
        return next((move.home for move in reversed(self.moves) if place in move.reach), None)


class LedgerTurn(NamedTuple):
    number: int
    place: int
    """The argument for `FactView.home`. It equals the turn's position, unless the thread was rewound."""


class LossView(NamedTuple):
    """What the user said that one compaction, trim or hand-off took away."""

    move: MoveView
    cause: LossCause
    sentences: list[FactView]
    """The most important come first."""


class LedgerView(Struct, frozen=True, eq=False):
    thread: ThreadRef
    turns: list[LedgerTurn]
    facts: list[FactView]
    said: list[FactView]
    """Every sentence that the user typed. The likely instructions are among `facts` too."""
    losses: list[LossView]
    judge_failure: str


class FactsView(Struct, frozen=True):
    trace: TraceView
    ledgers: list[LedgerView]
    unseen_pins: list[str]

    @property
    def judge_failure(self) -> str:
        return next(filter(None, (tracked.judge_failure for tracked in self.ledgers)), "")


def facts_view(analysis: Analysis, threads: Sequence[Thread]) -> FactsView:
    sightings = pin_sightings(analysis, list(analysis.trace.threads()))
    ledgers = [ledger_view(analysis, thread) for thread in threads]
    unseen_pins = [sighting.pin.text for sighting in sightings if not sighting.seen]
    return FactsView(trace_view(analysis.trace), ledgers, unseen_pins)


@memoized
def ledger_view(analysis: Analysis, thread: Thread) -> LedgerView:
    tracked = ledger(analysis, thread)
    turns = [LedgerTurn(turn.number, tracked.reach(turn).start) for turn in thread.turns]
    events: defaultdict[Turn, dict[SentenceFact, Move]] = defaultdict(dict)
    for sentence in tracked.said:
        for move in sentence.moves:
            if move.cause and move.home is Home.GONE:
                events[move.turn][sentence] = move
    losses = [_loss_view(analysis, tracked, events[turn]) for turn in thread.turns if turn in events]
    facts, said = fact_views(analysis, tracked.facts), fact_views(analysis, tracked.said)
    return LedgerView(thread.ref, turns, facts, said, losses, tracked.judge_failure)


def _loss_view(analysis: Analysis, tracked: Ledger, moves: dict[SentenceFact, Move]) -> LossView:
    lost = tracked.most_important_first(moves)
    cause = mode(move.cause for move in moves.values() if move.cause)
    return LossView(move_view(analysis, moves[lost[0]]), cause, fact_views(analysis, lost))


def fact_views(analysis: Analysis, facts: Iterable[Fact]) -> list[FactView]:
    return [fact_view(analysis, fact) for fact in facts]


@memoized
def fact_view(analysis: Analysis, fact: Fact) -> FactView:
    value = fact if isinstance(fact, ValueFact) else None
    return FactView(
        value=fact.value,
        text=fact.text,
        wording=fact.wording,
        sentence=value.sentence.text if value and value.sentence else "",
        kind=fact.kind.value,
        standing=fact.standing,
        binding=fact.binding,
        severity=ledger(analysis, fact.last.turn.thread).severity(fact),
        weight=fact.weight if isinstance(fact, SentenceFact) else 0,
        doubt=fact.doubt,
        stated=fact.stated.ref,
        replaces=value.replaces.value if value and value.replaces else None,
        replaced_by=value.replaced_by.value if value and value.replaced_by else None,
        moves=[move_view(analysis, move) for move in fact.moves],
        last=move_view(analysis, fact.last),
        loss=move_view(analysis, loss) if (loss := fact.loss) else None,
        cause=loss.cause if loss else None,
    )


def move_view(analysis: Analysis, move: Move) -> MoveView:
    reach = ledger(analysis, move.turn.thread).reach(move.turn)
    return MoveView(move.turn.ref, move.home, move.part, reach, diff_command(move.turn))
