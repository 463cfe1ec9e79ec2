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
    BreakCause.UNMARKED: "because no cache marker was set",
}
_OTHER_CAUSE = "after earlier content changed"


@dataclass(frozen=True)
class CacheRebuild(Rule[Finding]):
    """The provider's usage shows that text which was already cached was paid for again.

    Reading from the cache costs about a tenth of writing to it, so a few rebuilds of a long context can
    cost as much as all other turns. The finding says whether a pause or a change of model was the cause. In
    a coding agent's log it is a note, unless such a cause is known and cost at least $0.50.

    Example: after a lunch break, turn 30 writes 100,000 tokens to the cache that turn 29 had read from it.
    """

    id = "cache-rebuild"
    group = "budget"
    severity = Severity.WARNING
    fix = "Keep a session on one provider, region and cache key, and ask for a longer cache lifetime."
    grouping = Grouping(largest_first)

    share: float = setting(0.2, "warn when rebuilds take this share of the input cost")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        if all(turn.call.reply.usage.cache_read is None for turn in session.turns_by_thread()):
            yield Coverage(False, "no cache usage recorded", tolerable=True)
        elif misses := [r for r in rebuilds(analysis, session) if not _is_a_cache_break(analysis, r)]:
            yield self._report(analysis, session, misses)

    def _report(self, analysis: Analysis, session: Session, misses: list[Rebuild]) -> Finding:
        causes = sorted(grouped(misses, _cause), key=lambda same: -_tokens(same))
        top, tokens = max(causes[0], key=lambda rebuild: rebuild.tokens), _tokens(misses)
        share, whole = self._share(analysis, session, misses)
        times = "once" if len(misses) == 1 else plural(len(misses), "time")
        part = f"~{share:.0%}" if share >= 0.01 else "under 1%"
        return self.finding(
            top.turn,
            f"the cache was rebuilt {times}, which took {part} of {whole}",
            severity=Severity.WARNING if self._matters(analysis, session, misses) else Severity.NOTE,
            subject="rebuilds",
            tokens=tokens,
            times=len(misses),
            evidence=[_describe_cause(same, top) for same in causes],
            command=("inspect", "--cost"),
            fix=_fix(next((same[0] for same in causes if _is_explained(same[0])), top)),
            cost=rebuild_cost(analysis, misses),
            extent=Extent(largest=tokens),
        )

    def _share(self, analysis: Analysis, session: Session, misses: list[Rebuild]) -> tuple[float, str]:
        """Return the rebuilds' share of the input cost, and what it is a share of."""
        share = rebuild_share(analysis, misses, session.turns_by_thread())
        in_main = [rebuild for rebuild in misses if rebuild.turn.thread is session.main]
        if share < self.share <= (main_share := rebuild_share(analysis, in_main, session.main.turns)):
            return main_share, "the main thread's input cost"
        return share, "the input cost"

    def _matters(self, analysis: Analysis, session: Session, misses: list[Rebuild]) -> bool:
        if uses_agent(misses[0].turn) and not has_configured_thresholds(analysis.config, self.id):
            # A coding agent's user can act only on a cause that the log shows.
            misses = list(filter(_is_explained, misses))
            if rebuild_dollars(analysis, misses) < REAL_MONEY:
                return False
        return self._share(analysis, session, misses)[0] >= self.share


def _is_explained(rebuild: Rebuild) -> bool:
    return rebuild.cause in (BreakCause.EXPIRED, BreakCause.MODEL)


def _is_a_cache_break(analysis: Analysis, rebuild: Rebuild) -> bool:
    """Say whether the recorded request shows the cause, so that `cache-break` reports it."""
    as_sent = not rebuild.turn.call.request.rebuilt
    return as_sent and (rebuild.changed or unmarked_prefix(analysis, rebuild.turn) is not None)


def _tokens(misses: list[Rebuild]) -> int:
    return sum(rebuild.tokens for rebuild in misses)


def _cause(rebuild: Rebuild) -> str:
    if rebuild.slash_command:
        return f"after {quote(rebuild.slash_command)} switched the model"
    return _CAUSES.get(rebuild.cause, _OTHER_CAUSE)


def _describe_cause(misses: list[Rebuild], top: Rebuild) -> str:
    """Say what one cause lost, and on which turns of the finding's thread."""
    cause = _cause(misses[0])
    if misses[0].cause is BreakCause.EXPIRED:
        gaps = sorted(rebuild.idle or 0 for rebuild in misses)
        cause = f"after {' to '.join(dict.fromkeys(map(_duration, (gaps[0], gaps[-1]))))} idle"
    numbers = [str(rebuild.turn.number) for rebuild in misses if rebuild.turn.thread is top.turn.thread]
    noun = "turns" if len(numbers) > 1 else "turn"
    where = f"{noun} {listed(numbers, _MOST_TURNS)}" if numbers else "other threads"
    return f"{amount(_tokens(misses), False)} tokens {cause}: {where}"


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
