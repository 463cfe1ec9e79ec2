"""Opens a file or standard input as lines, whatever its compression and Unicode form."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import IO, Any

from ctxdbg.errors import InputError, RecordError
from ctxdbg.records.locations import open_bytes

LONGEST_RECORD = 256 << 20
HIGHEST_EXPANSION = 400
"""Real logs expand up to about 100-fold, and gzip bombs 1,000-fold."""

Progress = Callable[[int], None]
"""Is told how many more bytes of the file have been read."""

_CHUNK = 1 << 20
_EXPANSION_CHECKED_FROM = 32 << 20
_UNICODE_FORMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OTHER_FILES = {
    b"PK\x03\x04": "a zip archive; unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it first",
    b"\xfd7zXZ": "compressed with xz; unpack it first",
    b"BZh9": "compressed with bzip2; unpack it first",
    b"SQLite format": "an SQLite database",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}


def open_lines(path: str, progress: Progress | None = None, only: range | None = None) -> Iterator[bytes]:
    """Yield a file's lines. If a compressed file breaks off, raise `RecordError` after its last good line.

    With `only` a slice of its bytes, the lines before that come blank, so that all keep their numbers.
    """
    try:
        with open_bytes(path) as file:
            passed = _pass_over(file, only.start) if only else 0
            yield from repeat(b"\n", passed)
            stream = _plain_stream(path, _Counted(file, progress, len(only) if only else sys.maxsize))
            for number, line in enumerate(iter(lambda: stream.readline(LONGEST_RECORD), b""), passed + 1):
                if len(line) == LONGEST_RECORD:
                    limit = f"{LONGEST_RECORD >> 20} MB"
                    raise InputError(f"{path}: line {number} is longer than the limit of {limit}")
                yield line
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise RecordError("the compressed data is damaged or breaks off here") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def _pass_over(file: IO[bytes], size: int) -> int:
    """Return how many lines there were."""
    lines = 0
    while chunk := file.read(min(_CHUNK, size)):
        lines += len(chunk) - len(chunk.replace(b"\n", b""))  # several times as fast as `count`
        size -= len(chunk)
    return lines


def _plain_stream(path: str, source: "_Counted") -> "io.BufferedReader[Any]":
    stream: io.BufferedReader[Any] = io.BufferedReader(source, _CHUNK)
    if stream.peek(2).startswith(b"\x1f\x8b"):
        stream = _buffered(_expand(path, gzip.GzipFile(fileobj=stream)))
    head = stream.peek(64)[:64]
    for magic, description in _OTHER_FILES.items():
        if head.startswith(magic):
            raise InputError(
                f"{path} is {description}", "ctxdbg reads JSON, JSON Lines and YAML, plain or gzipped."
            )
    if encoding := _wide_encoding(head):
        chunks = codecs.iterdecode(iter(lambda wide=stream: wide.read(_CHUNK), b""), encoding, "replace")  # type: ignore[misc]
        return _buffered(chunk.encode() for chunk in chunks)
    if b"\0" in head:
        raise InputError(f"{path} is a binary file, not JSON")
    return stream


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _UNICODE_FORMS:
        if head.startswith(mark):
            return encoding
    zeros = "".join("x" if byte else "0" for byte in head[:4])
    return {"x0x0": "utf-16-le", "0x0x": "utf-16-be"}.get(zeros)


def _expand(path: str, archive: gzip.GzipFile) -> Iterator[bytes]:
    expanded = 0
    while chunk := archive.read1(_CHUNK):
        expanded += len(chunk)
        if expanded > max(_EXPANSION_CHECKED_FROM, HIGHEST_EXPANSION * archive.fileobj.tell()):  # type: ignore[union-attr]
            raise InputError(
                f"{path} expands more than {HIGHEST_EXPANSION}-fold, which is the limit",
                "If you trust the file, unpack it first.",
            )
        yield chunk


def _buffered(chunks: Iterator[bytes]) -> "io.BufferedReader[Any]":
    return io.BufferedReader(_Chunks(chunks), _CHUNK)


class _Counted(io.RawIOBase):
    """A file that reports what is read from it, and knows its position even if it is a pipe."""

    def __init__(self, file: IO[bytes], progress: Progress | None, most: int) -> None:
        self._file: Any = file
        self._most = most
        self._progress = progress
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(memoryview(buffer)[: self._most - self._position])
        self._position += count
        if self._progress:
            self._progress(count)
        return count


class _Chunks(io.RawIOBase):
    """An iterator of bytes, as a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._rest or next(self._chunks, b"")
        count = min(len(chunk), len(buffer))
        buffer[:count], self._rest = chunk[:count], chunk[count:]
        return count
