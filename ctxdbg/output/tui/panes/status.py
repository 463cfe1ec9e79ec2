"""The lines of text around the timeline: the header, the gauge, the notice and the footer."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.text import Text

from ctxdbg.model import Finding, Severity
from ctxdbg.output.terminal.page import cell, styled
from ctxdbg.output.terminal.palette import SEVERITY_SIGNS, SEVERITY_STYLES, bar, legend
from ctxdbg.output.terminal.wording import percent, signed
from ctxdbg.output.tui.keys import Key, all_keys
from ctxdbg.output.tui.state import Search, State
from ctxdbg.output.tui.widgets.canvas import Canvas, clickable, ends
from ctxdbg.support.text.display import amount, excerpt, plural, quote

_WIDTH_TO_SHOW_MODEL = 110
_MOST_STRETCHES = 6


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
    """Names the file and the thread, and counts the findings."""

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


class Gauge(Canvas):
    """Shows the turn's number and size, and how full the window is."""

    def draw(self, state: State) -> list[Text]:
        turn, width = state.now, self.size.width
        size, window, change = turn.size, turn.window, turn.growth
        left = styled(
            clickable("go", (f"turn {turn.number}", "bold"), (f"/{state.thread.turns[-1].number}", "dim")),
            "  ",
            (amount(size.total, size.exact), "bold"),
            " tokens",
            (f" {'' if turn.exact_growth else '~'}{signed(change)}" if change else "", "dim"),
            "  ",
            (", ".join(turn.events), "bold yellow"),
        )
        right = styled(("window size unknown (--window)", "dim"))
        if window:
            cells = width // 7
            track = styled(bar(size.partitions, window.size, cells), ("┈" * cells, "dim"))
            track.truncate(cells)
            share = cell(percent(size.total, window.size, exact=size.exact), 5, right=True)
            right = clickable("switch('rescaled')", track, share, (f" of {window.size:,}", "dim"))
        model = excerpt(turn.model, 40) if width >= _WIDTH_TO_SHOW_MODEL else ""
        return [ends(left, styled((f"{model}  ", "dim"), right), width)]


class Notice(Canvas):
    """Shows the search results, and this turn's finding or else the legend."""

    def draw(self, state: State) -> list[Text]:
        lines = [_search_line(state, state.search)] if state.search else []
        if findings := state.results.findings_on(state.turn):
            text = _finding_text(state.finding or findings[0], findings)
        else:
            text = legend(state.now.size.partitions)
        lines += text.wrap(self.app.console, max(self.size.width, 2), overflow="fold")
        if len(lines) > 2:
            lines[1:] = [styled(" ").join(lines[1:])]  # This line is cut at the edge, with an ellipsis.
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
    words = f"is in {plural(count, 'turn')}: {where}" if count else "was not found in this thread"
    return styled(
        ("● ", "yellow"),
        (quote(search.text, 24), "bold"),
        f" {words}",
        f"; found in {plural(len(others), 'other thread')}" if others else "",
        ("   ] next · Esc clear", "dim"),
    )


class Footer(Canvas):
    """Lists as many of this view's keys as fit."""

    def show(self, state: State) -> None:
        if not self.state or self.state.view is not state.view:
            super().show(state)

    def draw(self, state: State) -> list[Text]:
        keys = [key for key in all_keys() if key.hint and state.view in key.views]
        while keys and _hints(keys).cell_len > self.size.width:
            keys.remove(min(reversed(keys), key=lambda key: key.priority))
        return [_hints(keys)]


def _hints(keys: list[Key]) -> Text:
    return styled("  ").join(
        clickable([*key.actions.values()][-1], (key.label, "bold blue"), f" {key.hint}") for key in keys
    )
