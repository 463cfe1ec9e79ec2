from typing import NamedTuple

from ctxdbg.model import Block, Severity, Turn

NEW_CHECK = 3
"""The rule's revision for the checks that came after 0.2.0."""


class HistoryFault(NamedTuple):
    """The result of one check. Its fields are the arguments of `Rule.finding`."""

    turn: Turn
    subject: str
    message: str
    fix: str
    severity: Severity = Severity.ERROR
    evidence: tuple[str, ...] = ()
    block: Block | None = None
    tokens: int = 0
    times: int = 1
    revision: int = 1
