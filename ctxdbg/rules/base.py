"""What a rule is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast

from ctxdbg.analysis import Analysis
from ctxdbg.config import Config
from ctxdbg.model import Block, Cost, Finding, Session, Severity, Turn, TurnRef

T = TypeVar("T")
Hit = TypeVar("Hit")


class Coverage(NamedTuple):
    """How much of a session a rule could judge. What it could not is listed as not run, never as passed.

    A scan that yields none has judged its whole session.
    """

    judged: bool
    """It judged something."""
    lack: str = ""
    """What it lacked for the rest. The same words for the same lack, so that reports can group by it."""
    tolerable: bool = False
    """The lack is worth a word only if no other session could be judged either."""
    broken: bool = False
    """A plug-in's rule raised an error, or the judge failed."""


def setting(default: T, meaning: str) -> T:
    """Declare a threshold that `[rules.ID]` in the configuration can change."""
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True)
class Rule(ABC, Generic[Hit]):
    """A rule is a frozen dataclass whose fields are its settings.

    `scan` looks at one session and yields hits, which are small, plain data: a `Finding`, or a type of
    the rule's own. `merge` makes findings of the hits of any number of sessions, perhaps in another process.

    Its docstring is its manual: a summary line, what it means and when it holds back, and last a
    paragraph that starts with "Example:".
    """

    id: ClassVar[str]
    group: ClassVar[str]
    severity: ClassVar[Severity]
    """The usual severity of its findings."""
    fix: ClassVar[str]
    revision: ClassVar[int] = 1
    """Raised when the rule comes to fail what it passed. `Finding.revision` marks those cases."""
    compares_turns: ClassVar[bool] = True
    """Its findings rest on turns being joined rightly, so after a doubtful join they are only notes."""
    needs_all_files: ClassVar[bool] = False
    """`check` merges the hits of most rules one recording at a time, and these over all of them."""

    @classmethod
    def runs_unasked(cls, config: Config) -> bool:
        """Where this is false, the rule is not even listed as not run, unless it is selected."""
        return True

    @abstractmethod
    def scan(self, analysis: Analysis, session: Session) -> Iterator[Hit | Coverage]: ...

    def merge(self, hits: Sequence[Hit]) -> Iterator[Finding]:
        """By default a hit is a finding."""
        return iter(cast(Sequence[Finding], hits))

    def finding(
        self,
        turn: Turn | TurnRef,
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
        cost: Cost | None = None,
        sentences: Iterable[str] = (),
        revision: int = 1,
    ) -> Finding:
        arguments = tuple(map(str, command)) or ("inspect", "--turn", str(turn.number))
        return Finding(
            self.id,
            severity or self.severity,
            turn.ref if isinstance(turn, Turn) else turn,
            message,
            fix or self.fix,
            subject or tool,
            tool,
            tokens,
            tuple(evidence),
            block,
            arguments,
            times,
            cost,
            tuple(sentences),
            revision,
        )


def diff_command(turn: Turn) -> tuple[str, ...]:
    """The command that shows what changed on a turn."""
    turns = (turn.previous, turn) if turn.previous else (turn,)
    return ("diff", *(f"turn{one.number}" for one in turns))
