"""The errors that a user can cause, and the exit status of each."""

from collections.abc import Iterable
from enum import IntEnum


class ExitStatus(IntEnum):
    DONE = 0
    FAULTS = 1
    USAGE = 2
    INPUT = 3


class CtxdbgError(Exception):
    """An error that the user can fix. The message says what is wrong, and each hint is a line of advice."""

    status = ExitStatus.USAGE

    def __init__(self, message: str, *hints: str) -> None:
        super().__init__(message, *hints)
        self.message = message
        self.hints = hints
        self.hint = "\n".join(filter(None, hints))

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}" if self.hint else self.message


class UsageError(CtxdbgError):
    """Wrong arguments or configuration."""


class InputError(CtxdbgError):
    """A trace that cannot be read."""

    status = ExitStatus.INPUT


class NoCallsError(InputError):
    """The files could be read, but contain no model call."""


class WorkerError(InputError):
    """A worker process died, so only part of the trace was read."""


class RecordError(ValueError):
    """One record cannot be used. The reader skips it, reports it and continues."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a hint that names the nearest known word, or lists them all."""
    from difflib import get_close_matches

    choices = sorted(known)
    if nearest := get_close_matches(word, choices, n=1):
        return f"Did you mean {nearest[0]}?"
    return f"Choose from: {', '.join(choices)}." if choices else ""
