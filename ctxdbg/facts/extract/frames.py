"""A frame is one wording in which people state a requirement.

A frame's groups: `cue` and `about` are optional and come first; `what` is the requirement itself.
Values in the clause have been blanked with NUL characters.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from ctxdbg.facts.statement import Force


class Sense(Enum):
    DO = auto()
    DO_NOT = auto()
    ORDER = auto()
    """A bare "add a test", which binds only in a sentence that says when: "whenever you fix a bug"."""
    LISTED = auto()
    """A bare "long battery life", which is a wish only in a list of wishes."""
    LIFTS = auto()
    """It takes a requirement back: "the screen doesn't matter"."""
    ALLOWS = auto()
    """It takes a prohibition back, if there was one: "you can push to main"."""


class Frame(NamedTuple):
    pattern: re.Pattern[str]
    force: Force
    sense: Sense
    lists: bool
    """`what` may be several requirements."""


def frames(force: Force, sense: Sense, *patterns: str, lists: bool = False) -> list[Frame]:
    # Under re.ASCII, every Chinese character would pass for punctuation.
    flags = re.IGNORECASE | (re.ASCII if "".join(patterns).isascii() else re.NOFLAG)
    return [Frame(re.compile(pattern, flags), force, sense, lists) for pattern in patterns]


WHAT = r"(?P<what>.+)"
