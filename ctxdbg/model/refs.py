"""Addresses of sessions, threads and turns. They hold no context, so hits and views can carry them."""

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
    """The order of its first call. It tells sessions apart before they have their final ids."""


class ThreadRef(NamedTuple):
    session: SessionRef
    name: str
    main: bool
    """A command that names no thread means this one."""


class TurnRef(NamedTuple):
    thread: ThreadRef
    number: int
    order: int
    """Its place among all calls of the trace, by time."""
    path: str
    line: int
    doubtful: bool = False
    """It is a guess that it continues the turn before."""
    aside: bool = False

    @property
    def session(self) -> SessionRef:
        return self.thread.session
