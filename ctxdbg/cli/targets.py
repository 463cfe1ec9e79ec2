"""Tells turns from traces among a command's arguments."""

import os
from collections.abc import Sequence
from typing import NamedTuple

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
