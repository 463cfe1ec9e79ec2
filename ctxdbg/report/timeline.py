"""A thread's turns as stacked bars, with quiet stretches folded."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.peaks import growth, peak
from ctxdbg.model import Finding, Severity, Thread, Turn
from ctxdbg.report.page import Page, Piece, cell
from ctxdbg.report.palette import SEVERITY_SIGNS, SEVERITY_STYLES, bar, legend
from ctxdbg.report.wording import percent, signed, thread_title
from ctxdbg.text.display import amount, plural
from ctxdbg.views.highlights import notable_turns

_BESIDE_THE_BAR = 43
_LEAST_FOR_EVENTS = 9


def print_timeline(
    page: Page, analysis: Analysis, thread: Thread, findings: Sequence[Finding], most: int | None
) -> None:
    """Print a row for every turn, or for about `most` notable ones."""
    top = peak(analysis, thread)
    window = analysis.window(top)
    room = f"window {window.size:,}" if window else "window unknown (set --window)"
    page.heading(thread_title(thread), (f"{plural(len(thread.turns), 'turn')} · {room}", "dim"))
    rows = _Rows(page, analysis, thread, findings)
    folding = most is not None and len(thread.turns) > most + most // 2
    shown = notable_turns(analysis, thread, findings, most) if folding and most else set(thread.turns)
    rows.header()
    for visible, run in groupby(thread.turns, shown.__contains__):
        turns = list(run)
        if visible or len(turns) == 1:
            for turn in turns:
                rows.turn(turn)
        else:
            rows.folded(turns)
    present = {partition for turn in thread.turns for partition in analysis.size(turn).partitions}
    page.paragraph(legend(present, colour=page.colour), lead="  ")


class _Rows:
    def __init__(self, page: Page, analysis: Analysis, thread: Thread, findings: Sequence[Finding]) -> None:
        self._page = page
        self._analysis = analysis
        self._full = analysis.size(peak(analysis, thread)).total
        self._number_width = max(4, len(str(thread.turns[-1].number)))
        self._count_width = max(7, len(f"~+{self._full:,}"))
        events = max(len(", ".join(analysis.events(turn))) for turn in thread.turns)
        beside = _BESIDE_THE_BAR + 2 * (self._count_width - 7) + max(events, _LEAST_FOR_EVENTS)
        self._bar_width = max(8, page.width - beside)
        self._worst: dict[Turn, Severity] = {}
        for finding in findings:
            self._worst.setdefault(finding.turn, finding.severity)

    def header(self) -> None:
        titles = ("", "turn", "context", "tokens", "change", "window", "fingerprint", "events")
        self._print(*((title, "dim") for title in titles))

    def turn(self, turn: Turn) -> None:
        analysis = self._analysis
        size, window, change = analysis.size(turn), analysis.window(turn), growth(analysis, turn)
        estimated = change and not (size.exact and turn.previous and analysis.size(turn.previous).exact)
        severity = self._worst.get(turn)
        self._print(
            (SEVERITY_SIGNS[severity], SEVERITY_STYLES[severity]) if severity else "",
            str(turn.number),
            bar(size.partitions, self._full, self._bar_width, colour=self._page.colour),
            amount(size.total, size.exact),
            "" if change is None else ("~" if estimated else "") + signed(change),
            percent(size.total, window.size, exact=size.exact) if window else ("?", "dim"),
            (analysis.fingerprint(turn)[:8], "dim"),
            (", ".join(analysis.events(turn)), "bold"),
        )

    def folded(self, turns: list[Turn]) -> None:
        events = Counter(event for turn in turns for event in self._analysis.events(turn))
        happened = "".join(f", {count:,} {event}" for event, count in events.items())
        dots = cell("⋮", self._number_width + 1, right=True)
        self._page.row((f"{dots.plain} {plural(len(turns), 'turn')}{happened}", "dim"))

    def _print(self, *pieces: Piece) -> None:
        mark, number, picture, tokens, change, window, fingerprint, events = pieces
        self._page.row(
            cell(mark, 1),
            cell(number, self._number_width, right=True),
            " ",
            cell(picture, self._bar_width),
            cell(tokens, self._count_width + 1, right=True),
            cell(change, self._count_width + 1, right=True),
            cell(window, 7, right=True),
            "  ",
            cell(fingerprint, 12),
            events,
        )
