"""A framed pane that scrolls. It binds no keys: the screen has them all, and calls these methods."""

from rich.style import Style
from rich.text import Text
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ctxdbg.output.terminal.page import Piece, cell, styled
from ctxdbg.output.tui.state import State
from ctxdbg.output.tui.widgets.canvas import run_clicked, strip_of


class Pane(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False
    _frame = 0, Style()
    _label: tuple[Piece, Piece] = "", ""

    def show(self, state: State) -> None:
        raise NotImplementedError

    def line(self, number: int, width: int) -> tuple[Text, Style | None]:
        """Return a row, and a style for its whole width."""
        raise NotImplementedError

    def render_lines(self, crop: Region) -> list[Strip]:
        self._frame = self.room, self.rich_style  # too slow to work out for each line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        width, base = self._frame
        text, style = self.line(y + self.scroll_offset.y, width)
        return strip_of(text, width, base + style, self.app.console)

    def move(self, rows: int) -> None:
        self.scroll_to_row(self.scroll_offset.y + rows)

    def choose(self) -> None:
        """Handle the Enter key."""

    @property
    def room(self) -> int:
        """The width of a row, in cells."""
        return self.scrollable_content_region.width

    def scroll_to_row(self, row: int) -> None:
        self.scroll_to(y=row, animate=False, immediate=True, force=True)

    def label(self, title: Piece, subtitle: Piece = "") -> None:
        """Set the titles on the frame. Plain strings would be read as markup, so they are converted."""
        if (title, subtitle) != self._label:
            self._label = title, subtitle
            self.border_title, self.border_subtitle = self._content(title), self._content(subtitle)

    def _content(self, piece: Piece) -> Content:
        text: Text = styled(piece)
        return Content.from_rich_text(cell(text, text.cell_len) if text else text, self.app.console)

    async def on_click(self, event: events.Click) -> None:
        await run_clicked(self, event)
