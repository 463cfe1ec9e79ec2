"""What the rules about agents share: how they name agents and versions."""

import re
from collections.abc import Iterable

from ctxdbg.agents.shared_state import Version
from ctxdbg.model import Thread
from ctxdbg.text.display import excerpt, quote

_RANDOM_ID = re.compile(r"(?<![^\W_])[0-9a-f]{6,64}(?:-[0-9a-f]{4,12}){0,4}(?![^\W_])|\d{4,}")
_MOST_NAMED = 3


def name(agent: Thread) -> str:
    return excerpt(agent.name, 40)


def names(agents: Iterable[Thread]) -> str:
    listed = list(dict.fromkeys(map(name, agents)))
    shown = (
        listed
        if len(listed) <= _MOST_NAMED + 1
        else [*listed[:_MOST_NAMED], f"{len(listed) - _MOST_NAMED:,} more"]
    )
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def lasting(text: str) -> str:
    """Take out the ids that differ from one recording to the next, for a finding's subject."""
    return _RANDOM_ID.sub("*", text)


def version_name(version: Version, otherwise: str) -> str:
    """A version that is not a number is the trace's own text."""
    if not version.number:
        return otherwise
    return f"version {version.number if version.number.isdecimal() else quote(version.number, 20)}"
