"""Small references to sessions, threads and turns. They hold no text, so they are cheap to keep."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

MAIN = "main"


class Identity(StrEnum):
    """How we know that a session's calls belong together."""

    RECORDED = "recorded"
    LAYOUT = "layout"
    INFERRED = "inferred"


class SessionRef(NamedTuple):
    id: str
    identity: Identity
    opening: int = 0
    """The `order` of its first call. This identifies a session before it has its final id."""


class ThreadRef(NamedTuple):
    session: SessionRef
    name: str
    main: bool
    """True for the thread that a command uses by default."""


class TurnRef(NamedTuple):
    thread: ThreadRef
    number: int
    order: int
    """Its position among all calls of the trace, by time."""
    path: str
    line: int
    doubtful: bool = False
    """True if the link to the previous turn is a guess."""
    aside: bool = False

    @property
    def session(self) -> SessionRef:
        return self.thread.session
