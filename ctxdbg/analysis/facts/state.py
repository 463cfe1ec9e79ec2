"""The facts of one line of turns, where each lives now, and an index of their words."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Iterable

from ctxdbg.analysis.facts.extract.current import Note
from ctxdbg.analysis.facts.fact import Fact, Move
from ctxdbg.analysis.facts.match.text import Reading
from ctxdbg.model import Part, Turn
from ctxdbg.model.facts import Home, Standing, Status

_PER_KEY = 12


class FactIndex:
    """All facts of a thread, on every branch, in the order in which they were stated."""

    def __init__(self) -> None:
        self.facts: list[Fact] = []
        self._by_key: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, fact: Fact) -> None:
        for form in fact.statement.forms:
            keys = form.split("~") if form.isascii() else [form[:2], form[2:4]]
            for key in filter(None, {form, *keys}):
                self._by_key[key].append(len(self.facts))
        self.facts.append(fact)

    def candidates(self, reading: Reading) -> list[Fact]:
        """Return the latest facts that share a value or a word with a text."""
        shared = (self._by_key[key] for key in reading.keys if key in self._by_key)
        places = {place for places in shared for place in places[-_PER_KEY:]}
        return [self.facts[place] for place in sorted(places)]


class FactState:
    def __init__(self, turn: Turn, index: FactIndex) -> None:
        self.turn = turn
        self.index = index
        """Copies of this register share it."""
        self.facts: dict[Note, Fact] = {}
        self.notes: dict[Fact, Note] = {}
        self.current: dict[Fact, Move] = {}
        """The facts that are not superseded, in the order in which they were stated."""
        self.absent: dict[Fact, None] = {}
        """Those of them that are not in the context, the latest loss last."""
        self._residents: dict[Part, tuple[Fact, ...]] = {}
        self._holders: dict[Fact, tuple[Part, ...]] = {}

    def copy(self) -> FactState:
        twin = copy.copy(self)
        twin.facts, twin.notes, twin.current = self.facts.copy(), self.notes.copy(), self.current.copy()
        twin.absent, twin._residents = self.absent.copy(), self._residents.copy()
        twin._holders = self._holders.copy()
        return twin

    def add(self, note: Note, standing: Standing, stated: Turn | None = None) -> Fact:
        old = self.facts.get(note.replaces) if note.replaces else None
        if old and old.pin and not note.sure:  # only the user's own words release a pin
            old = None
        fact = Fact(note.statement, standing, stated or self.turn, old, sure=note.sure)
        self.facts[note], self.notes[fact] = fact, note
        self.index.add(fact)
        if old:
            self.supersede(old, fact)
        return fact

    def supersede(self, old: Fact, new: Fact) -> None:
        old.replaced_by = new
        self.move(old, Move(self.turn, Home.SUPERSEDED))

    def home(self, fact: Fact) -> Home | None:
        return self.current[fact].home if fact in self.current else None

    def evict(self, parts: Iterable[Part]) -> list[tuple[Fact, Part]]:
        """Return the facts whose known copy is in one of these parts, each with that part."""
        listed = dict.fromkeys((fact, part) for part in parts for fact in self._residents.pop(part, ()))
        return [
            (fact, part)
            for fact, part in listed
            if fact in self.current and fact not in self.absent and part in self._holders[fact]
        ]

    def settle(self, facts: Iterable[Fact], part: Part, home: Home, others: Iterable[Part] = ()) -> None:
        """`others` hold the rest of a sentence whose clauses live apart."""
        settling, holders = tuple(facts), (part, *others)
        for holder in holders:
            self._residents[holder] = self._residents.get(holder, ()) + settling
        for fact in settling:
            self._holders[fact] = holders
            self.move(fact, Move(self.turn, home, part))

    def move(self, fact: Fact, move: Move) -> None:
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
