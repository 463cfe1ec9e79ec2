"""Names agents and versions in the messages of findings."""

from collections.abc import Iterable

from ctxdbg.analysis.agents.shared_state import Version
from ctxdbg.model import Thread
from ctxdbg.support.text.display import enumerated, excerpt, quote

_MOST_NAMED = 3


def name(agent: Thread) -> str:
    return excerpt(agent.name, 40)


def names(agents: Iterable[Thread]) -> str:
    return enumerated(map(name, agents), _MOST_NAMED)


def version_name(version: Version, otherwise: str) -> str:
    """Quote a version that is not a number, because it is untrusted text from the trace."""
    if not version.number:
        return otherwise
    return f"version {version.number if version.number.isdecimal() else quote(version.number, 20)}"
