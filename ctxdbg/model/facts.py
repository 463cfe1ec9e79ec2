"""Enums that describe what happened to a fact. Their values are part of the JSON output."""

from __future__ import annotations

from enum import StrEnum


class Standing(StrEnum):
    """Why a fact should be remembered, the strongest reason first."""

    PIN = "pin"
    KEY_FACT = "key_fact"
    CONSTRAINT = "constraint"
    MENTION = "mention"


class Status(StrEnum):
    KEPT = "kept"
    LOST = "lost"
    SUPERSEDED = "superseded"
    STALE = "stale"
    UNKNOWN = "unknown"


class Home(StrEnum):
    """Where a fact is on a turn. If it is in several places, the first in this order counts."""

    KEY_FACTS = "key_facts"
    HISTORY = "history"
    SUMMARY = "summary"
    SYSTEM = "system"
    ECHO = "echo"
    """Only in the assistant's own words or tool calls."""
    TOOL = "tool"
    """Only in a tool result or retrieved text."""
    GONE = "gone"
    STALE = "stale"
    """The fact is gone, but the older value that it replaced is still there."""
    UNKNOWN = "unknown"
    SUPERSEDED = "superseded"

    @property
    def status(self) -> Status:
        if self is Home.GONE:
            return Status.LOST
        return Status(self) if self in (Home.STALE, Home.UNKNOWN, Home.SUPERSEDED) else Status.KEPT


class Presence(StrEnum):
    PRESENT = "present"
    GONE = "gone"
    LATER = "later"
    """It first appears after this turn, or on another branch."""
    NEVER = "never"
    UNKNOWN = "unknown"
    """It was not found, but part of the history is missing from the log."""


class LossCause(StrEnum):
    """How a text left the context."""

    SUMMARISED = "summarised"
    TRIMMED = "trimmed"
    RESTARTED = "restarted"
    CUT = "cut"
    CLEARED = "cleared"
    EDITED = "edited"
    UNPINNED = "unpinned"
    RESUMMARISED = "resummarised"
    WITHHELD = "withheld"
    CONTRADICTED = "contradicted"

    @property
    def phrase(self) -> str:
        """The words that complete the sentence "It was …"."""
        return _PHRASES[self]


_PHRASES = {
    LossCause.SUMMARISED: "summarised away",
    LossCause.TRIMMED: "trimmed",
    LossCause.RESTARTED: "dropped with the whole history",
    LossCause.CUT: "cut from a tool result",
    LossCause.CLEARED: "cleared by the server",
    LossCause.EDITED: "edited out",
    LossCause.UNPINNED: "dropped from the key facts",
    LossCause.RESUMMARISED: "dropped from the summary",
    LossCause.WITHHELD: "left out of the hand-off",
    LossCause.CONTRADICTED: "contradicted by the summary",
}
