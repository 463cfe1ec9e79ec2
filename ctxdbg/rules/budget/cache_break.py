from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.cache import Break, cache_use, request_break
from ctxdbg.analysis.cost.marks import MarkFault, Unmarked, unmarked_prefix
from ctxdbg.analysis.cost.prefix import BreakCause, PrefixDivergence, surviving_share
from ctxdbg.model import Api, Event, Extent, Finding, Identity, Session, Severity, Turn, replace
from ctxdbg.rules.base import Coverage, Rule, diff_command, setting
from ctxdbg.rules.common import REBUILT, coverage, earliest
from ctxdbg.rules.grading import Control, Waste, control_over, missing_cache
from ctxdbg.rules.grouping import Grouping, largest_first, total_tokens, where_else
from ctxdbg.support.text.display import amount, quote

_SAME_PROMPT = 0.5
_NEWEST_MESSAGES = 2
_AGENT_FIX = "Look for a hook, a setting or an MCP server that changes this text."
_NEEDLESS = {
    BreakCause.SYSTEM: (
        "the system prompt changes",
        "Keep the system prompt the same for every turn and user, and put what varies in the newest message.",
    ),
    BreakCause.TOOL_ORDER: ("the tools change order", "Send the tools in one fixed order, such as by name."),
    BreakCause.TOOLS: (
        "a tool's definition changes",
        "Keep tool definitions exactly the same, including the order of their keys.",
    ),
    BreakCause.HISTORY: (
        "an earlier message changes",
        "Only append to the history, and send old messages exactly as they were first sent.",
    ),
    BreakCause.RESHAPED: (
        "an earlier message changes format",
        "Send a message in the same format (a string or a list of blocks) every time, even after a resume.",
    ),
    BreakCause.EVIDENCE: (
        "new retrieved text comes before the history",
        "Put retrieved text after the history, next to the newest question.",
    ),
}
_UNMARKED = {
    MarkFault.NONE: "the request has no cache marker",
    MarkFault.TOO_LATE: "every cache marker comes after text that changes",
    MarkFault.TOO_EARLY: "the last cache marker comes too early",
}


def _total_loss(shown: Finding, findings: Sequence[Finding]) -> list[str]:
    lost = amount(total_tokens(shown, findings), False)
    return [f"{line}, and {lost} tokens miss the cache in all" for line in where_else(shown, findings)]


@dataclass(frozen=True)
class CacheBreak(Rule[Finding]):
    """The start of a request could have been cached, but was paid for in full.

    A cache matches only up to the first difference. A timestamp in the system prompt, reordered tools or an
    edited message makes everything after it miss. Claude also needs a cache marker (`cache_control`, or
    `cachePoint` on Bedrock) before the first part that changes.

    The rule ignores changes that have a purpose, such as compacting or switching models. `inspect --cost`
    lists those too.

    Example: the system prompt starts with `Current time: 10:04:17`, so no turn ever hits the cache.
    """

    id = "cache-break"
    group = "budget"
    severity = Severity.WARNING
    fix = "Put what never changes first, and what varies last."
    revision = 3
    grouping = Grouping(largest_first, summary=_total_loss)

    least_tokens: int = setting(200, "a cause with fewer uncached tokens per session is ignored")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Waste | Coverage]:
        turns = session.turns_by_thread()
        as_sent = [turn for turn in turns if not turn.call.request.rebuilt]
        yield coverage(REBUILT, len(as_sent), len(turns) - len(as_sent))
        by_cause: defaultdict[BreakCause, dict[Turn, Break]] = defaultdict(dict)
        for turn in as_sent:
            if (broken := request_break(analysis, turn)) and _is_needless(turn, broken):
                by_cause[broken.cause][turn] = broken
        for cause, breaks in by_cause.items():
            if sum(broken.lost for broken in breaks.values()) >= self.least_tokens:
                yield self._report(analysis, cause, breaks)
        unmarked = {turn: miss for turn in as_sent if (miss := unmarked_prefix(analysis, turn))}
        if unmarked:
            yield self._unmarked(analysis, unmarked)

    def merge(self, hits: Sequence[Finding]) -> Iterator[Finding]:
        for finding in super().merge(hits):
            # A prefix that is sent only twice barely earns back the higher price of writing it. A session
            # of one call cannot know whether more such sessions follow, so that is decided here.
            once = finding.subject == BreakCause.UNMARKED and finding.times == 1
            yield replace(finding, severity=Severity.NOTE) if once else finding

    def _unmarked(self, analysis: Analysis, misses: dict[Turn, Unmarked]) -> Waste:
        turn, lost = earliest(misses), {other: miss.lost for other, miss in misses.items()}
        marker = "cachePoint" if turn.call.request.api is Api.BEDROCK else "cache_control"
        # Calls without ids or times may be unrelated runs, too far apart for any cache.
        in_doubt = turn.session.identity is Identity.INFERRED and turn.call.timestamp is None
        finding = self.finding(
            turn,
            f"a stable prefix of {amount(lost[turn], False)} tokens is paid in full again:"
            f" {_UNMARKED[misses[turn].fault]}",
            severity=Severity.NOTE if in_doubt or (turn.previous and len(lost) == 1) else None,
            subject=BreakCause.UNMARKED,
            times=len(lost),
            command=("inspect", "--cost"),
            fix=f"Set {marker} on the last block that stays the same, and check that it reaches the request.",
            agent_fix="Look for a setting or a gateway that switches prompt caching off.",
            extent=Extent(len(lost), lost[turn]),
            revision=3,
        )
        return Waste(finding, missing_cache(analysis, lost, control_over(turn, Control.STEERED)))

    def _report(self, analysis: Analysis, cause: BreakCause, breaks: dict[Turn, Break]) -> Waste:
        turn = earliest(breaks)
        broken, (what, fix) = breaks[turn], _NEEDLESS[cause]
        place, lost = broken.divergence, {other: its_break.lost for other, its_break in breaks.items()}
        stake = missing_cache(analysis, lost, control_over(turn, Control.STEERED))
        between = "" if turn.previous else " between sessions"
        evidence = _difference(analysis, turn, place, cause) if place else []
        finding = self.finding(
            turn,
            f"{what}{between}, so {amount(broken.lost, False)} tokens miss the cache",
            severity=Severity.NOTE if cause is BreakCause.EVIDENCE else Severity.WARNING,
            subject=cause,
            times=len(breaks),
            evidence=evidence,
            block=place.new.block if place and place.new else None,
            command=diff_command(turn) if turn.previous else ("inspect", "--cost"),
            fix=fix,
            agent_fix=_AGENT_FIX,
            extent=Extent(len(breaks), broken.lost),
        )
        return Waste(finding, stake)


