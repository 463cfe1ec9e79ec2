"""Follows the values that the user states, so that words that are quoted later say what has changed."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator

from ctxdbg.analysis.facts import CurrentFacts, Note
from ctxdbg.analysis.facts.weight import LIKELY

Stated = list[tuple[Note, str]]
"""Each value of a message, with its spelling there."""


class Revisions:
    def __init__(self) -> None:
        self.current = CurrentFacts()
        self._successors: dict[Note, Note] = {}

    def copy(self) -> Revisions:
        twin = copy.copy(self)
        twin.current, twin._successors = self.current.copy(), self._successors.copy()
        return twin

    def hear(self, message: str) -> Stated:
        heard = self.current.hear_user(message)
        self._successors |= {note.replaces: note for note, _ in heard if note.replaces}
        return [(note, statement.value) for note, statement in heard]

    def latest(self, note: Note) -> Note:
        while note in self._successors:
            note = self._successors[note]
        return note

    def marks(self, notes: Iterable[Note]) -> str:
        """Return what follows a text that states these values: " (changed from 5000 to 6000)"."""
        return "".join(dict.fromkeys(f" (changed from {old} to {new})" for old, new in self._changes(notes)))

    def _changes(self, notes: Iterable[Note]) -> Iterator[tuple[str, str]]:
        for old in notes:
            new = old
            while (successor := self._successors.get(new)) and is_change(successor):
                new = successor
            if new.statement.value != old.statement.value:
                yield old.statement.value, new.statement.value


def is_change(note: Note) -> bool:
    """Where one number merely follows another, as days or pages do, no change is claimed."""
    return note.replaces is not None and note.sure and bool(note.statement.force or note.statement.corrects)


def weight_with(weight: float, notes: Iterable[Note]) -> float:
    """A sentence that sets a binding value, or changes one, weighs at least as much as an instruction."""
    return max(weight, LIKELY) if any(note.statement.force or is_change(note) for note in notes) else weight
