"""The chart of the thread. A click or a drag picks a turn, and the wheel steps."""

from dataclasses import dataclass

from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from ctxdbg.model import Turn
from ctxdbg.output.tui.chart import Chart
from ctxdbg.output.tui.state import State


class Timeline(Widget):
    ALLOW_SELECT = False

    @dataclass
    class Picked(Message):
        turn: Turn

    def __init__(self) -> None:
        super().__init__()
        self._state: State | None = None
        self._chart: Chart | None = None
        self._drawn_from: tuple[object, ...] = ()
        self._strips: list[Strip] = []

    def show(self, state: State) -> None:
        self._state, self._strips = state, []
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        if (state := self._state) and self.size:
            look = self.size, self.app.theme, self.rich_style
            drawn_from = state.results, state.thread, state.search, state.rescaled, look
            if self._chart is None or drawn_from != self._drawn_from:
                self._chart = Chart(state, self.size, self.app.current_theme, self.rich_style)
                self._drawn_from, self._strips = drawn_from, []
            self._strips = self._strips or self._chart.strips(state.turn, state.marked)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return self._strips[y] if y < len(self._strips) else Strip.blank(self.size.width, self.rich_style)

    def on_mouse_down(self, event: events.MouseEvent) -> None:
        if self._chart:
            self.post_message(self.Picked(self._chart.turn_at(event.x - self.gutter.left)))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self.on_mouse_down(event)

    async def on_mouse_scroll_down(self) -> None:
        await self.screen.run_action("step(1)")

    async def on_mouse_scroll_up(self) -> None:
        await self.screen.run_action("step(-1)")
