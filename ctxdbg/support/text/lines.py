"""Scans a text line by line, so that a prompt which changes in one place is read only there."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

_LINES_KEPT = 1 << 11


def by_line(scan: Callable[[str], Iterable[T]]) -> Callable[[str], Iterator[tuple[int, T]]]:
    """Make a scan of texts from one of lines. Each result comes with the offset of its line."""

    @lru_cache(maxsize=_LINES_KEPT)
    def remembered(line: str) -> tuple[T, ...]:
        return tuple(scan(line))

    def scan_text(text: str) -> Iterator[tuple[int, T]]:
        offset = 0
        for line in text.split("\n"):
            for found in remembered(line):
                yield offset, found
            offset += len(line) + 1

    return scan_text
