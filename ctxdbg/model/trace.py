"""Calls arranged into sessions, threads and turns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import msgspec
from msgspec import Struct

from ctxdbg.model.calls import Call, Event
from ctxdbg.model.refs import MAIN, Identity, SessionRef, ThreadRef, TurnRef
from ctxdbg.model.snapshot import Snapshot


class CallRole(StrEnum):
    """The purpose of a call. It is decided once, while the trace is read."""

    CONVERSATION = "conversation"
    """A step of the dialogue with the user, or of the task that the session began with."""
    HELPER = "helper"
    """A call about the conversation, such as a summary or a title. Its prompt is the program's."""
    SUB_AGENT = "sub-agent"
    """A step of an agent that was given its task by another agent."""


@dataclass(slots=True, eq=False)
class Turn:
    """One model call in its thread."""

    number: int
    call: Call = field(repr=False)
    thread: Thread = field(repr=False)
    order: int = 0
    """Its position among all calls of the trace, by time."""
    previous: Turn | None = field(default=None, repr=False)
    """The turn that it continues. After a rewind, that is not the turn just before it."""
    events: frozenset[Event] = frozenset()
    """The events known from the log and the threading. `Step.events` adds those that a diff finds."""
    doubtful: bool = False
    """The link to `previous` is a guess."""
    role: CallRole = CallRole.CONVERSATION
    used_in: Turn | None = field(default=None, repr=False)
    """For a helper, or a sub-agent's last turn: the first turn elsewhere whose request holds its reply."""
    summarised_by: Turn | None = field(default=None, repr=False)
    """The helper whose reply replaces history on this turn."""
    handed_from: Turn | None = field(default=None, repr=False)
    """The turn on which another agent passed the conversation to this one. It may be in another thread."""

    @property
    def snapshot(self) -> Snapshot:
        return self.call.request.snapshot

    @property
    def summariser(self) -> bool:
        """True for a helper that writes a summary to replace the history."""
        return Event.SUMMARISER in self.events

    @property
    def compaction(self) -> Turn | None:
        """For a summariser: the turn that its summary went into."""
        return self.used_in if self.summariser else None

    @property
    def model(self) -> str:
        return self.call.request.model or self.call.reply.model

    @property
    def session(self) -> Session:
        return self.thread.session

    @property
    def ref(self) -> TurnRef:
        call, aside = self.call, Event.ASIDE in self.events
        return TurnRef(self.thread.ref, self.number, self.order, call.path, call.line, self.doubtful, aside)

    def lineage(self) -> list[Turn]:
        """Return the turns that lead here, oldest first, ending with this one."""
        turns = [self]
        while (previous := turns[-1].previous) is not None:
            turns.append(previous)
        return turns[::-1]


@dataclass(eq=False)
class Thread:
    """One growing context: `main`, a sub-agent, or a side call."""

    name: str
    session: Session = field(repr=False)
    parent: Thread | None = field(default=None, repr=False)
    side: bool = False
    """True if it is not `main` and the log names no agent for it."""
    turns: list[Turn] = field(default_factory=list, repr=False)

    @cached_property
    def ref(self) -> ThreadRef:
        return ThreadRef(self.session.ref, self.name, self is self.session.main)


@dataclass(slots=True, eq=False)
class Session:
    """One user's conversation, or one task."""

    id: str
    identity: Identity
    threads: list[Thread] = field(default_factory=list, repr=False)

    @property
    def ref(self) -> SessionRef:
        return SessionRef(self.id, self.identity, min(thread.turns[0].order for thread in self.threads))

    @property
    def main(self) -> Thread:
        """The thread named `main`, or else the first one that has no parent."""
        return min(self.threads, key=lambda thread: (thread.name != MAIN, thread.parent is not None))

    def turns(self) -> list[Turn]:
        """Return the turns of all threads, by time."""
        return sorted(self.turns_by_thread(), key=lambda turn: turn.order)

    def turns_by_thread(self) -> list[Turn]:
        return [turn for thread in self.threads for turn in thread.turns]


class Skipped(Struct, frozen=True):
    """A record that could not be used."""

    path: str
    line: int
    reason: str


class TraceFile(Struct, frozen=True):
    path: str
    format: str
    calls: int
    notes: tuple[str, ...] = ()
    """What a reader of the report should know about this file."""
    warnings: tuple[str, ...] = ()
    """The guesses that were needed to read it, such as its text encoding."""


class Trace(Struct, eq=False):
    sessions: list[Session]
    files: list[TraceFile] = msgspec.field(default_factory=list)
    skipped: list[Skipped] = msgspec.field(default_factory=list)
    repeated_calls: int = 0
    """The calls that were left out because overlapping logs hold them twice."""

    def threads(self) -> Iterator[Thread]:
        for session in self.sessions:
            yield from session.threads

    def turns(self) -> Iterator[Turn]:
        for thread in self.threads():
            yield from thread.turns
