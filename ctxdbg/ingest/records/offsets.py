"""Reads a file from a given line on, and splits a file into slices that workers can read in parallel."""

import os
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import IO, NamedTuple, Self

from ctxdbg.errors import InputError
from ctxdbg.ingest.records.streams import LONGEST_RECORD, open_lines
from ctxdbg.support.text.encodings import is_utf8

_CHUNK_BYTES = 1 << 18
_SAMPLE_BYTES = 1024

_FIRST_SHARE = 0.9
"""The first slice is smaller, because the process that reads it must also collect the other slices."""


class FileStamp(NamedTuple):
    """The state of a file at one moment, with its first and last bytes."""

    path: str
    inode: int
    size: int
    modified: int
    head: bytes
    tail: bytes

    @classmethod
    def of(cls, path: str) -> Self:
        with Path(path).open("rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            head = file.read(min(_SAMPLE_BYTES, status.st_size))
            file.seek(status.st_size - len(head))
            return cls(path, status.st_ino, status.st_size, status.st_mtime_ns, head, file.read(len(head)))

    @property
    def is_plain_utf8(self) -> bool:
        """True if the file is not compressed and not in another encoding, so we can seek to a line."""
        return is_utf8(self.head)

    def is_unchanged(self) -> bool:
        status = Path(self.path).stat()
        return (status.st_ino, status.st_size, status.st_mtime_ns) == (self.inode, self.size, self.modified)

    def grew_from(self, earlier: "FileStamp") -> bool:
        """True if data was only appended. False if the file was truncated, rewritten or rotated."""
        if self.inode != earlier.inode or self.size <= earlier.size or not self.head.startswith(earlier.head):
            return False
        with Path(self.path).open("rb", buffering=0) as file:
            file.seek(earlier.size - len(earlier.tail))
            return file.read(len(earlier.tail)) == earlier.tail


class LineIndex:
    """Finds a line by its number. It remembers how many lines end before each chunk that it has read."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._stamp: FileStamp | None = None
        self._lines_before_chunk = [0]

    def lines_from(self, number: int) -> Iterator[bytes]:
        try:
            earlier, self._stamp = self._stamp, FileStamp.of(self._path)
            if earlier and earlier != self._stamp and not self._stamp.grew_from(earlier):
                self._lines_before_chunk = [0]
            if self._stamp.is_plain_utf8:
                yield from self._seek(number)
            else:
                yield from islice(open_lines(self._path), number - 1, None)
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror or error}") from None

    def _seek(self, number: int) -> Iterator[bytes]:
        with Path(self._path).open("rb") as file:
            file.seek((len(self._lines_before_chunk) - 1) * _CHUNK_BYTES)
            while (
                self._lines_before_chunk[-1] < number - 1
                and len(chunk := file.read(_CHUNK_BYTES)) == _CHUNK_BYTES
            ):
                self._lines_before_chunk.append(self._lines_before_chunk[-1] + chunk.count(b"\n"))
            start = max(bisect_left(self._lines_before_chunk, number - 1) - 1, 0)
            file.seek(start * _CHUNK_BYTES)
            lines = iter(lambda: file.readline(LONGEST_RECORD), b"")
            yield from islice(lines, number - 1 - self._lines_before_chunk[start], None)


def split_into_slices(path: str, size: int, most: int) -> list[range]:
    """Split a file into at most `most` byte ranges. Only a plain JSON Lines file can be split."""
    cuts = {0, size}
    with Path(path).open("rb") as file:
        if starts_as_json_lines(file):
            targets = (int(size * (number + _FIRST_SHARE) / most) for number in range(most - 1))
            cuts.update(min(next_record(file, target), size) for target in targets)
    return [range(start, stop) for start, stop in pairwise(sorted(cuts))]


def starts_as_json_lines(file: IO[bytes]) -> bool:
    return file.read(2) == b'{"'


def next_record(file: IO[bytes], offset: int) -> int:
    """Return the position of the first record after `offset`, or the end of the file."""
    if offset == 0:
        return 0
    file.seek(offset)
    before = file.readline()
    while (line := file.readline()) and not is_between_records(before, line):
        before = line
    return file.tell() - len(line)


def is_between_records(before: bytes, line: bytes) -> bool:
    """True if `line` starts a new record. Inside one JSON value, a comma would come before it."""
    return line.startswith(b'{"') and before.endswith((b"}\n", b"}\r\n"))
