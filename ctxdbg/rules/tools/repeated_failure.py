import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.tools.error_lines import error_line
from ctxdbg.analysis.tools.errors import is_rejected_call
from ctxdbg.analysis.tools.runs import ToolRun, arguments_of, result_tokens, tool_runs
from ctxdbg.model import Event, Finding, Session, Severity, replace
from ctxdbg.rules.base import Rule, setting
from ctxdbg.rules.grading import has_configured_thresholds, uses_agent
from ctxdbg.support.text.display import plural, quote
from ctxdbg.support.text.regex import lazy_regex

_WORD = lazy_regex(r"[A-Za-z0-9][\w.:-]*+", re.ASCII)
_LIKE_AN_ID = lazy_regex(r"\d|\A(?:req|call|trace|run|txn)_\w{6}|(?:[a-z]{1,2}[A-Z]){3}")
_COMPARED_LENGTH = 4_000
_SHORTEST_ECHO = 3
_AGENT_FIX = "Fix the error, or add a workaround to the agent's instructions."


@dataclass(frozen=True)
class RepeatedFailure(Rule[Finding]):
    """A tool keeps failing in the same way, and the model keeps trying.

    It is an error when a tool gives the same error three times with no success in between, even if ids,
    numbers or arguments differ. It is a warning when an identical call fails twice. Parallel calls count as
    one try. In a coding agent's log, a failure that the agent got past is a note.

    Example: `check_stock` answers "503 upstream timeout (request 8f2a)" on turns 8, 9 and 10.
    """

    id = "repeated-failure"
    group = "tools"
    severity = Severity.ERROR
    fix = "Stop after two tries, and make the error message tell the model what to do instead."
    revision = 2

    failures: int = setting(3, "report an error after this many failures with the same message")
    identical_failures: int = setting(2, "this many failures of an identical call are a warning")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding]:
        for thread in session.threads:
            by_error: defaultdict[tuple[str, str], list[Finding]] = defaultdict(list)
            for key, runs in _streaks(tool_runs(analysis, thread)):
                if finding := self._judge(analysis, runs, " ".join(key)):
                    by_error[key].append(finding)
            for group in by_error.values():
                worst = min(group, key=lambda finding: finding.severity.rank)
                yield replace(worst, times=sum(finding.times for finding in group))

    def _judge(self, analysis: Analysis, runs: list[ToolRun], subject: str) -> Finding | None:
        tries = list({run.batch: run for run in runs}.values())
        if len(tries) >= self.failures:
            severity, what, decisive = Severity.ERROR, "with the same error", tries[max(self.failures, 1) - 1]
        elif repeated := self._identical_repeat(analysis, runs):
            severity, what, decisive = Severity.WARNING, "on an identical call", repeated
        else:
            return None
        threshold = "failures" if severity is Severity.ERROR else "identical_failures"
        if uses_agent(decisive.turn) and not has_configured_thresholds(analysis.config, self.id, [threshold]):
            # A coding agent normally tries once more.
            stuck = severity is Severity.ERROR and not _got_past(analysis, runs[-1])
            severity = Severity.ERROR if stuck else Severity.NOTE
        first, last = runs[0].turn.number, runs[-1].turn.number
        when = f"turn {first}" if first == last else f"turns {first}–{last}"
        return self.finding(
            decisive.turn,
            f"{decisive.tool} failed {plural(len(runs), 'time')} {what} ({when})",
            severity=severity,
            subject=subject,
            run=decisive,
            tokens=result_tokens(analysis, runs),
            times=len(runs),
            evidence=[quote(_error_text(decisive), 140)],
            command=("show", f"turn{last}", "--partition", "tool_results"),
            agent_fix=_AGENT_FIX,
            revision=2 if is_rejected_call(decisive.error or "") and not decisive.result.block.failed else 1,
        )

    def _identical_repeat(self, analysis: Analysis, runs: list[ToolRun]) -> ToolRun | None:
        seen: defaultdict[int, set[int]] = defaultdict(set)
        for run in runs:
            if run.call:
                seen[call := analysis.fingerprints.block(run.call)].add(run.batch)
                if len(seen[call]) >= self.identical_failures:
                    return run
        return None


def _error_text(run: ToolRun) -> str:
    """A command's output may run for pages before the line that says what failed."""
    line = error_line(run)
    return (line.text if line else "") or run.error or ""


def _got_past(analysis: Analysis, failure: ToolRun) -> bool:
    """Say whether any later tool call worked: the agent then fixed the call, or found another way."""
    last_success = next(
        (run for run in reversed(tool_runs(analysis, failure.turn.thread)) if run.error is None), None
    )
    return last_success is not None and last_success.batch > failure.batch


def _streaks(runs: list[ToolRun]) -> Iterator[tuple[tuple[str, str], list[ToolRun]]]:
    """Yield each tool's runs of failures with the same error. A success of that tool ends a run."""
    open_streaks: defaultdict[str, defaultdict[str, list[ToolRun]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        if Event.REWOUND in run.turn.events:
            continue
        if run.error is not None:
            open_streaks[run.tool][_normalised_error(run)].append(run)
        elif run.tool in open_streaks:
            yield from (((run.tool, error), streak) for error, streak in open_streaks.pop(run.tool).items())
    for tool, streaks in open_streaks.items():
        yield from (((tool, error), streak) for error, streak in streaks.items())


def _normalised_error(run: ToolRun) -> str:
    """Reduce an error to what stays the same between tries: no ids, numbers or echoed arguments."""
    error = run.error or ""
    if len(error) > _COMPARED_LENGTH:
        error = error[: _COMPARED_LENGTH // 2] + error[-_COMPARED_LENGTH // 2 :]
    for value in arguments_of(run.call).values():
        if isinstance(value, str) and len(value) >= _SHORTEST_ECHO - (not value.isascii()):
            error = error.replace(value, "0")
    masked = _WORD.sub(lambda word: "0" if _LIKE_AN_ID.search(word[0]) else word[0].lower(), error)
    return " ".join(masked.split())
