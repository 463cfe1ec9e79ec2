"""The facts of one thread, and where each lived on every turn."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct, field

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.facts.fact import Fact, Move, SentenceFact, ValueFact
from ctxdbg.analysis.facts.judging import JudgeClient
from ctxdbg.analysis.facts.sentences import SentenceTracker
from ctxdbg.analysis.facts.state import ValueIndex
from ctxdbg.analysis.facts.tracker import Tracker
from ctxdbg.config import Pin
from ctxdbg.model import CallRole, Event, Partition, Severity, Thread, Turn
from ctxdbg.model.facts import Home, Standing, Status

_SETUP = (Partition.SYSTEM, Partition.TOOLS)


class FactChanges(Struct, frozen=True):
    """What happened to the facts between two turns."""

    lost: list[Fact] = field(default_factory=list)
    """These were in the earlier turn, and are now gone or stale."""
    changed: list[Fact] = field(default_factory=list)
    """The new values. `ValueFact.replaces` gives the old value."""
    carried: list[Fact] = field(default_factory=list)
    """These are in both turns, though they may have moved."""
    added: list[Fact] = field(default_factory=list)
    """These are newly stated, or back after a loss."""
    unknown: list[Fact] = field(default_factory=list)
    """These were in the earlier turn, and may now be in an encrypted summary or on the server."""


class Ledger:
    def __init__(
        self,
        thread: Thread,
        values: list[ValueFact],
        said: list[SentenceFact],
        previous: dict[Turn, Turn | None],
        judge_failure: str,
    ) -> None:
        self.thread = thread
        self.values = values
        """The values, including the pins and the entries of the key facts."""
        self.said = said
        """Every sentence that the user typed."""
        self.judge_failure = judge_failure
        self._spans = _spans(previous)
        for fact in (*values, *said):
            fact.last = self.move(fact, thread.turns[-1]) or fact.moves[-1]
        self._values_by_sentence: defaultdict[Fact | None, list[ValueFact]] = defaultdict(list)
        for value in values:
            self._values_by_sentence[value.sentence].append(value)
        likely = (sentence for sentence in said if sentence.standing is Standing.CONSTRAINT)
        instructions = [sentence for sentence in likely if not self._merge_into_values(sentence)]
        self.facts: list[Fact] = sorted([*values, *instructions], key=lambda fact: fact.stated.order)
        """The values and the likely instructions, in the order in which they were stated."""

    def _merge_into_values(self, sentence: SentenceFact) -> bool:
        """True if a sentence need not be listed, because its values cover it or were lost with it.

        If those values were only mentioned in passing, the last of them becomes a constraint in its place.
        """
        values = self._values_by_sentence[sentence]
        if sentence.covered_by_values and any(value.standing is not Standing.MENTION for value in values):
            return True
        lost = [value for value in values if value.loss and sentence.loss and not sentence.statement.negated]
        if lost and all(value.standing is Standing.MENTION for value in lost):
            lost[-1].standing, lost[-1].doubt = Standing.CONSTRAINT, sentence.doubt
        return bool(lost)

    def severity(self, fact: Fact) -> Severity:
        """How serious the loss of a fact is. A sentence takes the worst severity of its lost values."""
        values = (value for value in self._values_by_sentence.get(fact, ()) if value.first_loss)
        return min((lost.severity for lost in (fact, *values)), key=lambda severity: severity.rank)

    def most_important_first(self, sentences: Iterable[SentenceFact]) -> list[SentenceFact]:
        return sorted(sentences, key=lambda sentence: (self.severity(sentence).rank, -sentence.weight))

    def move(self, fact: Fact, turn: Turn) -> Move | None:
        """Return the fact's last move on the way to a turn; None if it had not been stated."""
        place = self._spans[turn].start
        return next((move for move in reversed(fact.moves) if place in self._spans[move.turn]), None)

    def reach(self, turn: Turn) -> range:
        """Return the places of a turn and of all turns that continue it. The turn's place comes first."""
        return self._spans[turn]

    def home(self, fact: Fact, turn: Turn) -> Home | None:
        """Return where a fact lives on a turn; None if it had not been stated on the way there."""
        move = self.move(fact, turn)
        return move.home if move else None

    def lost_between(self, fact: Fact, before: Turn | None, after: Turn) -> bool:
        """True if a fact is gone or stale at `after`, and was kept or not yet stated at `before`."""
        old, new = self.home(fact, before) if before else None, self.home(fact, after)
        return new in (Home.GONE, Home.STALE) and (old is None or old.status is Status.KEPT)

    def changes(self, before: Turn | None, after: Turn) -> FactChanges:
        changes = FactChanges()
        for fact in self.facts:
            old, new = self.home(fact, before) if before else None, self.home(fact, after)
            if new is None or new is Home.SUPERSEDED:
                continue
            was_kept = old is not None and old.status is Status.KEPT
            is_change = old is None and isinstance(fact, ValueFact) and fact.replaces
            if is_change:
                changes.changed.append(fact)
            if new.status is Status.KEPT:
                if not is_change:
                    (changes.carried if was_kept else changes.added).append(fact)
            elif was_kept or old is None:
                (changes.unknown if new is Home.UNKNOWN else changes.lost).append(fact)
        return changes


@memoized
def ledger(analysis: Analysis, thread: Thread) -> Ledger:
    values, judge = ValueIndex(), JudgeClient(analysis)
    said: list[SentenceFact] = []
    previous = {turn: _continued(analysis, turn) for turn in thread.turns}
    followers = Counter(previous.values())
    trackers: dict[Turn, Tracker] = {}
    for turn, before in previous.items():
        followers[before] -= 1
        if before is None:
            tracker = Tracker(analysis, turn, values, SentenceTracker(turn, said, judge))
        elif followers[before]:  # a rewind will come back here
            tracker = trackers[before].copy()
        else:
            tracker = trackers.pop(before)
        if (
            turn.role is not CallRole.HELPER
        ):  # A fact that a helper call lacks is not lost from the conversation.
            tracker.advance(analysis.step(turn) if before is turn.previous else analysis.diff(None, turn))
        if followers[turn]:
            trackers[turn] = tracker
    return Ledger(thread, values.facts, said, previous, judge.failure)


@memoized
def may_lose(analysis: Analysis, thread: Thread) -> bool:
    """False if the thread only grows. Nothing can be lost then, so a rule can skip building its ledger."""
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
    """For each pin that applies to any of these threads, report whether it appears in them."""
    for pin in dict.fromkeys(analysis.config.pins):
        if pinned := [thread for thread in threads if pin.applies_to(thread.turns[0].call.path)]:
            seen = any(fact.pin == pin for thread in pinned for fact in ledger(analysis, thread).values)
            yield PinSighting(pin, pinned[0].turns[0], seen)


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
