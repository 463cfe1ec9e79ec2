"""The values that are current in a conversation, updated with each message."""

from __future__ import annotations

import copy
from datetime import date
from itertools import islice

from msgspec import Struct

from ctxdbg.analysis.facts.extract.cues import asks_for_others, concludes
from ctxdbg.analysis.facts.extract.dialogue import DialogueContext
from ctxdbg.analysis.facts.extract.replacing import ChangeSign, repeats, replacement_evidence
from ctxdbg.analysis.facts.extract.statements import find_statements
from ctxdbg.analysis.facts.extract.subjects import requested_in
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.values.dates import stated_today
from ctxdbg.analysis.facts.values.times import find_times
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.model import replace

_MOST_CANDIDATES = 100


class Note(Struct, frozen=True, eq=False):
    """A value that the user stated, and the earlier value that it replaces."""

    statement: Statement
    replaces: Note | None = None
    surely_replaces: bool = False
    """True if the user's words show the replacement. False if the two were just said close together."""


class CurrentFacts:
    """Reads a conversation in order. The newest value wins. It needs only the messages, and no trace."""

    def __init__(self, today: date | None = None) -> None:
        self.dialogue = DialogueContext(today)
        self._messages = 0
        self._topic = ""
        self._task_since = 0
        """The current task's first message. Only a clear change replaces a value from an earlier task."""
        self._messages_read: set[str] = set()
        self._last_said: dict[Note, int] = {}
        """The number of the message that last stated each current note, with the latest note last."""

    def copy(self) -> CurrentFacts:
        twin = copy.copy(self)
        twin._last_said, twin._messages_read = self._last_said.copy(), self._messages_read.copy()
        return twin

    def add_system_prompt(self, prompt: str) -> None:
        if stated := stated_today(prompt):
            self.dialogue = replace(self.dialogue, today=stated[0])

    def add_reply(self, reply: str) -> None:
        self.dialogue = self.dialogue.after(reply)
        if concludes(reply):
            self._task_since = self._messages + 1

    def add_user_message(self, message: str) -> list[tuple[Note, Statement]]:
        """Return each statement of the message with its note. A repeated value gets its earlier note."""
        self._messages += 1
        self._messages_read.add(message)
        if (topic := requested_in(message)) and topic != self._topic:
            # A new topic starts a task, unless the user only asks for other options. The task includes the
            # last message, because this one may answer it and name the same thing in other words.
            if self._topic and not asks_for_others(message):
                self._task_since = max(self._task_since, self._messages - 1)
            self._topic = topic
        noted = (
            (self._note(statement), statement)
            for statement in map(self._as_meant, find_statements(message, self.dialogue))
        )
        return [(self.keep(note), statement) for note, statement in noted]

    def has_message(self, message: str) -> bool:
        return message in self._messages_read

    def keep(self, note: Note) -> Note:
        self.forget(note)
        if note.replaces:
            self.forget(note.replaces)
        self._last_said[note] = self._messages
        return note

    def forget(self, note: Note) -> None:
        self._last_said.pop(note, None)

    def current(self) -> list[Note]:
        return list(self._last_said)

    def _belongs_to_finished_task(self, new: Statement, evidence: ChangeSign, old: Note) -> bool:
        earlier = self._last_said[old] < self._task_since and old.statement.role != "class"
        goes_back = new.terse or (new.corrects and new.kind is FactKind.NAME and not new.role)
        return earlier and evidence is ChangeSign.NEARBY and not goes_back

    def _as_meant(self, statement: Statement) -> Statement:
        """Right after a time of day, the 8 in "make it 8" is a time too."""
        last = next(reversed(self._last_said), None)
        bare = statement.kind is FactKind.AMOUNT and not (statement.unit or statement.subject)
        if bare and statement.corrects and last and last.statement.kind is FactKind.TIME:
            for time in find_times(f"at {statement.value}"):
                return replace(statement, kind=time.kind, forms=time.forms)
        return statement

    def _note(self, statement: Statement) -> Note:
        recent = [
            old
            for old in islice(reversed(self._last_said), _MOST_CANDIDATES)
            if old.statement.kind is statement.kind
        ]
        repeated = next((old for old in recent if repeats(statement, old.statement)), None)
        # "Yes, make it 9000" sets the value that "What if it were 9000?" only asked about.
        confirms = repeated and repeated.statement.tentative and not statement.tentative
        if repeated and not confirms:
            return repeated
        candidates = (
            (evidence, old)
            for old in recent
            if (apart := self._messages - self._last_said[old]) and old is not repeated
            if (evidence := replacement_evidence(statement, old.statement, apart))
        )
        evidence, old = max(candidates, key=_rank, default=(ChangeSign.NONE, None))
        if old is None or self._belongs_to_finished_task(statement, evidence, old):
            return repeated or Note(statement)
        return Note(_inheriting(statement, old.statement), old, evidence > ChangeSign.NEARBY)


def _rank(candidate: tuple[ChangeSign, Note]) -> tuple[bool, ChangeSign]:
    """A change applies to a value that the user set, rather than to one that they only asked about."""
    evidence, old = candidate
    return evidence > ChangeSign.NEARBY and not old.statement.tentative, evidence


def _inheriting(new: Statement, old: Statement) -> Statement:
    """ "Make it 6000" takes its subject, unit and force from the budget of 5000 that it replaces."""
    if new.role == "increase":
        total = max(map(float, old.forms)) + max(map(float, new.forms))
        new = replace(new, role="", forms=new.forms | {f"{total:.12g}"})
    return replace(
        new,
        force=max(new.force, old.force),
        unit=new.unit or old.unit,
        subject=old.subject or new.subject,
        topic=new.topic or old.topic,
        role=new.role or old.role,
        identifiers=new.identifiers or old.identifiers,
        bound=new.bound or old.bound,
        third_person=old.third_person,
    )
