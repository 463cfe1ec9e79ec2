"""A framed pane that scrolls. It binds no keys: the screen has them all, and calls these methods."""

from rich.text import Text
from textual import events
from textual.content import Content
from textual.scroll_view import ScrollView

from ctxdbg.report.page import Piece, cell, styled
from ctxdbg.tui.state import State
from ctxdbg.tui.widgets.canvas import run_clicked


class Pane(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False

    def show(self, state: State) -> None:
        raise NotImplementedError

    def move(self, rows: int) -> None:
        self.scroll_to_row(self.scroll_offset.y + rows)

    def choose(self) -> None:
        """Answer Enter."""

    @property
    def room(self) -> int:
        """The cells that a row has."""
        return self.scrollable_content_region.width

    def scroll_to_row(self, row: int) -> None:
        self.scroll_to(y=row, animate=False, immediate=True, force=True)

    def label(self, title: Piece, subtitle: Piece = "") -> None:
        """Write on the frame, which would read a string as markup."""
        self.border_title, self.border_subtitle = self._content(title), self._content(subtitle)

    def _content(self, piece: Piece) -> Content:
        text: Text = styled(piece)
        return Content.from_rich_text(cell(text, text.cell_len) if text else text, self.app.console)

    async def on_click(self, event: events.Click) -> None:
        await run_clicked(self, event)
