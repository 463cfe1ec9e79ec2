"""A thread's turns as stacked bars, with findings above them and events and search hits below."""

from dataclasses import dataclass
from functools import cache, lru_cache

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.color import Color
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from ctxdbg.analysis.highlights import peak
from ctxdbg.model import Event, Partition, Turn
from ctxdbg.report.palette import PARTITION_COLOURS, SEVERITY_SIGNS, SEVERITY_STYLES
from ctxdbg.tui.columns import Cell, Columns, stacked
from ctxdbg.tui.state import State

EVENT_SIGNS = {
    Event.COMPACTED: ("◆", f"bold {PARTITION_COLOURS[Partition.SUMMARY]}"),
    Event.RESTARTED: ("○", "bold red"),
    Event.SHRANK: ("▽", "bold yellow"),
    Event.FAILED: ("×", "bold red"),
    Event.BRANCHED: ("↩", "bold cyan"),
    Event.RETRIED: ("=", "cyan"),
    Event.TRIMMED: ("◇", "yellow"),
}
_GUTTER = 7
_OTHER_ROWS = 3
_LEAST_SHARE_OF_WINDOW = 0.4
"""Under this share, bars that are drawn against the window are too low to read."""


@dataclass(frozen=True)
class _Chart:
    """All of the picture that stays the same from step to step."""

    columns: Columns
    full: int
    window_row: int | None
    labels: dict[int, str]
    drawn: list[list[Segment]]
    """Each column from the top down, without the row of numbers."""


