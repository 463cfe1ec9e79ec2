"""Styled text as lines of the screen, and text that can be clicked."""

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.strip import Strip
from textual.widget import Widget

from ctxdbg.output.terminal.page import Piece, cell, styled
from ctxdbg.output.tui.state import State


def clickable(action: str, *pieces: Piece) -> Text:
    text = styled(*pieces)
    text.apply_meta({"action": action})
    return text


async def run_clicked(widget: Widget, event: events.Click) -> None:
    if action := event.style.meta.get("action"):
        await widget.screen.run_action(action)


def ends(left: Text, right: Text, width: int) -> Text:
    """Put two texts at the ends of a line. If they do not fit, the left one is cut."""
    return styled(cell(left, width - right.cell_len - 1), " ", right) if right else left


def strip_of(text: Text, width: int, base: Style, console: Console) -> Strip:
    """Fit a line to the width. This runs for every row of every frame, so it copies only what is too long."""
    if (spare := width - text.cell_len) < 0 or "\n" in text.plain or "\t" in text.plain:
        text, spare = cell(text, width), 0
    segments = [Segment(words, base + style) for words, style, _ in text.render(console) if words]
    return Strip([*segments, Segment(" " * spare, base)], width)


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
        self.state = state
        if (lines := self.draw(state) if self.size else None) != self._lines or lines is None:
            self._lines = lines
            self.refresh()

    def on_resize(self) -> None:
        self._lines = None
        self.refresh()

    def render_line(self, y: int) -> Strip:
        if self._lines is None:
            self._lines = self.draw(self.state) if self.state else []
        line = self._lines[y] if y < len(self._lines) else Text()
        return strip_of(line, self.size.width, self.rich_style, self.app.console)

    async def on_click(self, event: events.Click) -> None:
        await run_clicked(self, event)
