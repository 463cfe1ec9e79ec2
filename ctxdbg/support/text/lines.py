"""Scans a text line by line with a cache, so that only the changed lines of a prompt are scanned again."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

_CACHED_LINES = 1 << 11


def by_line(scan: Callable[[str], Iterable[T]]) -> Callable[[str], Iterator[tuple[int, T]]]:
    """Turn a line scanner into a text scanner. Each result comes with the offset of its line."""

    @lru_cache(maxsize=_CACHED_LINES)
    def cached_scan(line: str) -> tuple[T, ...]:
        return tuple(scan(line))

    def scan_text(text: str) -> Iterator[tuple[int, T]]:
        offset = 0
        for line in text.split("\n"):
            for result in cached_scan(line):
                yield offset, result
            offset += len(line) + 1

    return scan_text
