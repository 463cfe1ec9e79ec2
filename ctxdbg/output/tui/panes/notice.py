"""Two lines under the timeline: this turn's finding, the search, or the legend."""

from rich.text import Text

from ctxdbg.model import Finding
from ctxdbg.output.terminal.page import styled
from ctxdbg.output.terminal.palette import SEVERITY_SIGNS, SEVERITY_STYLES, legend
from ctxdbg.output.tui.state import Search, State
from ctxdbg.output.tui.widgets.canvas import Canvas, clickable
from ctxdbg.support.text.display import excerpt, plural, quote

_MOST_STRETCHES = 6


class Notice(Canvas):
    def draw(self, state: State) -> list[Text]:
        lines = [_search_line(state, state.search)] if state.search else []
        if findings := state.results.findings_on(state.turn):
            text = _finding_text(state.finding or findings[0], findings)
        else:
            text = legend(state.now.size.partitions)
        lines += text.wrap(self.app.console, max(self.size.width, 2), overflow="fold")
        if len(lines) > 2:
            lines[1:] = [styled(" ").join(lines[1:])]  # cut at the edge, with an ellipsis
        return lines


def _finding_text(finding: Finding, findings: list[Finding]) -> Text:
    place = f" {findings.index(finding) + 1}/{len(findings)}" if len(findings) > 1 else ""
    rule = (f"{SEVERITY_SIGNS[finding.severity]} {finding.rule}", SEVERITY_STYLES[finding.severity])
    return clickable("tab('findings')", rule, (place, "dim"), " ", excerpt(finding.message, 600))


def _search_line(state: State, search: Search) -> Text:
    stretches = search.hits.stretches(state.thread)
    spans = [f"{run[0].number}–{run[-1].number}" if run[1:] else str(run[0].number) for run in stretches]
    where = ", ".join(spans[:_MOST_STRETCHES]) + (", …" if len(spans) > _MOST_STRETCHES else "")
    count = sum(map(len, stretches))
    others = {turn.thread for turn in (*search.hits.blocks, *search.hits.replies)} - {state.thread}
    words = f"is in {plural(count, 'turn')}: {where}" if count else "is in no turn" + " here" * bool(others)
    return styled(
        ("● ", "yellow"),
        (quote(search.text, 24), "bold"),
        f" {words}",
        f"; also in {plural(len(others), 'other thread')}" if others else "",
        ("   ] [ step · Esc ends", "dim"),
    )
