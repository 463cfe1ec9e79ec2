"""The base class of all rules."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.tools.runs import ToolRun
from ctxdbg.config import Config
from ctxdbg.model import Block, BlockRef, Cost, Extent, Finding, Session, Severity, Turn, TurnRef
from ctxdbg.rules.grading import Waste, uses_agent
from ctxdbg.rules.grouping import Grouping
from ctxdbg.rules.targets import target_of_run, target_of_tool

T = TypeVar("T")
Hit = TypeVar("Hit")

_NO_EXTENT = Extent()


class Coverage(NamedTuple):
    """How much of a session a rule could check. The rest is listed as not run, never as passed.

    A scan that yields no `Coverage` has checked its whole session.
    """

    judged: bool
    """True if the rule checked some of the session."""
    reason: str = ""
    """Why it could not check the rest. Reports group rules by this text, so reuse the same words."""
    tolerable: bool = False
    """Report this only if the rule ran on no session."""
    broken: bool = False
    """A plug-in's rule raised an error, or the judge failed."""


def setting(default: T, meaning: str) -> T:
    """Declare a threshold that `[rules.ID]` in the configuration can change."""
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True)
class Rule(ABC, Generic[Hit]):
    """A rule is a frozen dataclass whose fields are its settings.

    `scan` looks at one session and yields hits. A hit is usually a `Finding`, or `Waste` for the engine to
    grade. The engine then groups the findings of any number of sessions, as `grouping` says. A rule that
    yields hits of its own type turns them into findings in `merge`, perhaps in another process.

    Its docstring is its manual: a summary line, why it matters and what it ignores, and last a
    paragraph that starts with "Example:".
    """

    id: ClassVar[str]
    group: ClassVar[str]
    severity: ClassVar[Severity]
    """The usual severity of its findings."""
    fix: ClassVar[str]
    revision: ClassVar[int] = 1
    """Raise this when you add a check, and pass it to `finding` for that check."""
    compares_turns: ClassVar[bool] = True
    """If true, a finding becomes a note where it is only a guess that two turns belong together."""
    grouping: ClassVar[Grouping | None] = None
    """How findings with the same cause are combined. With None, they are reported separately."""
    only_notes: ClassVar[bool] = False
    """It never gives more than a note, so it need not run for a report that lists no notes."""
    groups_across_files: ClassVar[bool] = False
    """`check` groups the findings of most rules one recording at a time, and these over all recordings."""

    @classmethod
    def runs_unasked(cls, config: Config) -> bool:
        """Where this is false, the rule is not even listed as not run, unless it is selected."""
        return True

    @abstractmethod
    def scan(self, analysis: Analysis, session: Session) -> Iterator[Hit | Waste | Coverage]: ...

    def merge(self, hits: Sequence[Hit]) -> Iterator[Finding]:
        findings = cast(Sequence[Finding], hits)
        return self.grouping.apply(findings) if self.grouping else iter(findings)

    def explains(self, analysis: Analysis, run: ToolRun) -> bool:
        """Say whether this rule reports a tool result. Only a rule that supersedes another is asked."""
        return False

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
        run: ToolRun | None = None,
        agent_fix: str = "",
        extent: Extent = _NO_EXTENT,
    ) -> Finding:
        """Build a finding.

        `run` is the tool call that it is about. `agent_fix` replaces `fix` in a coding agent's log, whose
        reader cannot change the code. An empty `fix` means the rule's usual one.
        """
        if run:
            tool, block = run.tool, block or run.result.block
        if agent_fix and isinstance(turn, Turn) and uses_agent(turn):
            fix = agent_fix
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
            BlockRef.of(block) if block else None,
            arguments,
            times,
            cost,
            tuple(sentences),
            revision,
            target_of_run(run) if run else target_of_tool(tool) if tool else None,
            extent,
        )


def diff_command(turn: Turn) -> tuple[str, ...]:
    """Return the command that shows what changed on a turn."""
    turns = (turn.previous, turn) if turn.previous else (turn,)
    return ("diff", *(f"turn{shown.number}" for shown in turns))


def show_command(turn: Turn | TurnRef, partition: str = "") -> tuple[str, ...]:
    """Return the command that shows a turn's request, or one partition of it."""
    return ("show", f"turn{turn.number}", *(("--partition", partition) if partition else ()))
