"""Runs groups of rules side by side, in forked processes that inherit the analysis."""

import os
import pickle
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any

from ctxdbg.analysis import Analysis
from ctxdbg.model import Finding, Turn
from ctxdbg.rules.base import NotRun, Rule

Results = dict[str, list[Finding | NotRun]]

WORTH_FORKING_FROM_TURNS = 1_000
_COSTLY_GROUPS = ("memory", "tools")
"""The rules of a group share their analyses, so a group stays together."""


def check_all(analysis: Analysis, rules: Sequence[Rule], workers: int) -> Results:
    """Return what each rule yields. The result is the same with any number of workers."""
    turns = list(analysis.trace.turns())
    if workers < 2 or len(turns) < WORTH_FORKING_FROM_TURNS or sys.platform != "linux":
        return _check(analysis, rules)
    for turn in turns:  # before the fork, so that it is done once
        analysis.size(turn)
    away = _COSTLY_GROUPS[: workers - 1]
    with ExitStack() as children:
        pipes = [_start(analysis, [r for r in rules if r.group() == group], children) for group in away]
        results = _check(analysis, [rule for rule in rules if rule.group() not in away])
        for pipe in filter(None, pipes):
            with suppress(EOFError, pickle.UnpicklingError):
                results |= _Receiver(pipe, turns).load()
    # What a child did not deliver is done here, where its error, if it had one, reaches the user.
    return results | _check(analysis, [rule for rule in rules if rule.id not in results])


def _check(analysis: Analysis, rules: Sequence[Rule]) -> Results:
    return {rule.id: list(rule.check(analysis)) for rule in rules}


def _start(analysis: Analysis, rules: Sequence[Rule], children: ExitStack) -> IO[bytes] | None:
    try:
        reading, writing = os.pipe()
        child = os.fork()
    except OSError:
        return None
    if child == 0:
        try:
            os.close(reading)
            with os.fdopen(writing, "wb") as pipe:
                _Sender(pipe).dump(_check(analysis, rules))
        finally:
            os._exit(0)
    os.close(writing)
    children.callback(_end, child)
    return children.enter_context(os.fdopen(reading, "rb"))


def _end(child: int) -> None:
    with suppress(OSError):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


class _Sender(pickle.Pickler):
    """Both sides have the trace, so a turn travels as its place in it."""

    def persistent_id(self, value: Any) -> int | None:
        return value.order if isinstance(value, Turn) else None


class _Receiver(pickle.Unpickler):
    def __init__(self, pipe: IO[bytes], turns: list[Turn]) -> None:
        super().__init__(pipe)
        self._turns = {turn.order: turn for turn in turns}

    def persistent_load(self, order: int) -> Turn:
        return self._turns[order]
