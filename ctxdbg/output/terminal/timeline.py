"""A thread's turns as stacked bars: all of them, or the most notable."""

from collections.abc import Sequence

from ctxdbg.model import Finding, Severity, TurnRef
from ctxdbg.output.terminal.page import Page, Piece, cell, styled
from ctxdbg.output.terminal.palette import bar, severity_sign
from ctxdbg.output.terminal.wording import event_meanings, percent, signed, thread_title
from ctxdbg.support.text.display import amount, excerpt, plural, quote
from ctxdbg.views.timeline import TimelineView
from ctxdbg.views.turns import TurnView

_BAR_SHARE = 0.2
_LEAST_WINDOW_USE = 0.25
"""The window column is left out if the peak uses less of the window than this."""


def print_timeline(page: Page, view: TimelineView, findings: Sequence[Finding], most: int | None) -> None:
    shown = set(view.ranking[:most])
    turns = [turn for turn in view.turns if turn.number in shown]
    folded = len(turns) < len(view.turns)
    count = plural(len(view.turns), "turn")
    detail = [excerpt(view.task, 40), f"{len(turns)} of {count}; --all shows the rest" if folded else count]
    page.heading(thread_title(view.thread), (" · ".join(filter(None, detail)), "dim"))
    worst: dict[TurnRef, Severity] = {}
    for finding in findings:
        if finding.severity is not Severity.NOTE:
            worst.setdefault(finding.turn, finding.severity)
    full, window, width = view.peak.size.total, view.peak.window, round(page.width * _BAR_SHARE)
    columns: dict[str, list[Piece]] = {
        "turn": [
            styled(severity_sign(worst[turn.ref]) if turn.ref in worst else "  ", str(turn.number))
            for turn in turns
        ],
        "context": [bar(turn.size.partitions, full, width, colour=page.colour) for turn in turns],
        "tokens": [amount(turn.size.total, turn.size.exact) for turn in turns],
    }
    if not folded and len(turns) > 1:
        columns["change"] = [_change(turn) for turn in turns]
    if window and full >= _LEAST_WINDOW_USE * window.size:
        columns["window"] = [_use(turn) for turn in turns]
    columns["fingerprint"] = [(turn.fingerprint[:8], "dim") for turn in turns]
    columns[""] = [_landmark(view, turn, with_change=folded) for turn in turns]
    _print_columns(page, columns)
    for meaning in event_meanings(event for turn in turns for event in turn.events):
        page.note(meaning, "  ")


def _print_columns(page: Page, columns: dict[str, list[Piece]]) -> None:
    """On a narrow page, only the last column is cut."""
    *fixed, last = ([(title, "dim"), *pieces] for title, pieces in columns.items())
    widths = [max(styled(piece).cell_len for piece in column[1:]) for column in fixed]
    widths = [max(width, len(title)) for width, title in zip(widths, columns, strict=False)]
    for row, ending in enumerate(last):
        cells = (
            styled(cell(column[row], width, right=title not in ("context", "fingerprint")), " ")
            for column, width, title in zip(fixed, widths, columns, strict=False)
        )
        page.row(" ", *cells, ending)


def _change(turn: TurnView) -> str:
    estimated = turn.growth and not turn.exact_growth
    return "" if turn.growth is None else ("~" if estimated else "") + signed(turn.growth)


def _use(turn: TurnView) -> str:
    return percent(turn.size.total, turn.window.size, exact=turn.size.exact) if turn.window else "?"


def _landmark(view: TimelineView, turn: TurnView, *, with_change: bool) -> Piece:
    pieces: list[Piece] = [(f"{', '.join(turn.events)} ", "bold")] if turn.events else []
    if cause := view.jumps.get(turn.number):
        pieces.append(f"{_change(turn)} {cause} " if with_change else f"{cause} ")
    if prompt := view.prompts.get(turn.number):
        pieces.append((quote(prompt, 80), "italic"))
    return styled(*pieces)
