"""The facts that are current in a conversation, kept up message by message."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice

from ctxdbg.analysis.facts.dates import stated_today
from ctxdbg.analysis.facts.extraction import find_statements
from ctxdbg.analysis.facts.replacing import Rivalry, repeats, rivalry
from ctxdbg.analysis.facts.setting import Setting
from ctxdbg.analysis.facts.statement import Statement

_RIVALS = 100


@dataclass(frozen=True, slots=True, eq=False)
class Note:
    statement: Statement
    replaces: Note | None = None
    sure: bool = False
    """The user's words show the replacement. Otherwise it is inferred from the two being close together."""


class Notebook:
    """Reads a conversation in order. The newest value wins; nothing but the messages is needed."""

    def __init__(self, today: date | None = None) -> None:
        self.setting = Setting(today)
        self._messages = 0
        self._last_said: dict[Note, int] = {}
        """The current notes, the most recently said last."""

    def copy(self) -> Notebook:
        twin = Notebook()
        twin.setting, twin._messages = self.setting, self._messages
        twin._last_said = self._last_said.copy()
        return twin

    def hear_system(self, prompt: str) -> None:
        if found := stated_today(prompt):
            self.setting = replace(self.setting, today=found[0])

    def hear_assistant(self, reply: str) -> None:
        self.setting = self.setting.after(reply)

    def hear_user(self, message: str) -> list[tuple[Note, Statement]]:
        """Return each statement of the message with its note, which is an earlier one if it is a repeat."""
        self._messages += 1
        return [(self.note(one), one) for one in find_statements(message, self.setting)]

    def note(self, statement: Statement) -> Note:
        recent = list(islice(reversed(self._last_said), _RIVALS))
        note = next((old for old in recent if repeats(statement, old.statement)), None)
        return self.keep(note or self._new_note(statement, recent))

    def keep(self, note: Note) -> Note:
        self._last_said.pop(note, None)
        if note.replaces:
            self._last_said.pop(note.replaces, None)
        self._last_said[note] = self._messages
        return note

    def current(self) -> list[Note]:
        return list(self._last_said)

    def lines(self, notes: Iterable[Note] | None = None) -> list[str]:
        """Write notes as entries of a key-facts block: "budget is 6000 (changed from 5000 to 6000)"."""
        by_clause: dict[tuple[str, frozenset[str]], list[Note]] = {}
        for note in self.current() if notes is None else notes:
            by_clause.setdefault((note.statement.text, note.statement.about), []).append(note)
        return [_line(text, about, group) for (text, about), group in by_clause.items()]

    def _new_note(self, statement: Statement, recent: list[Note]) -> Note:
        rivals = (
            (rivalry(statement, old.statement, apart), old)
            for old in recent
            if (apart := self._messages - self._last_said[old])
        )
        strength, old = max(rivals, key=lambda rival: rival[0], default=(Rivalry.NONE, None))
        if old is None or strength is Rivalry.NONE:
            return Note(statement)
        return Note(_inheriting(statement, old.statement), old, strength > Rivalry.NEARBY)


def _inheriting(new: Statement, old: Statement) -> Statement:
    """ "Make it 6000" is as much a budget, and as binding, as the 5000 that it replaces."""
    return replace(
        new,
        force=max(new.force, old.force),
        unit=new.unit or old.unit,
        subject=old.subject or new.subject,
        topic=new.topic or old.topic,
        role=new.role or old.role,
        about=new.about or old.about,
        bound=new.bound or old.bound,
    )


def _line(clause: str, about: frozenset[str], notes: list[Note]) -> str:
    missing = ", ".join(sorted(name for name in about if name not in clause))
    changes = "".join(
        f" (changed from {note.replaces.statement.value} to {note.statement.value})"
        for note in notes
        if note.replaces
    )
    return f"{missing}: {clause}{changes}" if missing else clause + changes
