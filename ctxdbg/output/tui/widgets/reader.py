"""A pane that shows a text. A long text is laid out on another thread."""

import re
import threading
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import NamedTuple

from rich.console import Console
from rich.text import Text
from textual.geometry import Size
from textual.message import Message
from textual.worker import get_current_worker

from ctxdbg.output.terminal.page import Page, Piece, styled
from ctxdbg.output.tui.widgets.document import Document, Run
from ctxdbg.output.tui.widgets.pane import Pane

_PATIENCE_SECONDS = 0.15
_LONGEST_PARAGRAPH = 20_000


class PaneText(NamedTuple):
    subject: Hashable
    """While it stays the same, so does the scroll position."""
    write: Callable[[int], Iterable[Run]]
    """Returns the text for a given width."""
    slow: bool = False
    marking: re.Pattern[str] | None = None
    copy: Callable[[], str] | None = None
    """The text to copy, where that is not what `write` gives."""


class Reader(Pane):
    class Prepared(Message, bubble=False):
        def __init__(self, reading: PaneText, document: Document) -> None:
            super().__init__()
            self.reading, self.document = reading, document

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.reading: PaneText | None = None
        self.waiting = False
        self._document = Document((), 0)
        self._shown: Hashable = None
        self._width = 0
        self._inputs: tuple[object, ...] = ()
        self._one_at_a_time = threading.Lock()

    def inputs_changed(self, *inputs: object) -> bool:
        """True if the text must be made again, because these differ from those of the last call."""
        changed, self._inputs = inputs != self._inputs, inputs
        return changed

    def read(self, reading: PaneText) -> None:
        self.reading, self._width = reading, self.room
        self.waiting = reading.slow and self._width > 0
        if self.waiting:
            prepare = partial(self._prepare, reading, self._width)
            self.run_worker(prepare, "prepare", description="prepare", thread=True, exclusive=True)
            self.set_timer(_PATIENCE_SECONDS, partial(self._show_placeholder, reading))
        elif self._width:
            self._take(reading, Document(reading.write(self._width), self._width, reading.marking))

    def text(self) -> str:
        if self.reading is None:
            return ""
        if self.reading.copy:
            return self.reading.copy()
        return "".join(text for text, _ in self.reading.write(self.room))

    def on_resize(self) -> None:
        if self.reading and self.room != self._width:
            self.read(self.reading._replace())

    def on_reader_prepared(self, message: Prepared) -> None:
        if message.reading is self.reading:
            self.waiting = False
            self._take(message.reading, message.document)

    def _prepare(self, reading: PaneText, width: int) -> None:
        with self._one_at_a_time:
            if not get_current_worker().is_cancelled:
                document = Document(reading.write(width), width, reading.marking)
                self.post_message(self.Prepared(reading, document))

    def _show_placeholder(self, reading: PaneText) -> None:
        if self.waiting and reading is self.reading and self._shown != (reading.subject, reading.marking):
            self._take(reading._replace(subject=None), Document([("Preparing…", "dim")], self.room))

    def _take(self, reading: PaneText, document: Document) -> None:
        self._document = document
        self.virtual_size = Size(0, len(document))
        if self._shown != (reading.subject, reading.marking):
            match = document.first_match or 0
            self.scroll_to_row(match - self.size.height // 3 if match >= self.size.height else 0)
        self._shown = reading.subject, reading.marking
        self.refresh()

    def line(self, number: int, width: int) -> tuple[Text, None]:
        return self._document.row(number) if number < len(self._document) else Text(), None


class Sheet(Page):
    """Collects the lines of a report, so that the replay can show what the command line prints."""

    def __init__(self, width: int) -> None:
        super().__init__(Console(width=width, markup=False, emoji=False, highlight=False))
        self.width, self.colour = width, True
        self.runs: list[Run] = []

    def line(self, *pieces: Piece, keep_lines: bool = False) -> None:
        text = styled(*pieces)
        text.rstrip()
        if text or self.runs:
            self.runs += [(part.text, part.style or "") for part in text.render(self.console, end="\n")]

    def paragraph(
        self, *pieces: Piece, lead: Piece = "", most_lines: int | None = None, keep_lines: bool = False
    ) -> bool:
        if most_lines is None and len(styled(*pieces)) > _LONGEST_PARAGRAPH:
            self.line(lead, *pieces)  # a `Document` wraps it many times as fast
            return False
        return super().paragraph(*pieces, lead=lead, most_lines=most_lines, keep_lines=keep_lines)

    def more(self, count: int, noun: str, flag: str = "--all", indent: int = 2) -> None:
        super().more(count, noun, "Enter", indent)