class Timeline(Widget):
    ALLOW_SELECT = False

    @dataclass
    class Picked(Message):
        turn: Turn

    def __init__(self) -> None:
        super().__init__()
        self._state: State | None = None
        self._chart: _Chart | None = None
        self._chart_of: tuple[object, ...] = ()
        self._strips: list[Strip] = []

    def show(self, state: State) -> None:
        self._state = state
        self.on_resize()

    def on_resize(self) -> None:
        self._strips = []
        self.refresh()

    def on_mouse_down(self, event: events.MouseEvent) -> None:
        if (state := self._state) and self._chart:
            column = self._chart.columns.at(event.x - self.gutter.left - _GUTTER)
            turns = state.thread.turns[self._chart.columns.turns(column)]
            notable = max(turns, key=lambda t: (bool(state.results.findings_on(t)), bool(_signs(state, [t]))))
            self.post_message(self.Picked(notable))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self.on_mouse_down(event)

    async def on_mouse_scroll_down(self) -> None:
        await self.screen.run_action("step(1)")

    async def on_mouse_scroll_up(self) -> None:
        await self.screen.run_action("step(-1)")

    def render_line(self, y: int) -> Strip:
        if not self._strips and self._state and self.size.height > _OTHER_ROWS:
            self._strips = self._draw(self._state)
        strip = self._strips[y] if y < len(self._strips) else Strip([])
        return strip.adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def _draw(self, state: State) -> list[Strip]:
        chart_of = (state.thread, id(state.search), state.rescaled, self.size, self.app.theme)
        if self._chart is None or chart_of != self._chart_of:
            self._chart, self._chart_of = self._plan(state), chart_of
        chart = self._chart
        now = chart.columns.of_turn(state.results.index(state.turn))
        drawn = [*chart.drawn]
        drawn[now] = self._column(state, chart, now, current=True)
        strips = []
        for row, cells in enumerate(zip(*drawn, strict=True)):
            is_axis = row == self.size.height - 2
            gap = "─" if is_axis else "┈" if row == chart.window_row else " "
            segments = [Segment(chart.labels.get(row, "").rjust(_GUTTER - 1) + " ", self._style("quiet"))]
            for cell in cells:
                segments += [cell, Segment(gap, self._style("frame"))][: 1 + chart.columns.gap]
            rest = self.size.width - _GUTTER - chart.columns.left(chart.columns.count)
            strips.append(Strip([*segments, Segment(gap * rest, self._style("frame"))]).simplify())
        return [*strips, self._numbers(state, chart.columns)]

    def _plan(self, state: State) -> _Chart:
        height, top = self.size.height - _OTHER_ROWS, peak(state.analysis, state.thread)
        size, window = state.analysis.size(top), state.analysis.window(top)
        full, window_row = max(size.total, 1), None
        labels = {1: ("" if size.exact else "~") + _short(full), 2: "peak", height + 1: "0"}
        if window and (size.total >= _LEAST_SHARE_OF_WINDOW * window.size) != state.rescaled:
            full = max(full, window.size)
            window_row = 1 + min(int(height * (1 - window.size / full)), height - 1)
            labels = {height + 1: "0", window_row: _short(window.size), window_row + 1: "window"}
        columns = Columns(len(state.thread.turns), self.size.width - _GUTTER)
        chart = _Chart(columns, full, window_row, labels, [])
        chart.drawn.extend(self._column(state, chart, at, current=False) for at in range(columns.count))
        return chart

    def _column(self, state: State, chart: _Chart, at: int, *, current: bool) -> list[Segment]:
        """A column that stands for several turns has the bar of the largest, and the marks of all."""
        turns, width = state.thread.turns[chart.columns.turns(at)], chart.columns.bar_width
        shown = state.turn if current else max(turns, key=lambda turn: state.analysis.size(turn).total)
        held = bool(state.search and any(turn in state.search.hits for turn in turns))
        faded_to = self.app.current_theme.background if state.search and not held else None
        worst = min(
            (f.severity for t in turns for f in state.results.findings_on(t)),
            key=lambda s: s.rank,
            default=None,
        )
        column = [
            Segment(SEVERITY_SIGNS[worst].center(width), Style.parse(SEVERITY_STYLES[worst]))
            if worst
            else Segment(" " * width)
        ]
        cells = stacked(state.analysis.size(shown).partitions, chart.full, self.size.height - _OTHER_ROWS)
        for row, cell in enumerate(cells, 1):
            if cell.lower is None and row == chart.window_row:
                column.append(Segment("┈" * width, self._style("frame")))
            else:
                column.append(Segment(cell.glyph * width, _cell_style(cell, faded_to)))
        line, style = ("━", Style.parse("bold yellow")) if held else ("─", self._style("frame"))
        if signs := _signs(state, turns):
            column.append(Segment(signs[0][0].center(width, line if held else " "), Style.parse(signs[0][1])))
        else:
            column.append(Segment(line * width, style))
        if current:
            return list(Segment.apply_style(column, Style(bgcolor=self.app.theme_variables["cursor"])))
        return column

    def _numbers(self, state: State, columns: Columns) -> Strip:
        """The cursor, the mark, and as many turn numbers as there is room for."""
        turns, width = state.thread.turns, self.size.width
        step = next(s for s in _round_steps() if s * columns.left(columns.count) >= 7 * len(turns))
        labels = [(state.turn, f"▲{state.turn.number}", Style.parse("bold blue"))]
        if state.marked and state.marked.thread is state.thread:
            labels.append((state.marked, f"m{state.marked.number}", Style.parse("bold magenta")))
        labels += [(t, str(t.number), self._style("quiet")) for t in (turns[0], *turns[step - 1 :: step])]
        cells = [Segment(" ")] * width
        for turn, label, style in labels:
            x = (
                _GUTTER
                + columns.left(columns.of_turn(state.results.index(turn)))
                + (columns.bar_width - 1) // 2
            )
            if x + len(label) > width:
                x, label = x + 1 - len(label), label if label.isdigit() else label[1:] + label[0]
            if x >= 0 and all(cell.text == " " for cell in cells[x - 1 : x + len(label) + 1]):
                cells[x : x + len(label)] = [Segment(character, style) for character in label]
        return Strip(cells).simplify()

    def _style(self, variable: str) -> Style:
        return Style.parse(self.app.theme_variables[variable])


def _signs(state: State, turns: list[Turn]) -> list[tuple[str, str]]:
    happened = {event for turn in turns for event in state.analysis.events(turn)}
    return [sign for event, sign in EVENT_SIGNS.items() if event in happened]


@lru_cache(maxsize=4096)
def _cell_style(cell: Cell, faded_to: str | None) -> Style:
    def colour(partition: Partition | None) -> str | None:
        if partition is None or faded_to is None:
            return PARTITION_COLOURS[partition] if partition else None
        return Color.parse(PARTITION_COLOURS[partition]).blend(Color.parse(faded_to), 0.75).hex

    return Style(color=colour(cell.lower), bgcolor=colour(cell.upper))


@cache
def _round_steps() -> list[int]:
    return [digit * 10**power for power in range(12) for digit in (1, 2, 5)]


def _short(tokens: int) -> str:
    for unit, size in (("M", 1_000_000), ("k", 1_000)):
        if tokens >= size * 0.9995:
            return f"{tokens / size:.3g}{unit}"
    return str(tokens)
