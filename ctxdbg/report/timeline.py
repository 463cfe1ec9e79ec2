"""A thread's turns as stacked bars, with quiet stretches folded."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from ctxdbg.model import Finding, Severity, TurnRef
from ctxdbg.report.page import Page, Piece, cell
from ctxdbg.report.palette import SEVERITY_SIGNS, SEVERITY_STYLES, bar, legend
from ctxdbg.report.wording import percent, signed, thread_title
from ctxdbg.text.display import amount, plural
from ctxdbg.views.overview import TimelineView
from ctxdbg.views.turns import TurnView

_BESIDE_THE_BAR = 43
_LEAST_FOR_EVENTS = 9


def print_timeline(page: Page, view: TimelineView, findings: Sequence[Finding]) -> None:
    window, notable = view.peak.window, view.notable
    room = f"window {window.size:,}" if window else "window unknown (set --window)"
    page.heading(thread_title(view.thread), (f"{plural(len(view.turns), 'turn')} · {room}", "dim"))
    rows = _Rows(page, view, findings)
    rows.header()
    for visible, run in groupby(view.turns, lambda turn: notable is None or turn.number in notable):
        turns = list(run)
        if visible or len(turns) == 1:
            for turn in turns:
                rows.turn(turn)
        else:
            rows.folded(turns)
    present = {partition for turn in view.turns for partition in turn.size.partitions}
    page.paragraph(legend(present, colour=page.colour), lead="  ")


class _Rows:
    def __init__(self, page: Page, view: TimelineView, findings: Sequence[Finding]) -> None:
        self._page = page
        self._full = view.peak.size.total
        self._number_width = max(4, len(str(view.turns[-1].number)))
        self._count_width = max(7, len(f"~+{self._full:,}"))
        events = max(len(", ".join(turn.events)) for turn in view.turns)
        beside = _BESIDE_THE_BAR + 2 * (self._count_width - 7) + max(events, _LEAST_FOR_EVENTS)
        self._bar_width = max(8, page.width - beside)
        self._worst: dict[TurnRef, Severity] = {}
        for finding in findings:
            self._worst.setdefault(finding.turn, finding.severity)

    def header(self) -> None:
        titles = ("", "turn", "context", "tokens", "change", "window", "fingerprint", "events")
        self._print(*((title, "dim") for title in titles))

    def turn(self, turn: TurnView) -> None:
        size, window, change = turn.size, turn.window, turn.growth
        estimated = change and not turn.exact_growth
        severity = self._worst.get(turn.ref)
        self._print(
            (SEVERITY_SIGNS[severity], SEVERITY_STYLES[severity]) if severity else "",
            str(turn.number),
            bar(size.partitions, self._full, self._bar_width, colour=self._page.colour),
            amount(size.total, size.exact),
            "" if change is None else ("~" if estimated else "") + signed(change),
            percent(size.total, window.size, exact=size.exact) if window else ("?", "dim"),
            (turn.fingerprint[:8], "dim"),
            (", ".join(turn.events), "bold"),
        )

    def folded(self, turns: list[TurnView]) -> None:
        events = Counter(event for turn in turns for event in turn.events)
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
