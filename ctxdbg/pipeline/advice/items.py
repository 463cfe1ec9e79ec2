"""One piece of advice."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.model import Cost
from ctxdbg.pipeline.advice.project import ObservedSession, Occurrence


class AdviceKind(StrEnum):
    REQUEST = "request"
    FAILURE = "failure"
    WASTE = "waste"


class Destination(StrEnum):
    """Where a fix is to be pasted."""

    INSTRUCTIONS = "instructions"
    """`CLAUDE.md`, `AGENTS.md` or the system prompt, depending on who ran the sessions."""
    CLAUDE_SETTINGS = ".claude/settings.json"
    CLAUDE_PROMPT = "Claude Code"
    CODEX_SETTINGS = "~/.codex/config.toml"
    SHELL = "shell profile"
    NOWHERE = ""
    """The fix is a step for the reader to take."""


class Fix(NamedTuple):
    text: str
    """It holds our words, the user's, and commands that worked in two sessions. Never a tool's output."""
    destination: Destination = Destination.INSTRUCTIONS
    is_stated_in: Callable[[str], bool] | None = None
    """Says whether a line of an instruction file says the same in other words."""


class Advice(Struct, frozen=True):
    kind: AdviceKind
    title: str
    """Our words, with a slot `{}` for each of the `subjects`."""
    subjects: tuple[str, ...]
    """Trace text."""
    occurrences: list[Occurrence]
    """The best example comes first."""
    fix: Fix
    weight: float
    """How much is gained by ending it, roughly in sessions that it disturbed."""
    tokens: int = 0
    cost: Cost | None = None
    sort: object = None
    """Items of one sort, such as large files, have much the same fix."""
    had_chance: Callable[[ObservedSession], bool] = lambda _: True
    """Says whether it could have happened in a session."""
    clean_sessions: int = 0
    """If it is solved, the sessions since it was last seen."""
