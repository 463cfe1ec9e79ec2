from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.layout import layout
from ctxdbg.config import Config
from ctxdbg.config.schema import PatternSettings, matches_file
from ctxdbg.model import Finding, Missing, Part, Partition, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Coverage, Rule, show_command
from ctxdbg.rules.grouping import Grouping

_HIDDEN_BY = {Partition.SYSTEM: Missing.INSTRUCTIONS, Partition.TOOLS: Missing.TOOLS}


@dataclass(frozen=True)
class OwnPattern(Rule[Finding]):
    """A pattern that you configured is missing where it is required, or appears where it is forbidden.

    Each `[[patterns]]` table names a regular expression and a partition, and is checked on every turn. Side
    calls, such as those for a title, are exempt from `must` patterns. The finding never quotes the match,
    which may be a secret.

    Example: the system prompt must say "Never promise a refund", and from turn 9 on it does not.
    """

    id = "own-pattern"
    group = "memory"
    severity = Severity.ERROR
    fix = "Change what the application sends, or change the pattern in the configuration."
    revision = 0  # The user wrote the pattern, so a baseline must not forgive it as a new check.
    compares_turns = False
    grouping = Grouping()

    @classmethod
    def runs_unasked(cls, config: Config) -> bool:
        return bool(config.patterns)

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        if not analysis.config.patterns:
            yield Coverage(False, "nothing is configured")
        for wanted in analysis.config.patterns:
            for thread in session.threads:
                if fnmatch(thread.name, wanted.thread) and not (wanted.must and thread.side):
                    yield from self._breaches(analysis, thread, wanted)

    def _breaches(
        self, analysis: Analysis, thread: Thread, wanted: PatternSettings
    ) -> Iterator[Finding | Coverage]:
        turns = [turn for turn in thread.turns if matches_file(turn.call.path, wanted.files)]
        holding = _turns_holding(analysis, thread, wanted)
        unseen = {turn for turn in turns if turn not in holding and _is_hidden(wanted, turn)}
        if unseen:
            yield Coverage(len(unseen) < len(turns), "a pattern checks a partition that is not in the log")
        elif turns:
            yield Coverage(True)
        breaches = [t for t in turns if t not in unseen and (t in holding) == (wanted.never is not None)]
        if breaches:
            place = "the context" if wanted.partition == "any" else wanted.partition
            yield self.finding(
                breaches[0],
                f"{wanted.name}: {place}"
                f" {'lacks this required' if wanted.must else 'contains this forbidden'} pattern",
                severity=wanted.severity,
                subject=wanted.name,
                evidence=[f"on {len(breaches):,} of {len(turns):,} turns"],
                command=show_command(breaches[0], "" if wanted.partition == "any" else wanted.partition),
                fix=wanted.fix,
                revision=self.revision,
            )


def _turns_holding(analysis: Analysis, thread: Thread, wanted: PatternSettings) -> set[Turn]:
    pattern = wanted.must or wanted.never
    assert pattern
    if wanted.partition == Partition.CURRENT_INPUT:  # the one partition that depends on the turn
        return {
            turn
            for turn in thread.turns
            for entry in layout(analysis, turn)
            if entry.partition is Partition.CURRENT_INPUT and pattern.search(entry.part.text)
        }

    def holds(part: Part, _: Turn) -> int:
        return part.partition in wanted.partitions and bool(pattern.search(part.text))

    return {turn for turn, matches in analysis.sum_over_parts(thread, holds).items() if turn and matches}


def _is_hidden(wanted: PatternSettings, turn: Turn) -> bool:
    missing = turn.call.request.missing
    return any(missing & _HIDDEN_BY.get(partition, Missing.HISTORY) for partition in wanted.partitions)
