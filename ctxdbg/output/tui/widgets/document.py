"""Styled text of any size, wrapped to a width. Wrapping finds offsets only; a row is styled when shown."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from rich.cells import cell_len
from rich.style import StyleType
from rich.text import Text

from ctxdbg.support.text.display import safe

Run = tuple[str, StyleType]

_MATCH = "bold black on #f2cc60"
_LONGEST_MATCH = 500


class Document:
    def __init__(self, runs: Iterable[Run], width: int, marking: re.Pattern[str] | None = None) -> None:
        pieces = [(safe(text).replace("\t", "    "), style) for text, style in runs]
        self._text = "".join(text for text, _ in pieces)
        self._styles = [style for _, style in pieces]
        self._starts = [0, *accumulate(len(text) for text, _ in pieces)]
        self._marking = marking
        self._rows = list(_wrap(self._text, max(width, 2)))
        match = marking.search(self._text) if marking else None
        self.first_match = bisect_right(self._rows, (match.start() + 1,)) - 1 if match else None

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, number: int) -> Text:
        start, end, indent = self._rows[number]
        text = Text(" " * indent)
        run = bisect_right(self._starts, start) - 1
        while self._starts[run] < end:
            left, right = max(start, self._starts[run]), min(end, self._starts[run + 1])
            text.append(self._text[left:right], self._styles[run])
            run += 1
        if self._marking:
            around = max(start - _LONGEST_MATCH, 0), end + _LONGEST_MATCH
            for match in self._marking.finditer(self._text, *around):
                if match.end() > start and match.start() < end:
                    text.stylize(_MATCH, indent + max(match.start() - start, 0), indent + match.end() - start)
        return text


def _wrap(text: str, width: int) -> Iterator[tuple[int, int, int]]:
    """Yield each row's start, end and indent. A line's later rows hang under its first word."""
    start = 0
    while start < len(text):
        end = text.find("\n", start) % (len(text) + 1)
        head = text[start : min(end, start + width // 2)]
        hanging, indent = len(head) - len(head.lstrip(" ")), 0
        while (stop := _row_end(text, start, end, width - indent)) < end:
            yield start, stop, indent
            start, indent = stop + (text[stop] == " "), hanging
        yield start, end, indent
        start = end + 1


def _row_end(text: str, start: int, end: int, width: int) -> int:
    piece = text[start : min(end, start + width)]
    while not piece.isascii() and len(piece) > 1 and (excess := cell_len(piece) - width) > 0:
        piece = piece[: -((excess + 1) // 2)] or piece[0]
    stop = start + len(piece)
    # Chinese may break anywhere; other text breaks at a space, if there is one near.
    if stop == end or not text[stop].isascii():
        return stop
    space = text.rfind(" ", start + len(piece) // 2, stop + 1)
    return space if space > start else stop
