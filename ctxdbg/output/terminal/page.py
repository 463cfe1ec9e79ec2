"""Prints to a terminal. Trace text that goes through here is never taken as markup or control codes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ctxdbg.support.text.display import plural, safe, without_commands

Piece = str | tuple[str, str] | Text
"""A string, a string with a style, or text that `styled` made."""

T = TypeVar("T")

_WIDEST = 120


def styled(*pieces: Piece) -> Text:
    """Join pieces into text. Strings are never read as markup."""
    text = Text()
    for piece in pieces:
        if isinstance(piece, Text):
            text.append_text(piece)
        elif isinstance(piece, str):
            text.append(safe(piece))
        else:
            text.append(safe(piece[0]), piece[1])
    return text


def cell(piece: Piece, width: int, *, right: bool = False) -> Text:
    """Fit a piece to exactly this many terminal cells, on one line."""
    text = styled(piece)
    if "\n" in text.plain or "\t" in text.plain:
        text.plain = text.plain.replace("\n", " ").replace("\t", " ")
    text.truncate(max(width, 1), overflow="ellipsis")
    padding = " " * (width - cell_len(text.plain))
    return styled(padding, text) if right else styled(text, padding)


def _on_one_line(text: Text) -> Text:
    return Text("\\n").join(text.split("\n")) if "\n" in text.plain else text


class Page:
    def __init__(self, console: Console | None = None) -> None:
        self.console = console or Console(markup=False, emoji=False, highlight=False)
        self.console.size = self.console.size  # Otherwise Rich asks the terminal again for each line.
        self.width = max(40, min(self.console.width, _WIDEST))
        self.colour = self.console.color_system is not None and not self.console.no_color
        self.lines = 0
        """How many lines have been printed."""

    def line(self, *pieces: Piece, keep_lines: bool = False) -> None:
        """Print without wrapping, so that a command or a whole text can be copied."""
        text = styled(*pieces) if keep_lines else _on_one_line(styled(*pieces))
        text.rstrip()
        if (harmless := without_commands(text.plain)) != text.plain:
            text = Text(harmless)
        self.lines += 1
        self.console.print(text, soft_wrap=True)

    def row(self, *pieces: Piece) -> None:
        """Print one line, cut at the page's edge."""
        text = styled(*pieces)
        text.rstrip()
        self.line(cell(text, self.width))

    def heading(self, title: str, *detail: Piece) -> None:
        self.line()
        self.paragraph((title, "bold"), "  " if detail else "", *detail)

    def paragraph(
        self, *pieces: Piece, lead: Piece = "", most_lines: int | None = None, keep_lines: bool = False
    ) -> bool:
        """Print wrapped text, indented by the width of `lead`. Return True if it was cut."""
        opening = styled(lead)
        indent = " " * opening.cell_len
        text = styled(*pieces) if keep_lines else _on_one_line(styled(*pieces))
        wrapped = self._wrapped(text, max(self.width - len(indent), 10))
        lines = list(islice(wrapped, None if most_lines is None else most_lines + 1))
        for number, line in enumerate(lines[:most_lines]):
            if number + 1 == most_lines and len(lines) > most_lines:
                line.rstrip()
                line.truncate(self.width - len(indent) - 1)
                line.append("…")
            self.line(indent if number else opening, line)
        return most_lines is not None and len(lines) > most_lines

    def _wrapped(self, text: Text, width: int) -> Iterator[Text]:
        """Rich is slow to wrap, so it gets only the lines that need it, as the caller asks for them."""
        for line in text.split(allow_blank=True):
            fits = line.cell_len <= width and "\t" not in line.plain
            yield from [line] if fits else line.wrap(self.console, width, overflow="fold")

    def note(self, text: str, lead: str = "") -> None:
        self.paragraph((text, "dim"), lead=(lead, "dim"))

    def command(self, command: str, lead: str = "  $ ") -> None:
        self.line((lead, "dim"), (command, "cyan"))

    def more(self, count: int, noun: str, flag: str = "--all", indent: int = 2) -> None:
        """Say how many items were left out, if any, and which flag shows them."""
        if count > 0:
            them = "them" if count > 1 else "it"
            self.note(f"⋮ {plural(count, f'more {noun}')}; {flag} shows {them}", " " * indent)

    def first(
        self, items: Sequence[T], most: int | None, noun: str, flag: str = "--all", indent: int = 2
    ) -> Iterator[T]:
        """Yield the first few items for the caller to print, and then say how many were left out."""
        yield from items[:most]
        self.more(len(items) - len(items[:most]), noun, flag, indent)

    def flow(self, items: Iterable[Piece], indent: int = 2) -> None:
        """Print items side by side, and break lines only between them."""
        line = Text()
        for item in map(styled, items):
            if line and indent + line.cell_len + item.cell_len > self.width:
                self.row(" " * indent, line)
                line = Text()
            line = styled(line, item, "  ")
        if line:
            self.row(" " * indent, line)

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[Piece]], align: str, indent: int = 2
    ) -> None:
        """Print columns. `align` has `<` or `>` for each. If they do not fit, the widest `<` is cut."""
        table = [[styled(piece) for piece in row] for row in rows]
        if any(header):
            table.insert(0, [styled((title, "dim")) for title in header])
        widths = [max((row[column].cell_len for row in table), default=0) for column in range(len(align))]
        flexible = [column for column, side in enumerate(align) if side == "<"]
        widths = [min(width, self.width) for width in widths]
        while flexible and indent + sum(width + 2 for width in widths if width) - 2 > self.width:
            widest = max(flexible, key=widths.__getitem__)
            if widths[widest] <= 6:
                break
            widths[widest] -= 1
        for row in table:
            cells = (
                cell(text, w, right=side == ">")
                for text, w, side in zip(row, widths, align, strict=True)
                if w
            )
            self.line(" " * indent, Text("  ").join(cells))
