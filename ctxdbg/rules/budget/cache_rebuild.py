from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.cache import lifetime
from ctxdbg.analysis.cost.cache_terms import HOUR
from ctxdbg.analysis.cost.marks import unmarked_prefix
from ctxdbg.analysis.cost.prefix import BreakCause
from ctxdbg.analysis.cost.rebuilds import Rebuild, rebuild_cost, rebuild_dollars, rebuild_share, rebuilds
from ctxdbg.model import Extent, Finding, Session, Severity
from ctxdbg.rules.base import Coverage, Rule, setting
from ctxdbg.rules.common import NO_KNOWN_FIX
from ctxdbg.rules.grading import REAL_MONEY, has_configured_thresholds, uses_agent
from ctxdbg.rules.grouping import Grouping, grouped, largest_first
from ctxdbg.support.text.display import amount, listed, plural, quote

_MINUTE = 60
_MOST_TURNS = 4
_CAUSES = {
    BreakCause.UNEXPLAINED: "with no cause in the log",
    BreakCause.EXPIRED: "after an idle gap",
    BreakCause.MODEL: "after a change of model",
    BreakCause.TRIMMED: "after old content was cleared",
    BreakCause.UNMARKED: "because no cache breakpoint was set",
}
_OTHER_CAUSE = "after earlier content changed"


@dataclass(frozen=True)
class CacheRebuild(Rule[Finding]):
    """The provider's usage shows that a cached prefix was paid for anew.

    A prefix that is read from the cache costs about a tenth of one that is written to it, so a few
    rebuilds of a long context can cost as much as all other turns. The finding tells an idle gap past
    the cache's lifetime from the rest. It needs only usage, so it runs on agents' logs. A compaction is
    no rebuild, and a recorded request that changed is left to `cache-break`. The share is of the
    session's input cost, or of its main thread's where that is higher. In a coding agent's log it is a
    note, unless an idle gap or a change of model explains it and it cost at least $0.50.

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
        elif found := [r for r in rebuilds(analysis, session) if not _is_a_cache_break(analysis, r)]:
            yield self._report(analysis, session, found)

    def _report(self, analysis: Analysis, session: Session, found: list[Rebuild]) -> Finding:
        causes = sorted(grouped(found, _cause), key=lambda same: -_tokens(same))
        top, tokens = max(causes[0], key=lambda rebuild: rebuild.tokens), _tokens(found)
        share, whole = self._share(analysis, session, found)
        times = "once" if len(found) == 1 else plural(len(found), "time")
        part = f"~{share:.0%}" if share >= 0.01 else "under 1%"
        return self.finding(
            top.turn,
            f"the cache was rebuilt {times}, for {part} of {whole}",
            severity=Severity.WARNING if self._matters(analysis, session, found) else Severity.NOTE,
            subject="rebuilds",
            tokens=tokens,
            times=len(found),
            evidence=[_line(same, top) for same in causes],
            command=("inspect", "--cost"),
            fix=_fix(next((same[0] for same in causes if _is_explained(same[0])), top)),
            cost=rebuild_cost(analysis, found),
            extent=Extent(largest=tokens),
        )

    def _share(self, analysis: Analysis, session: Session, found: list[Rebuild]) -> tuple[float, str]:
        """Return the rebuilds' share of the input cost, and what it is a share of."""
        share = rebuild_share(analysis, found, session.turns_by_thread())
        in_main = [rebuild for rebuild in found if rebuild.turn.thread is session.main]
        if share < self.share <= (main_share := rebuild_share(analysis, in_main, session.main.turns)):
            return main_share, "the main thread's input cost"
        return share, "the input cost"

    def _matters(self, analysis: Analysis, session: Session, found: list[Rebuild]) -> bool:
        if uses_agent(found[0].turn) and not has_configured_thresholds(analysis.config, self.id):
            # A coding agent's user can act only on a cause that the log shows.
            found = list(filter(_is_explained, found))
            if rebuild_dollars(analysis, found) < REAL_MONEY:
                return False
        return self._share(analysis, session, found)[0] >= self.share


def _is_explained(rebuild: Rebuild) -> bool:
    return rebuild.cause in (BreakCause.EXPIRED, BreakCause.MODEL)


def _is_a_cache_break(analysis: Analysis, rebuild: Rebuild) -> bool:
    """Say whether the recorded request shows the cause, so that `cache-break` reports it."""
    as_sent = not rebuild.turn.call.request.rebuilt
    return as_sent and (rebuild.changed or unmarked_prefix(analysis, rebuild.turn) is not None)


def _tokens(found: list[Rebuild]) -> int:
    return sum(rebuild.tokens for rebuild in found)


def _cause(rebuild: Rebuild) -> str:
    if rebuild.slash_command:
        return f"after {quote(rebuild.slash_command)} switched the model"
    return _CAUSES.get(rebuild.cause, _OTHER_CAUSE)


def _line(found: list[Rebuild], top: Rebuild) -> str:
    """Say what one cause lost, and on which turns of the finding's thread."""
    cause = _cause(found[0])
    if found[0].cause is BreakCause.EXPIRED:
        gaps = sorted(rebuild.idle or 0 for rebuild in found)
        cause = f"after {' to '.join(dict.fromkeys(map(_duration, (gaps[0], gaps[-1]))))} idle"
    numbers = [str(rebuild.turn.number) for rebuild in found if rebuild.turn.thread is top.turn.thread]
    noun = "turns" if len(numbers) > 1 else "turn"
    where = f"{noun} {listed(numbers, _MOST_TURNS)}" if numbers else "other threads"
    return f"{amount(_tokens(found), False)} tokens {cause}: {where}"


def _duration(seconds: float) -> str:
    return f"{seconds / HOUR:.0f} h" if seconds >= 2 * HOUR else f"{seconds / _MINUTE:.0f} min"


def _fix(rebuild: Rebuild) -> str:
    agent = uses_agent(rebuild.turn)
    if rebuild.cause is BreakCause.EXPIRED:
        lasts = f"The cache lasts {_duration(lifetime(rebuild.turn.previous or rebuild.turn) or 0)}."
        if agent:
            return f"{lasts} Compact before a longer pause, or start a new session after it."
        return f"{lasts} Ask for a longer lifetime, or shorten the history after a pause."
    if rebuild.slash_command not in ("", "/model"):
        return f"Each model has its own cache. Remove the `model` line from {quote(rebuild.slash_command)}."
    if rebuild.cause is BreakCause.MODEL:
        return "Each model has its own cache. Switch at the start of a task, or after compacting."
    return NO_KNOWN_FIX if agent else ""
