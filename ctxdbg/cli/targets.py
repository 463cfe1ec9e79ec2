"""Tells turns from traces among a command's arguments."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ctxdbg.errors import UsageError
from ctxdbg.threads.selection import is_turn


class Target(NamedTuple):
    path: str | None
    turn: str


def split_targets(words: Sequence[str]) -> tuple[list[str], list[Target]]:
    """Return the traces, and the turns: `turn12`, `12`, `last` or `FILE@12`."""
    paths, targets = [], []
    for word in words:
        path, at, turn = word.rpartition("@")
        if is_turn(word):
            targets.append(Target(None, word))
        elif at and path and is_turn(turn) and not os.path.exists(word):  # noqa: PTH110 - never raises
            targets.append(Target(path, turn))
        else:
            paths.append(word)
    return paths, targets


def traces_and_turn(words: Sequence[str], flag: str | None) -> tuple[list[str], str | None]:
    """For a command that takes one turn at most, as an argument or with `--turn`."""
    paths, targets = split_targets(words)
    if len(targets) + bool(flag) > 1:
        raise UsageError("this command takes one turn", "To compare two, use ctxdbg diff.")
    return paths + [t.path for t in targets if t.path], targets[0].turn if targets else flag
