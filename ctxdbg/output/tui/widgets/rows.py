"""A list with a cursor, of any length."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Size

from ctxdbg.output.terminal.page import styled
from ctxdbg.output.tui.state import State
from ctxdbg.output.tui.widgets.pane import Pane

Row = TypeVar("Row")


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
