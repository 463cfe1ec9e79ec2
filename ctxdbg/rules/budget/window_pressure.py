from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.weights import place_of
from ctxdbg.analysis.lifetimes import lifetime_of
from ctxdbg.analysis.tools.runs import tool_runs
from ctxdbg.analysis.windows import before_self_compactions, is_overflow, will_compact
from ctxdbg.model import Extent, Finding, Partition, Session, Severity, Turn, Window
from ctxdbg.rules.base import Coverage, Rule, setting
from ctxdbg.rules.common import NO_WINDOW, SAFE_TRIMMING, coverage, earliest, filling, share_of
from ctxdbg.rules.grading import has_configured_thresholds, uses_agent
from ctxdbg.rules.grouping import Grouping, shown_tokens
from ctxdbg.support.text.display import amount, quote

_RESET = "Start a new context from a summary of the goal, the key facts and the open steps."
_LARGE_SHARE = 0.3
_SUMMARY_FIX = "Limit the summariser's input or summarise in chunks, and compact before the window is full."


@dataclass(frozen=True)
class WindowPressure(Rule[Finding]):
    """The input nearly fills the context window, or the provider refused it as too long.

    Answers get worse well before the limit. A note means that it is time to compact, and a warning that it
    is time to start a new context. It is an error if too little room is left for the reply. Shares refer to
    `effective_window` if you set one. For a coding agent that compacts by itself, it is a note.

    Example: turn 41 sends 118,000 tokens to a model with a window of 128,000, and two thirds of them are
    old tool results.
    """

    id = "window-pressure"
    group = "budget"
    severity = Severity.WARNING
    fix = f"Summarise the older turns and shorten old tool results, keeping the key facts. {SAFE_TRIMMING}"
    revision = 2
    compares_turns = False
    grouping = Grouping(tokens=shown_tokens, lasting=True)

    note_share: float = setting(0.7, "input that fills this share of the window is a note")
    warning_share: float = setting(0.8, "input that fills this share is a warning")
    error_share: float = setting(0.9, "input that fills more than this share is an error")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        by_model: defaultdict[str, dict[Turn, Severity]] = defaultdict(dict)
        judged = unjudged = 0
        for turn in session.turns_by_thread():
            if is_overflow(turn.call.reply.error):
                by_model[turn.model][turn] = Severity.ERROR
            elif (window := analysis.window(turn)) is None:
                unjudged += 1
                continue
            elif severity := self._severity(analysis, turn, window):
                by_model[turn.model][turn] = severity
            judged += 1
        yield coverage(NO_WINDOW, judged, unjudged)
        for model, levels in by_model.items():
            yield self._report(analysis, model, levels)

    def _severity(self, analysis: Analysis, turn: Turn, window: Window) -> Severity | None:
        tokens = analysis.size(turn).total
        level = self._level(tokens, window)
        configured = has_configured_thresholds(analysis.config, self.id, [f"{level}_share"])
        if level is None or not uses_agent(turn) or configured:
            return level
        if level is Severity.ERROR and not will_compact(turn, tokens, window, analysis.config):
            return level
        return level if analysis.config.window or analysis.config.effective_window else Severity.NOTE

    def _level(self, tokens: int, window: Window) -> Severity | None:
        share = tokens / window.effective
        if share > self.error_share or tokens > window.usable:
            return Severity.ERROR
        if share >= self.warning_share:
            return Severity.WARNING
        return Severity.NOTE if share >= self.note_share else None

    def _report(self, analysis: Analysis, model: str, levels: dict[Turn, Severity]) -> Finding:
        severity = min(levels.values(), key=lambda level: level.rank)
        worst = [turn for turn, level in levels.items() if level is severity]
        refusals = [turn for turn in worst if is_overflow(turn.call.reply.error)]
        turn = earliest([turn for turn in refusals if turn.summariser] or worst)
        in_thread = [other for other in levels if other.thread is turn.thread]
        top = max(in_thread, key=lambda other: analysis.size(other).total)
        peak = analysis.size(top)
        message, extent = _describe(analysis, turn), len(levels)
        filled = [full for full in before_self_compactions(turn.thread) if full in worst]
        if filled and severity is Severity.NOTE:
            turn = top = max(filled, key=lambda full: analysis.size(full).total)
            size, times = analysis.size(turn), f" {len(filled):,} times," if len(filled) > 1 else ""
            tokens = amount(size.total, size.exact)
            message, extent = f"the client had to compact the context{times} at {tokens} tokens", 1
        evidence = [filling(analysis, turn)]
        refused = next((other for other in [turn, *in_thread] if other in refusals), None)
        if refused and refused.call.reply.error:
            message += "" if refused is turn else f"; the provider refused turn {refused.number} as too long"
            evidence.append(quote(refused.call.reply.error.message, 140))
        elif len(in_thread) > 1 and turn is not top:
            peak_size = amount(peak.total, peak.exact)
            evidence.append(
                f"the context is nearly full from turn {in_thread[0].number}, and peaks at {peak_size}"
                f" tokens on turn {top.number}"
            )
        return self.finding(
            turn,
            message,
            severity=severity,
            subject=model,
            tokens=peak.total,
            evidence=evidence,
            fix=self._fix(analysis, turn, severity),
            extent=Extent(extent),
        )

    def _fix(self, analysis: Analysis, turn: Turn, severity: Severity) -> str:
        window, tokens = analysis.window(turn), analysis.size(turn).total
        if uses_agent(turn):
            return _agent_fix(analysis, turn)
        if turn.summariser and is_overflow(turn.call.reply.error):
            return _SUMMARY_FIX
        if window and window.usable < tokens < self.note_share * window.effective:
            return "Lower the output limit or the reserve: it is taken from the same window as the input."
        return self.fix if severity is Severity.NOTE else f"{_RESET} {SAFE_TRIMMING}"


def _agent_fix(analysis: Analysis, turn: Turn) -> str:
    """Name the tool whose results fill much of the context, if one does."""
    size, by_tool = analysis.size(turn), Counter[str]()
    for run in tool_runs(analysis, turn.thread):
        lifetime = lifetime_of(analysis, turn.thread, run.result)
        if any(place_of(turn) in span for span in lifetime.spans):
            by_tool[run.tool] += lifetime.tokens
    tool, tokens = next(iter(by_tool.most_common(1)), ("", 0))
    results = size.partitions.get(Partition.TOOL_RESULTS, 0) / (size.total or 1)
    share = results * tokens / (by_tool.total() or 1)
    if share >= _LARGE_SHARE:
        return (
            f"{tool} results are ~{share:.0%} of the context. Let sub-agents explore, or start a new session"
            " sooner."
        )
    return "Start a new session between tasks, or compact at a good moment and say what to keep."


def _describe(analysis: Analysis, turn: Turn) -> str:
    size, window = analysis.size(turn), analysis.window(turn)
    tokens = amount(size.total, size.exact)
    if is_overflow(turn.call.reply.error) and turn.summariser:
        return f"the summary request ({tokens} tokens) was refused as too long, so compaction cannot succeed"
    if is_overflow(turn.call.reply.error) or window is None:
        limit = f" for a window of {window.size:,}" if window else ""
        return f"the provider refused this request as too long ({tokens} tokens in the log{limit})"
    name = "effective window" if window.effective < window.size else "window"
    share = share_of(size.total, window.effective, size.exact)
    message = f"{tokens} tokens fill {share} of the {name} of {window.effective:,}"
    if window.reserve and size.total > window.usable:
        message += f" and leave less than the {window.reserve:,} reserved for the reply"
    return message
