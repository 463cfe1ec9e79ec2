"""Draws a thread's turns as stacked bars, with findings above them and events and search hits below."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.geometry import Size
from textual.strip import Strip
from textual.theme import Theme

from ctxdbg.model import Event, Partition, Turn
from ctxdbg.output.terminal.palette import PARTITION_COLOURS, SEVERITY_SIGNS, SEVERITY_STYLES
from ctxdbg.output.tui.state import State

_WIDEST = 7
_EIGHTHS = " ▁▂▃▄▅▆▇█"
EVENT_SIGNS = {
    Event.COMPACTED: ("◆", f"bold {PARTITION_COLOURS[Partition.SUMMARY]}"),
    Event.RESTARTED: ("○", "bold red"),
    Event.SHRANK: ("▽", "bold yellow"),
    Event.FAILED: ("×", "bold red"),
    Event.BRANCHED: ("«", "bold cyan"),
    Event.RETRIED: ("=", "cyan"),
    Event.TRIMMED: ("◇", "yellow"),
}
_GUTTER = 7
_OTHER_ROWS = 3
_CELLS_PER_NUMBER = 7
_LEAST_SHARE_OF_WINDOW = 0.4
"""Under this share, bars that are drawn against the window are too low to read."""


class Cell(NamedTuple):
    glyph: str
    lower: Partition | None
    upper: Partition | None


class Columns:
    """Spreads all turns over a width. Where they are too many, neighbours share a column."""

    def __init__(self, turns: int, width: int) -> None:
        self._turns = turns
        self.count = max(min(turns, width), 1)
        self._width = min(max(width, 1), self.count * _WIDEST)
        self.gap = int(self._width >= 3 * self.count)
        if self.gap:  # Bars with gaps between them must all have the same width.
            self._width -= self._width % self.count

    def turns(self, column: int) -> slice:
        return slice(*(-(-edge * self._turns // self.count) for edge in (column, column + 1)))

    def of_turn(self, index: int) -> int:
        return index * self.count // self._turns

    def left(self, column: int) -> int:
        return column * self._width // self.count

    def width(self, column: int) -> int:
        return self.left(column + 1) - self.left(column) - self.gap

    def at(self, x: int) -> int:
        return min(((max(x, 0) + 1) * self.count - 1) // self._width, self.count - 1)


def stacked(partitions: Mapping[Partition, int], full: int, height: int) -> list[Cell]:
    """Return a bar's cells from the top down. A cell holds two colours, which meet at an eighth."""
    spans, below = {}, 0.0
    scale = max(height / full, 1 / 8 / (sum(partitions.values()) or 1))  # no turn is too small to be seen
    for partition, tokens in partitions.items():
        spans[partition] = below, (below := below + tokens * scale)
    return [_cell(spans, row) for row in reversed(range(height))]


def _cell(spans: dict[Partition, tuple[float, float]], row: int) -> Cell:
    clipped = {name: (max(low - row, 0), min(high - row, 1)) for name, (low, high) in spans.items()}
    inside = {name: (low, high) for name, (low, high) in clipped.items() if high > low}
    filled = round(8 * max((high for _, high in inside.values()), default=0))
    largest = sorted(inside, key=lambda name: inside[name][0] - inside[name][1])[:2]
    if filled < 8 or len(largest) == 1:
        return Cell(_EIGHTHS[filled], largest[0] if filled else None, None)
    lower, upper = sorted(largest, key=inside.__getitem__)
    meeting = round(4 * (inside[lower][1] + inside[upper][0]))
    return Cell(_EIGHTHS[meeting], lower, upper) if 0 < meeting < 8 else Cell("█", largest[0], None)


