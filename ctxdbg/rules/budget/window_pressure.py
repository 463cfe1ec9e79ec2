from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.windows import is_overflow
from ctxdbg.model import Finding, Session, Severity, Turn, Window
from ctxdbg.rules.base import Coverage, Rule, setting
from ctxdbg.rules.common import NO_WINDOW, SAFE_TRIMMING, coverage, earliest, filling, share_of
from ctxdbg.rules.merging import Case, grouped, joined, spread, worst_case
from ctxdbg.text.display import amount, quote

_RESET = "Start a fresh context from a checkpoint that holds the goal, the key facts and the open steps."


@dataclass(frozen=True)
class WindowPressure(Rule[Case]):
    """The input nears the context window, or the provider refused it as too long.

    Answers get worse well before the limit, so shares are taken of `effective_window` where the
    configuration sets one. A note means that it is time to compact, and a warning that it is time to
    reset. It is an error past the last threshold, when the input leaves less than the output reserve
    free, and on an overflow error. There is one finding for each model, at its worst level.

    Example: turn 41 sends 118,000 tokens to a model with a window of 128,000, and two thirds of
    them are old tool results.
    """

    id = "window-pressure"
    group = "budget"
    severity = Severity.WARNING
    fix = f"Summarise the older turns and shorten old tool results, keeping the key facts. {SAFE_TRIMMING}"
    compares_turns = False

    note_share: float = setting(0.7, "from this share of the window, a note: compact")
    warning_share: float = setting(0.8, "from this share, a warning: reset")
    error_share: float = setting(0.9, "past this share, an error")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Case | Coverage]:
        pressed: defaultdict[str, dict[Turn, Severity]] = defaultdict(dict)
        judged = unjudged = 0
        for turn in session.turns_by_thread():
            if is_overflow(turn.call.reply.error):
                pressed[turn.model][turn] = Severity.ERROR
            elif (window := analysis.window(turn)) is None:
                unjudged += 1
                continue
            elif severity := self._level(analysis.size(turn).total, window):
                pressed[turn.model][turn] = severity
            judged += 1
        yield coverage(NO_WINDOW, judged, unjudged)
        for model, levels in pressed.items():
            yield self._report(analysis, model, levels)

    def merge(self, hits: Sequence[Case]) -> Iterator[Finding]:
        for cases in grouped(hits):
            worst = worst_case(cases)
            yield joined(worst, cases, spread(cases), tokens=worst.finding.tokens)

    def _level(self, tokens: int, window: Window) -> Severity | None:
        share = tokens / window.effective
        if share > self.error_share or tokens > window.usable:
            return Severity.ERROR
        if share >= self.warning_share:
            return Severity.WARNING
        return Severity.NOTE if share >= self.note_share else None

    def _report(self, analysis: Analysis, model: str, levels: dict[Turn, Severity]) -> Case:
        severity = min(levels.values(), key=lambda level: level.rank)
        turn = earliest(turn for turn, level in levels.items() if level is severity)
        own = [other for other in levels if other.thread is turn.thread]
        top = max(own, key=lambda other: analysis.size(other).total)
        peak = analysis.size(top)
        message, evidence = _describe(analysis, turn), [filling(analysis, turn)]
        refused = next((other for other in own if is_overflow(other.call.reply.error)), None)
        if refused and refused.call.reply.error:
            message += "" if refused is turn else f"; the provider refused turn {refused.number} as too long"
            evidence.append(quote(refused.call.reply.error.message, 140))
        elif len(own) > 1:
            peak_size = amount(peak.total, peak.exact)
            evidence.append(
                f"it builds from turn {own[0].number} and peaks at {peak_size} on turn {top.number}"
            )
        finding = self.finding(
            turn,
            message,
            severity=severity,
            subject=model,
            tokens=peak.total,
            evidence=evidence,
            fix=self._fix(analysis, turn, severity),
        )
        return Case(finding, len(levels))

    def _fix(self, analysis: Analysis, turn: Turn, severity: Severity) -> str:
        window, tokens = analysis.window(turn), analysis.size(turn).total
        if window and window.usable < tokens < self.note_share * window.effective:
            return "Lower the output limit or the reserve: it is taken from the same window as the input."
        return self.fix if severity is Severity.NOTE else f"{_RESET} {SAFE_TRIMMING}"


def _describe(analysis: Analysis, turn: Turn) -> str:
    size, window = analysis.size(turn), analysis.window(turn)
    tokens = amount(size.total, size.exact)
    if is_overflow(turn.call.reply.error) or window is None:
        limit = f" for a window of {window.size:,}" if window else ""
        return f"the provider refused this request as too long ({tokens} tokens in the log{limit})"
    name = "effective window" if window.effective < window.size else "window"
    share = share_of(size.total, window.effective, size.exact)
    message = f"{tokens} tokens fill {share} of the {name} of {window.effective:,}"
    if window.reserve and size.total > window.usable:
        message += f" and leave less than the {window.reserve:,} reserved for the reply"
    return message
