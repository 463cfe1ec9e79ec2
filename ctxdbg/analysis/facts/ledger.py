"""The facts of one thread, and where each lived on every turn."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct, field

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.facts.fact import Fact, Move
from ctxdbg.analysis.facts.judging import Referee
from ctxdbg.analysis.facts.said import Said
from ctxdbg.analysis.facts.state import FactIndex
from ctxdbg.analysis.facts.tracker import Tracker
from ctxdbg.config import Pin
from ctxdbg.model import CallRole, Event, Partition, Severity, Thread, Turn
from ctxdbg.model.facts import Home, Standing, Status

_SETUP = (Partition.SYSTEM, Partition.TOOLS)


class FactChanges(Struct, frozen=True):
    """What happened to the facts between two turns."""

    lost: list[Fact] = field(default_factory=list)
    """There before, and now gone or stale."""
    changed: list[Fact] = field(default_factory=list)
    """The new values. `Fact.replaces` gives the old."""
    carried: list[Fact] = field(default_factory=list)
    """In both, wherever they now live."""
    added: list[Fact] = field(default_factory=list)
    """Newly stated, or back after a loss."""
    unknown: list[Fact] = field(default_factory=list)
    """There before, and now behind an encrypted summary or on the server."""


class Ledger:
    def __init__(
        self,
        thread: Thread,
        values: list[Fact],
        said: list[Fact],
        previous: dict[Turn, Turn | None],
        judge_failure: str,
    ) -> None:
        self.thread = thread
        self.values = values
        """With the pins and the entries of the key facts."""
        self.said = said
        """Every sentence that the user typed."""
        self.judge_failure = judge_failure
        self._spans = _spans(previous)
        for fact in (*values, *said):
            fact.last = self.move(fact, thread.turns[-1]) or fact.moves[-1]
        self._values_by_sentence: defaultdict[Fact | None, list[Fact]] = defaultdict(list)
        for value in values:
            self._values_by_sentence[value.sentence].append(value)
        heavy = [one for one in said if one.standing is Standing.CONSTRAINT and not self._fold(one)]
        self.facts = sorted([*values, *heavy], key=lambda fact: fact.stated.order)
        """The values and the likely instructions, in the order in which they were stated."""

    def _fold(self, sentence: Fact) -> bool:
        """Say whether a sentence's values stand for it: they are its point, or they left with it."""
        own = self._values_by_sentence[sentence]
        if sentence.told_by_values and any(one.standing is not Standing.MENTION for one in own):
            return True
        lost = [one for one in own if one.loss and sentence.loss and not sentence.statement.negated]
        if lost and all(one.standing is Standing.MENTION for one in lost):
            lost[-1].standing, lost[-1].doubt = Standing.CONSTRAINT, sentence.doubt
        return bool(lost)

    def severity(self, fact: Fact) -> Severity:
        """How bad its loss is. A sentence is as bad as the worst of its values that is lost too."""
        values = (one for one in self._values_by_sentence.get(fact, ()) if one.first_loss)
        return min((one.severity for one in (fact, *values)), key=lambda severity: severity.rank)

    def heaviest_first(self, sentences: Iterable[Fact]) -> list[Fact]:
        return sorted(sentences, key=lambda one: (self.severity(one).rank, -one.weight))

    def move(self, fact: Fact, turn: Turn) -> Move | None:
        """Return the fact's last move on the way to a turn; None if it had not been stated."""
        place = self._spans[turn].start
        return next((move for move in reversed(fact.moves) if place in self._spans[move.turn]), None)

    def reach(self, turn: Turn) -> range:
        """The places of the turns that descend from a turn. The first is its own."""
        return self._spans[turn]

    def home(self, fact: Fact, turn: Turn) -> Home | None:
        """Return where a fact lives on a turn; None if it had not been stated on the way there."""
        move = self.move(fact, turn)
        return move.home if move else None

    def changes(self, before: Turn | None, after: Turn, among: list[Fact] | None = None) -> FactChanges:
        changes = FactChanges()
        for fact in self.facts if among is None else among:
            old, new = self.home(fact, before) if before else None, self.home(fact, after)
            if new is None or new is Home.SUPERSEDED:
                continue
            was_kept = old is not None and old.status is Status.KEPT
            if old is None and fact.replaces:
                changes.changed.append(fact)
            if new.status is Status.KEPT:
                if old or not fact.replaces:
                    (changes.carried if was_kept else changes.added).append(fact)
            elif was_kept or old is None:
                (changes.unknown if new is Home.UNKNOWN else changes.lost).append(fact)
        return changes


@memoized
def ledger(analysis: Analysis, thread: Thread) -> Ledger:
    values, said, referee = FactIndex(), FactIndex(), Referee(analysis)
    previous = {turn: _continued(analysis, turn) for turn in thread.turns}
    followers = Counter(previous.values())
    trackers: dict[Turn, Tracker] = {}
    for turn, before in previous.items():
        followers[before] -= 1
        if before is None:
            tracker = Tracker(analysis, turn, values, Said(turn, said, referee))
        elif followers[before]:  # a rewind will come back here
            tracker = trackers[before].copy()
        else:
            tracker = trackers.pop(before)
        if turn.role is not CallRole.HELPER:  # what a helper is not shown is not lost to the conversation
            tracker.advance(analysis.step(turn) if before is turn.previous else analysis.diff(None, turn))
        if followers[turn]:
            trackers[turn] = tracker
    return Ledger(thread, values.facts, said.facts, previous, referee.failure)


@memoized
def may_lose(analysis: Analysis, thread: Thread) -> bool:
    """Most threads only grow. Their ledgers can show no fault, so a rule need not have them worked out."""
    for turn in thread.turns:
        step = analysis.step(turn)
        if turn.handed_from or any(part.partition not in _SETUP for part in step.left):
            return True
        if any(part.partition in (Partition.KEY_FACTS, Partition.SUMMARY) for part in step.arrived):
            return True
    return bool(analysis.config.pins)


def _continued(analysis: Analysis, turn: Turn) -> Turn | None:
    """A sub-agent or a side call that starts afresh has a new task, and has forgotten nothing."""
    afresh = Event.RESTARTED in analysis.step(turn).events and turn.thread is not turn.session.main
    return None if afresh and not turn.handed_from else turn.previous


class PinSighting(NamedTuple):
    pin: Pin
    first: Turn
    """The first turn of the files that the pin applies to."""
    seen: bool


def pin_sightings(analysis: Analysis, threads: Sequence[Thread]) -> Iterator[PinSighting]:
    """Say of each pin that applies to any of these threads whether it appears in one."""
    for pin in dict.fromkeys(analysis.config.pins):
        if own := [thread for thread in threads if pin.applies_to(thread.turns[0].call.path)]:
            seen = any(fact.pin == pin for thread in own for fact in ledger(analysis, thread).facts)
            yield PinSighting(pin, own[0].turns[0], seen)


def _spans(previous: dict[Turn, Turn | None]) -> dict[Turn, range]:
    """Number the turns so that those that descend from a turn fall in its range."""
    sizes: Counter[Turn | None] = Counter(previous.keys())
    for turn, before in reversed(previous.items()):
        sizes[before] += sizes[turn]
    free: dict[Turn | None, int] = {None: 0}
    spans = {}
    for turn, before in previous.items():
        spans[turn] = range(free[before], free[before] + sizes[turn])
        free[before], free[turn] = spans[turn].stop, spans[turn].start + 1
    return spans