class Chart:
    """Draws every column once. When the user steps, only the cursor's column is drawn again."""

    def __init__(self, state: State, size: Size, theme: Theme, base: Style) -> None:
        self._state, self._theme, self._width = state, theme, size.width
        self._height = max(size.height - _OTHER_ROWS, 1)
        self._turns = state.thread.turns
        self._columns = Columns(len(self._turns), size.width - _GUTTER)
        self._frame, self._quiet = (Style.parse(theme.variables[name]) for name in ("frame", "quiet"))
        self._full, self._window_row, self._labels = self._scale()
        self._base = base
        drawn = (self._column(at) for at in range(self._columns.count))
        self._rows = [self._row(number, cells) for number, cells in enumerate(zip(*drawn, strict=True))]

    def turn_at(self, x: int) -> Turn:
        """Return the turn at x. If several share the column, prefer one with a finding or an event."""
        turns = self._turns[self._columns.turns(self._columns.at(x - _GUTTER))]
        return max(
            turns, key=lambda turn: (bool(self._state.results.findings_on(turn)), bool(self._sign([turn])))
        )

    def strips(self, current: Turn, marked: Turn | None) -> list[Strip]:
        now = self._column_of(current)
        left = _GUTTER + self._columns.left(now)
        right = left + self._columns.width(now)
        cursor = self._base + Style(bgcolor=self._theme.variables["cursor"])
        rows = [
            Strip([*row.crop(0, left), Segment(cell.text, cursor + cell.style), *row.crop(right)])
            for row, cell in zip(self._rows, self._column(now, current), strict=True)
        ]
        return [*rows, self._numbers(current, marked)]

    def _scale(self) -> tuple[int, int | None, dict[int, str]]:
        """Return the tokens of a full bar, the row of the window's line, and the labels of the rows."""
        top = self._state.results.peak(self._state.thread)
        size, window = top.size, top.window
        axis = {self._height + 1: "0"}
        if not window or (size.total >= _LEAST_SHARE_OF_WINDOW * window.size) == self._state.rescaled:
            peak = ("" if size.exact else "~") + _short(size.total)
            return max(size.total, 1), None, axis | {1: peak, 2: "peak"}
        full = max(size.total, window.size)
        row = 1 + min(int(self._height * (1 - window.size / full)), self._height - 1)
        return full, row, axis | {row: _short(window.size), row + 1: "window"}

    def _column_of(self, turn: Turn) -> int:
        return self._columns.of_turn(self._state.results.index(turn))

    def _column(self, at: int, shown: Turn | None = None) -> list[Segment]:
        """A column that stands for several turns has the bar of the largest, and the marks of all."""
        state, turns, width = self._state, self._turns[self._columns.turns(at)], self._columns.width(at)
        size = max((state.results.view(t).size for t in ([shown] if shown else turns)), key=lambda s: s.total)
        has_match = bool(state.search and any(turn in state.search.hits for turn in turns))
        faded = bool(state.search) and not has_match
        bar = [
            Segment("┈" * width, self._frame)
            if cell.lower is None and row == self._window_row
            else Segment(cell.glyph * width, _cell_style(cell, self._theme.background, faded))
            for row, cell in enumerate(stacked(size.partitions, self._full, self._height), 1)
        ]
        axis = (
            Segment("━" * width, Style.parse("bold yellow"))
            if has_match
            else Segment("─" * width, self._frame)
        )
        if sign := self._sign(turns):
            axis = Segment(sign[0].center(width, "━" if has_match else " "), Style.parse(sign[1]))
        return [self._finding_mark(turns, width), *bar, axis]

    def _finding_mark(self, turns: list[Turn], width: int) -> Segment:
        severities = [finding.severity for turn in turns for finding in self._state.results.findings_on(turn)]
        if not severities:
            return Segment(" " * width)
        worst = min(severities, key=lambda severity: severity.rank)
        return Segment(SEVERITY_SIGNS[worst].center(width), Style.parse(SEVERITY_STYLES[worst]))

    def _sign(self, turns: list[Turn]) -> tuple[str, str] | None:
        happened = {event for turn in turns for event in self._state.results.view(turn).events}
        return next((sign for event, sign in EVENT_SIGNS.items() if event in happened), None)

    def _row(self, number: int, cells: tuple[Segment, ...]) -> Strip:
        filler = "─" if number == self._height + 1 else "┈" if number == self._window_row else " "
        segments = [Segment(f"{self._labels.get(number, ''):>{_GUTTER - 1}} ", self._quiet)]
        for cell in cells:
            segments += (cell, Segment(filler, self._frame)) if self._columns.gap else (cell,)
        rest = self._width - _GUTTER - self._columns.left(self._columns.count)
        return Strip([*segments, Segment(filler * rest, self._frame)]).simplify().apply_style(self._base)

    def _numbers(self, current: Turn, marked: Turn | None) -> Strip:
        """The cursor, the mark, and as many turn numbers as there is room for."""
        turns, columns = self._turns, self._columns
        room = columns.left(columns.count)
        step = next(step for step in _round_steps() if step * room >= _CELLS_PER_NUMBER * len(turns))
        labels = [(current, "▲", Style.parse("bold blue"))]
        if marked and marked.thread is current.thread:
            labels.append((marked, "m", Style.parse("bold magenta")))
        labels += [(turn, "", self._quiet) for turn in (turns[0], *turns[step - 1 :: step])]
        if marked is current:
            labels[0] = (current, "▲m", labels[1][2])
        cells = [Segment(" ")] * self._width
        for turn, sign, style in labels:
            at, label = self._column_of(turn), f"{sign}{turn.number}"
            x = _GUTTER + columns.left(at) + (columns.width(at) - 1) // 2
            if x + len(label) > self._width:
                x, label = x + 1 - len(label), f"{turn.number}{sign[::-1]}"
            if x > 0 and all(cell.text == " " for cell in cells[x - 1 : x + len(label) + 1]):
                cells[x : x + len(label)] = [Segment(character, style) for character in label]
        return Strip(cells).simplify().apply_style(self._base)


@lru_cache(maxsize=4096)
def _cell_style(cell: Cell, background: str, faded: bool) -> Style:
    """Unlogged tokens are drawn paler, as they are by `inspect`."""

    def colour(partition: Partition | None) -> str | None:
        if partition is None:
            return None
        paleness = 0.8 if faded else 0.55 if partition is Partition.UNLOGGED else 0
        return Color.parse(PARTITION_COLOURS[partition]).blend(Color.parse(background), paleness).hex

    return Style(color=colour(cell.lower), bgcolor=colour(cell.upper))


def _round_steps() -> Iterator[int]:
    return (digit * 10**power for power in count() for digit in (1, 2, 5))


def _short(tokens: int) -> str:
    for unit, size in (("M", 1_000_000), ("k", 1_000)):
        if tokens >= size * 0.9995:
            return f"{tokens / size:.3g}{unit}"
    return str(tokens)
