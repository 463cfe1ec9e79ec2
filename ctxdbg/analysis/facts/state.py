"""Where each fact is in the context on the turn that is being read."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Generic, Self, TypeVar

from ctxdbg.analysis.facts.extract.current import Note
from ctxdbg.analysis.facts.fact import Fact, Move, ValueFact
from ctxdbg.analysis.facts.match.text import Reading
from ctxdbg.model import Part, Turn
from ctxdbg.model.facts import Home, Standing, Status

_MOST_PER_KEY = 12

FactT = TypeVar("FactT", bound=Fact)


class FactState(Generic[FactT]):
    """The facts on one branch of a thread. It is copied where a rewind starts another branch."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.current: dict[FactT, Move] = {}
        """The facts that have not been replaced, in the order in which they were stated."""
        self.absent: dict[FactT, None] = {}
        """The current facts that are not in the context, with the latest loss last."""
        self._facts_by_part: dict[Part, tuple[FactT, ...]] = {}
        self._holders: dict[FactT, tuple[Part, ...]] = {}

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.current, twin.absent = self.current.copy(), self.absent.copy()
        twin._facts_by_part, twin._holders = self._facts_by_part.copy(), self._holders.copy()
        return twin

    def home(self, fact: FactT) -> Home | None:
        return self.current[fact].home if fact in self.current else None

    def latest(self, count: int) -> list[FactT]:
        return list(islice(reversed(self.current), count))

    def latest_absent(self, count: int) -> list[FactT]:
        return list(islice(reversed(self.absent), count))

    def evict(self, parts: Iterable[Part]) -> list[tuple[FactT, Part]]:
        """Forget these parts. Return the facts whose known copy was in one, each with that part."""
        pairs = dict.fromkeys((fact, part) for part in parts for fact in self._facts_by_part.pop(part, ()))
        return [
            (fact, part)
            for fact, part in pairs
            if fact in self.current and fact not in self.absent and part in self._holders[fact]
        ]

    def place(self, facts: Iterable[FactT], part: Part, home: Home, others: Iterable[Part] = ()) -> None:
        """Record that a part holds these facts. `others` hold the rest of a sentence that was split up."""
        placed, holders = tuple(facts), (part, *others)
        for holder in holders:
            self._facts_by_part[holder] = self._facts_by_part.get(holder, ()) + placed
        move = Move(self.turn, home, part)
        for fact in placed:
            self._holders[fact] = holders
            self.move(fact, move)

    def move(self, fact: FactT, move: Move) -> None:
        if self.home(fact) is not move.home:
            if fact.moves and fact.moves[-1].turn is move.turn:
                fact.moves.pop()
            fact.moves.append(move)
        self.current[fact] = move
        self.absent.pop(fact, None)
        if move.home is Home.SUPERSEDED:
            del self.current[fact]
        elif move.home.status is not Status.KEPT:
            self.absent[fact] = None


class ValueIndex:
    """The values on all branches of a thread, in the order in which they were stated."""

    def __init__(self) -> None:
        self.facts: list[ValueFact] = []
        self._positions_by_key: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, fact: ValueFact) -> None:
        for form in fact.statement.forms:
            keys = form.split("~") if form.isascii() else [form[:2], form[2:4]]
            for key in filter(None, {form, *keys}):
                self._positions_by_key[key].append(len(self.facts))
        self.facts.append(fact)

    def candidates(self, reading: Reading) -> Iterator[ValueFact]:
        """Yield the latest facts that share a value or a word with a text."""
        shared = (self._positions_by_key.get(key, ())[-_MOST_PER_KEY:] for key in reading.keys)
        return (self.facts[position] for position in sorted(set().union(*shared)))


class ValueState(FactState[ValueFact]):
    """Adds what only values have: a note from `CurrentFacts`, and a newer value that replaces them."""

    def __init__(self, turn: Turn, index: ValueIndex) -> None:
        super().__init__(turn)
        self.index = index
        self.facts: dict[Note, ValueFact] = {}
        self.notes: dict[ValueFact, Note] = {}

    def copy(self) -> Self:
        twin = super().copy()
        twin.facts, twin.notes = self.facts.copy(), self.notes.copy()
        return twin

    def add(self, note: Note, standing: Standing, stated: Turn | None = None) -> ValueFact:
        fact = ValueFact(note.statement, standing, stated or self.turn)
        fact.surely_replaces = note.surely_replaces
        self.facts[note], self.notes[fact] = fact, note
        self.index.add(fact)
        old = self.facts.get(note.replaces) if note.replaces else None
        if old and (note.surely_replaces or not old.pin):  # only the user's clear words release a pin
            self.supersede(old, fact)
        return fact

    def supersede(self, old: ValueFact, new: ValueFact) -> None:
        old.replaced_by, new.replaces = new, new.replaces or old
        self.move(old, Move(self.turn, Home.SUPERSEDED))
