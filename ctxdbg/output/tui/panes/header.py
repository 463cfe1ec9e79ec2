"""The top line: which trace and thread, and how the trace stands."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.text import Text

from ctxdbg.model import Finding, Severity
from ctxdbg.output.terminal.page import styled
from ctxdbg.output.terminal.palette import SEVERITY_SIGNS, SEVERITY_STYLES
from ctxdbg.output.tui.state import State
from ctxdbg.output.tui.widgets.canvas import Canvas, clickable, ends
from ctxdbg.support.text.display import excerpt, plural


def severity_counts(findings: Sequence[Finding]) -> Text:
    counts = Counter(finding.severity for finding in findings)
    signs = (
        styled((f"{SEVERITY_SIGNS[s]} {counts[s]:,}", SEVERITY_STYLES[s])) for s in Severity if counts[s]
    )
    return styled(" ").join(signs)


def _activity(state: State) -> tuple[str, str]:
    if state.playing:
        is_live = state.following and state.turn is state.thread.turns[-1]
        return "● live" if is_live else "▶ playing", "bold green"
    return "End: go live" if state.following else "", "green"


class Header(Canvas):
    def draw(self, state: State) -> list[Text]:
        trace, thread, width = state.results.trace, state.thread, self.size.width
        others = sum(len(session.threads) for session in trace.sessions) - 1
        place = clickable(
            "view('threads')",
            excerpt(thread.session.id, max(width // 8, 9)),
            (" › ", "dim"),
            (excerpt(thread.name, 24), "bold"),
            (f" +{others:,}" if others else "", "dim"),
        )
        file = excerpt(Path(state.turn.call.path).name, width // 3)
        left = styled(("ctxdbg", "bold blue"), "  ", "stdin" if file == "-" else file, "  ", place)
        flags = [
            styled(_activity(state)),
            styled((f"{plural(len(trace.skipped), 'line')} skipped" if trace.skipped else "", "yellow")),
            styled(("" if state.results.is_checked else "checking…", "dim")),
            clickable("finding(1)", severity_counts(state.results.findings)),
        ]
        return [ends(left, styled("  ").join(flag for flag in flags if flag), width)]
