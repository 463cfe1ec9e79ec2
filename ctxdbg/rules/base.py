"""What a rule is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from ctxdbg.analysis import Analysis
from ctxdbg.model import Block, Finding, Severity, Turn

T = TypeVar("T")


@dataclass(frozen=True)
class NotRun:
    """A rule lacks its evidence. It is then listed as not run, never as passed."""

    reason: str
    """Short, and the same words for the same lack, so that reports can group rules by it."""
    partly: bool = False
    """It ran on some of the trace."""


def setting(default: T, meaning: str) -> T:
    """Declare a threshold that `[rules.ID]` in the configuration can change."""
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True)
class Rule(ABC):
    """A rule is a frozen dataclass whose fields are its settings.

    Its docstring is its manual: a summary line, what it means and when it holds back, and last a
    paragraph that starts with "Example:".
    """

    id: ClassVar[str]
    severity: ClassVar[Severity]
    """The usual severity of its findings."""
    fix: ClassVar[str]
    compares_turns: ClassVar[bool] = True
    """Its findings rest on turns being joined rightly, so after a doubtful join they are only notes."""
    needs_all_files: ClassVar[bool] = False
    """`check` runs most rules on one recording at a time, and these on all of them together."""

    @classmethod
    def group(cls) -> str:
        return cls.__module__.split(".")[-2]

    @abstractmethod
    def check(self, analysis: Analysis) -> Iterator[Finding | NotRun]: ...

    def finding(
        self,
        turn: Turn,
        message: str,
        *,
        severity: Severity | None = None,
        subject: str = "",
        tool: str = "",
        tokens: int = 0,
        times: int = 1,
        evidence: Iterable[str] = (),
        block: Block | None = None,
        command: Iterable[Any] = (),
        fix: str = "",
    ) -> Finding:
        arguments = tuple(map(str, command)) or ("inspect", "--turn", str(turn.number))
        return Finding(
            self.id,
            severity or self.severity,
            turn,
            message,
            fix or self.fix,
            subject or tool,
            tool,
            tokens,
            tuple(evidence),
            block,
            arguments,
            times,
        )


def diff_command(turn: Turn) -> tuple[str, ...]:
    """The command that shows what changed on a turn."""
    turns = (turn.previous, turn) if turn.previous else (turn,)
    return ("diff", *(f"turn{one.number}" for one in turns))
