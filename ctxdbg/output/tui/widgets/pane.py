"""A framed pane that scrolls, and one that lists rows. The screen binds all keys and calls their methods."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ctxdbg.output.terminal.page import Piece, cell, styled
from ctxdbg.output.tui.state import State
from ctxdbg.output.tui.widgets.canvas import run_clicked, strip_of

Row = TypeVar("Row")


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


class Rows(Pane, Generic[Row]):
    EMPTY = ""
    """The text to show when there are no rows."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows: Sequence[Row] = ()
        self.cursor = 0
        self._height = 0
        self._state: State | None = None

    @property
    def state(self) -> State:
        assert self._state is not None
        return self._state

    def draw(self, row: Row, width: int) -> Text:
        raise NotImplementedError

    def moved(self) -> None:
        """The user has moved the cursor."""

    def clicked(self, *, again: bool) -> None:
        """`again` is True if the row was already selected."""
        self.choose()

    @property
    def selected(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def fill(self, rows: Sequence[Row], cursor: int, *, scroll: bool = True) -> None:
        self.rows = rows
        self.virtual_size = Size(0, len(rows))
        self._place_cursor(cursor, scroll=scroll)

    def move(self, rows: int) -> None:
        self._place_cursor(self.cursor + rows)
        self.moved()

    def _place_cursor(self, cursor: int, *, scroll: bool = True) -> None:
        self.cursor = max(min(cursor, len(self.rows) - 1), 0)
        if scroll and (height := self.size.height):
            margin = min(2, (height - 1) // 2)
            lowest, highest = self.cursor + margin + 1 - height, self.cursor - margin
            self.scroll_to_row(min(max(self.scroll_offset.y, lowest), highest))
        self.refresh()

    def on_resize(self) -> None:
        if self._height != self.size.height:
            self._height = self.size.height
            self._place_cursor(self.cursor)

    async def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := offset.y + self.scroll_offset.y) < len(self.rows):
            again = index == self.cursor
            self._place_cursor(index, scroll=False)
            self.moved()
            self.clicked(again=again)

    def line(self, number: int, width: int) -> tuple[Text, Style | None]:
        if number >= len(self.rows):
            return styled(("" if number else f" {self.EMPTY}", "dim")), None
        chosen = number == self.cursor
        text = styled(("▌", "blue") if chosen else " ", self.draw(self.rows[number], width - 2))
        return text, Style(bgcolor=self.app.theme_variables["cursor"]) if chosen else None
