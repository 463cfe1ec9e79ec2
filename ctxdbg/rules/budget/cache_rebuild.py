from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.cache import lifetime
from ctxdbg.analysis.cost.cache_terms import HOUR
from ctxdbg.analysis.cost.prefix import BreakCause
from ctxdbg.analysis.cost.rebuilds import Rebuild, rebuild_cost, rebuild_share, rebuilds
from ctxdbg.model import Extent, Finding, Session, Severity
from ctxdbg.rules.base import Coverage, Rule, setting
from ctxdbg.rules.grading import has_configured_thresholds, uses_agent
from ctxdbg.rules.grouping import (
    Grouping,
    grouped,
    largest_first,
)
from ctxdbg.support.text.display import amount, listed, plural

_MINUTE = 60
_LEAST_IN_AN_AGENT = 20_000
"""Fewer tokens are a few cents, and a coding agent's user has no code to mend."""
_MOST_TURNS = 4
_CAUSES = {
    BreakCause.UNEXPLAINED: "with no cause in the log",
    BreakCause.MODEL: "after a change of model",
    BreakCause.TRIMMED: "after old content was cleared",
    BreakCause.UNMARKED: "for want of a cache mark",
}
_OTHER_CAUSE = "after earlier content changed"


@dataclass(frozen=True)
class CacheRebuild(Rule[Finding]):
    """The provider's usage shows that a cached prefix was paid for anew.

    A prefix that is read from the cache costs about a tenth of one that is written to it, so a few
    rebuilds of a long context can cost as much as all other turns. The finding tells an idle gap past
    the cache's lifetime from the rest. It needs only usage, so it runs on agents' logs. A compaction is
    no rebuild, and a recorded request that changed is left to `cache-break`. The share is of the
    session's input cost, or of its main thread's where that is higher.

    Example: after a lunch break, turn 30 writes 100,000 tokens to the cache that turn 29 had read from it.
    """

    id = "cache-rebuild"
    group = "budget"
    severity = Severity.WARNING
    fix = "Keep a session on one provider, region and cache key, and ask for a longer cache lifetime."
    grouping = Grouping(largest_first)

    share: float = setting(0.2, "rebuilds that take this share of the input cost are a warning")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        if all(turn.call.reply.usage.cache_read is None for turn in session.turns_by_thread()):
            yield Coverage(False, "no cache usage recorded", tolerable=True)
        elif found := [
            r for r in rebuilds(analysis, session) if r.turn.call.request.rebuilt or not r.changed
        ]:
            yield self._report(analysis, session, found)

    def _report(self, analysis: Analysis, session: Session, found: list[Rebuild]) -> Finding:
        share, whole = rebuild_share(analysis, found, session.turns_by_thread()), "the input cost"
        in_main = rebuild_share(
            analysis, [r for r in found if r.turn.thread is session.main], session.main.turns
        )
        if share < self.share <= in_main:
            share, whole = in_main, "the main thread's input cost"
        causes = sorted(grouped(found, _cause), key=lambda own: -_tokens(own))
        top, tokens = max(causes[0], key=lambda rebuild: rebuild.tokens), _tokens(found)
        times = "once" if len(found) == 1 else plural(len(found), "time")
        slight = (
            uses_agent(top.turn)
            and tokens < _LEAST_IN_AN_AGENT
            and not has_configured_thresholds(analysis.config, self.id)
        )
        part = f"~{share:.0%}" if share >= 0.01 else "under 1%"
        return self.finding(
            top.turn,
            f"the cache was rebuilt {times}, for {part} of {whole}",
            severity=Severity.WARNING if share >= self.share and not slight else Severity.NOTE,
            subject="rebuilds",
            tokens=tokens,
            times=len(found),
            evidence=[_line(own, top) for own in causes],
            command=("inspect", "--cost"),
            fix=_fix(top),
            cost=rebuild_cost(analysis, found),
            extent=Extent(largest=tokens),
        )


def _tokens(found: list[Rebuild]) -> int:
    return sum(rebuild.tokens for rebuild in found)


def _cause(rebuild: Rebuild) -> str:
    if rebuild.cause is BreakCause.EXPIRED:
        return "after an idle gap"
    return _CAUSES.get(rebuild.cause, _OTHER_CAUSE)


def _line(found: list[Rebuild], top: Rebuild) -> str:
    """Say what one cause lost, and on which turns of the finding's thread."""
    cause = _cause(found[0])
    if found[0].cause is BreakCause.EXPIRED:
        gaps = sorted(rebuild.idle or 0 for rebuild in found)
        cause = f"after {' to '.join(dict.fromkeys(map(_duration, (gaps[0], gaps[-1]))))} idle"
    numbers = [str(rebuild.turn.number) for rebuild in found if rebuild.turn.thread is top.turn.thread]
    where = f"turn{'s' * (len(numbers) > 1)} {listed(numbers, _MOST_TURNS)}" if numbers else "other threads"
    return f"{amount(_tokens(found), False)} tokens {cause}: {where}"


def _duration(seconds: float) -> str:
    return f"{seconds / HOUR:.0f} h" if seconds >= 2 * HOUR else f"{seconds / _MINUTE:.0f} min"


def _fix(rebuild: Rebuild) -> str:
    agent = uses_agent(rebuild.turn)
    if rebuild.cause is BreakCause.EXPIRED:
        lasts = f"The cache lasts {_duration(lifetime(rebuild.turn.previous or rebuild.turn) or 0)}."
        if agent:
            return f"{lasts} Compact before a longer pause, or start afresh after it."
        return f"{lasts} Ask for a longer lifetime, or shorten the history after a pause."
    if not agent:
        return ""
    if rebuild.cause is BreakCause.MODEL:
        return "Each model has its own cache. Switch at the start of a task, or after compacting."
    return "Avoid changing mode, tools or MCP servers in mid-task, and start afresh between tasks."
