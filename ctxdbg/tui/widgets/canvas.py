"""Styled text as lines of the screen, and text that can be clicked."""

from rich.style import Style
from rich.text import Text
from textual import events
from textual.strip import Strip
from textual.widget import Widget

from ctxdbg.report.page import Piece, cell, styled
from ctxdbg.tui.state import State


def clickable(action: str, *pieces: Piece) -> Text:
    text = styled(*pieces)
    text.apply_meta({"action": action})
    return text


async def run_clicked(widget: Widget, event: events.Click) -> None:
    if action := event.style.meta.get("action"):
        await widget.screen.run_action(action)


def ends(left: Text, right: Text, width: int) -> Text:
    """Put two texts at the ends of a line. The left one gives way."""
    return styled(cell(left, width - right.cell_len - 1), " ", right) if right else left


def strip_of(widget: Widget, text: Text, width: int, style: Style | None = None) -> Strip:
    segments = cell(text, width).render(widget.app.console)
    return Strip(segments, width).apply_style(widget.rich_style + style)


class Canvas(Widget):
    """A pane of a few lines that never scrolls."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.state: State | None = None
        self._lines: list[Text] | None = None

    def draw(self, state: State) -> list[Text]:
        raise NotImplementedError

    def show(self, state: State) -> None:
        self.state, self._lines = state, None
        self.refresh()

    def on_resize(self) -> None:
        self._lines = None
        self.refresh()

    def render_line(self, y: int) -> Strip:
        if self._lines is None:
            self._lines = self.draw(self.state) if self.state else []
        return strip_of(self, self._lines[y] if y < len(self._lines) else Text(), self.size.width)

    async def on_click(self, event: events.Click) -> None:
        await run_clicked(self, event)
