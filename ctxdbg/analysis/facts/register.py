"""The facts of one line of turns, and where each lives now."""

from __future__ import annotations

import copy
from collections.abc import Iterable

from ctxdbg.analysis.facts.fact import Fact, Home, Mark, Standing, Status
from ctxdbg.analysis.facts.index import FactIndex
from ctxdbg.analysis.facts.notebook import Note
from ctxdbg.analysis.parts import Part
from ctxdbg.model import Turn


class Register:
    def __init__(self, turn: Turn, index: FactIndex) -> None:
        self.turn = turn
        self.index = index
        """Copies of this register share it."""
        self.facts: dict[Note, Fact] = {}
        self.notes: dict[Fact, Note] = {}
        self.current: dict[Fact, Mark] = {}
        """The facts that are not superseded, in the order in which they were stated."""
        self.absent: dict[Fact, None] = {}
        """Those of them that are not in the context, the latest loss last."""
        self._residents: dict[Part, tuple[Fact, ...]] = {}

    def copy(self) -> Register:
        twin = copy.copy(self)
        twin.facts, twin.notes, twin.current = self.facts.copy(), self.notes.copy(), self.current.copy()
        twin.absent, twin._residents = self.absent.copy(), self._residents.copy()
        return twin

    def add(self, note: Note, standing: Standing) -> Fact:
        old = self.facts.get(note.replaces) if note.replaces else None
        if old and old.pin and not note.sure:  # only the user's own words release a pin
            old = None
        fact = Fact(note.statement, standing, self.turn, old, sure=note.sure)
        self.facts[note], self.notes[fact] = fact, note
        self.index.add(fact)
        if old:
            self.supersede(old, fact)
        return fact

    def supersede(self, old: Fact, new: Fact) -> None:
        old.replaced_by = new
        self.move(old, Mark(self.turn, Home.SUPERSEDED))

    def home(self, fact: Fact) -> Home | None:
        return self.current[fact].home if fact in self.current else None

    def evict(self, parts: Iterable[Part]) -> list[tuple[Fact, Part]]:
        """Return the facts whose known copy is in one of these parts, each with that part."""
        listed = dict.fromkeys((fact, part) for part in parts for fact in self._residents.pop(part, ()))
        return [
            (fact, part)
            for fact, part in listed
            if fact in self.current and fact not in self.absent and self.current[fact].part == part
        ]

    def settle(self, facts: Iterable[Fact], part: Part, home: Home) -> None:
        settling = tuple(facts)
        self._residents[part] = self._residents.get(part, ()) + settling
        for fact in settling:
            self.move(fact, Mark(self.turn, home, part))

    def move(self, fact: Fact, mark: Mark) -> None:
        if self.home(fact) is not mark.home:
            if fact.marks and fact.marks[-1].turn is mark.turn:
                fact.marks.pop()
            fact.marks.append(mark)
        self.current[fact] = mark
        self.absent.pop(fact, None)
        if mark.home is Home.SUPERSEDED:
            del self.current[fact]
        elif mark.home.status is not Status.KEPT:
            self.absent[fact] = None