def _is_needless(turn: Turn, broken: Break) -> bool:
    place, source = broken.divergence, broken.source
    if broken.cause not in _NEEDLESS or place is None or Event.BRANCHED in turn.events:
        return False
    if source.call.labels.agent != turn.call.labels.agent or (
        source.session is turn.session and source.thread is not turn.thread
    ):
        return False  # Two agents have their own prompts for a reason.
    if broken.cause is BreakCause.RESHAPED:
        return True
    if broken.cause is BreakCause.TOOLS:
        same = {tool.name for tool in source.snapshot.tools} == {tool.name for tool in turn.snapshot.tools}
        return same and not (place.new and place.new.block.server_side)
    same_text = place.old and place.new and place.old.text == place.new.text
    if same_text and turn.session.identity is Identity.INFERRED:
        return False  # This is more likely a second run of the same script, with new call ids
    if broken.cause is BreakCause.TOOL_ORDER or not turn.previous:
        return broken.cause is not BreakCause.HISTORY
    # What is sent with the newest question is meant to change.
    if place.message > 0 and place.message >= len(source.snapshot.history) - _NEWEST_MESSAGES:
        return broken.cause is BreakCause.SYSTEM and place.message == 1 and _is_edit(place)
    return broken.cause is not BreakCause.SYSTEM or _is_edit(place)


def _is_edit(place: PrefixDivergence) -> bool:
    """Say whether a prompt was only edited. A completely different prompt is a hand-off."""
    if not (place.old and place.new) or place.old.partition is not place.new.partition:
        return False
    return surviving_share(place.old.text, place.new.text) >= _SAME_PROMPT


def _difference(analysis: Analysis, turn: Turn, place: PrefixDivergence, cause: BreakCause) -> list[str]:
    if cause is BreakCause.RESHAPED:
        use = cache_use(analysis, turn)
        return [
            f"messages[{place.message}] changed from blocks to a string",
            f"the provider's cache had {use.cached:,} of {amount(use.cacheable, False)} cacheable tokens",
        ]
    if cause is BreakCause.TOOL_ORDER and place.old and place.new:
        return [f"{place.new.block.name} is now where {place.old.block.name} was"]
    old, new = place.excerpts()
    if old == new:
        return [f"only an id, a role or the spacing differs, at {quote(new)}"]
    return [f"was: {quote(old)}", f"now: {quote(new)}"]
