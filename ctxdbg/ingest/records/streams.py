"""Opens a trace as lines of UTF-8, whatever its compression and text encoding."""

import io
import sys
from collections.abc import Callable, Iterator
from itertools import chain, repeat
from typing import IO, Any

from ctxdbg.errors import InputError, RecordError
from ctxdbg.ingest.records.charset import Charset
from ctxdbg.ingest.records.locations import open_bytes
from ctxdbg.support.text.encodings import detect, is_utf8

LONGEST_RECORD = 256 << 20
HIGHEST_EXPANSION = 5_000
"""What a long session resends can pack some 2,000-fold, and a bomb far more."""
HIGHEST_GZIP_EXPANSION = 400
"""gzip looks back too little to see what is resent: logs expand up to 100-fold, and bombs 1,000-fold."""

Progress = Callable[[int], None]
"""Is told how many more bytes of the file have been read."""

_CHUNK = 1 << 20
_UNPACKED_CHUNK = 1 << 17
_LAST_READS = 256
_EXPANSION_CHECKED_FROM = 32 << 20


class BinaryError(InputError):
    def __init__(self, message: str, hint: str = "", media_type: str = "") -> None:
        super().__init__(message, hint)
        self.media_type = media_type


def open_lines(
    path: str,
    progress: Progress | None = None,
    only: range | None = None,
    charset: Charset | None = None,
) -> Iterator[bytes]:
    """Yield a file's lines. If a compressed file breaks off, raise `RecordError` after its last good line.

    With `only` a slice of its bytes, the lines before that come blank, so that all keep their numbers.
    """
    try:
        with open_bytes(path) as file:
            passed = _pass_over(file, only.start) if only else 0
            yield from repeat(b"\n", passed)
            source = _Counted(file, progress, len(only) if only else sys.maxsize)
            stream = _in_utf8(path, _unpacked(path, io.BufferedReader(source, _CHUNK)), charset or Charset())
            for number, line in enumerate(iter(lambda: stream.readline(LONGEST_RECORD), b""), passed + 1):
                if len(line) == LONGEST_RECORD:
                    limit = f"{LONGEST_RECORD >> 20} MB"
                    raise InputError(f"{path}: line {number} is longer than the limit of {limit}")
                yield line
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def peek(
    lines: Iterator[bytes], enough: Callable[[list[bytes]], bool]
) -> tuple[list[bytes], Iterator[bytes]]:
    """Return the first lines, and all the lines again, with any break still in its place."""
    head: list[bytes] = []
    try:
        for line in lines:
            head.append(line)
            if enough(head):
                break
    except RecordError as error:
        return head, _breaking_off(head, error)
    return head, chain(head, lines)


def _breaking_off(lines: list[bytes], error: RecordError) -> Iterator[bytes]:
    yield from lines
    raise error


def _pass_over(file: IO[bytes], size: int) -> int:
    """Return how many lines there were."""
    lines = 0
    while chunk := file.read(min(_CHUNK, size)):
        lines += len(chunk) - len(chunk.replace(b"\n", b""))  # several times as fast as `count`
        size -= len(chunk)
    return lines


def _unpacked(path: str, stream: "io.BufferedReader[Any]") -> "io.BufferedReader[Any]":
    head = stream.peek(1)[:1024]
    if is_utf8(head):
        return stream
    from xopen import xopen

    archive: Any = xopen(stream, "rb", threads=0)
    limit = HIGHEST_GZIP_EXPANSION if head.startswith(b"\x1f\x8b") else HIGHEST_EXPANSION
    return stream if archive is stream else _buffered(_expand(path, archive, stream, limit))


def _in_utf8(path: str, stream: "io.BufferedReader[Any]", charset: Charset) -> "io.BufferedReader[Any]":
    head = stream.peek(1)
    encoding = charset.name
    if not is_utf8(head) and (not encoding or b"\0" in head[:64]):
        found = detect(head)
        if found.encoding is None:
            hint = "ctxdbg reads JSON, JSON Lines, CSV and YAML, also in gzip, zstd, bzip2 or xz."
            raise BinaryError(f"{path} is a binary file ({found.media_type})", hint, found.media_type)
        encoding = encoding or found.encoding
    return _buffered(charset.to_utf8(iter(stream.read1, b""), encoding)) if encoding else stream


def _expand(
    path: str, archive: io.BufferedIOBase, packed: "io.BufferedReader[Any]", limit: int
) -> Iterator[bytes]:
    expanded = 0
    for chunk in _whole_chunks(archive, packed):
        if (expanded := expanded + len(chunk)) > max(_EXPANSION_CHECKED_FROM, limit * packed.tell()):
            raise InputError(
                f"{path} expands more than {limit:,}-fold, which is the limit",
                "If you trust the file, unpack it first.",
            )
        yield chunk


def _whole_chunks(archive: io.BufferedIOBase, packed: "io.BufferedReader[Any]") -> Iterator[bytes]:
    """A read that meets a cut-off end gives nothing, so little is asked for at once when the end is near."""
    while True:
        size, chunk = _UNPACKED_CHUNK if len(packed.peek(1)) > _UNPACKED_CHUNK else _LAST_READS, bytearray()
        try:
            while len(chunk) < _UNPACKED_CHUNK and (piece := archive.read1(size)):
                chunk += piece
        except Exception:  # each kind of compression has errors of its own
            yield from filter(None, [bytes(chunk)])
            raise RecordError("the compressed data is damaged or breaks off here") from None
        if not chunk:
            return
        yield bytes(chunk)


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
