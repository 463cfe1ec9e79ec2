"""Opens a trace as lines of UTF-8. It decompresses the file and converts its encoding if needed."""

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
"""A long session can compress about 2,000-fold, because it repeats itself. A zip bomb goes far higher."""
HIGHEST_GZIP_EXPANSION = 400
"""gzip has a lower limit, because it compresses logs only up to 100-fold, and zip bombs 1,000-fold."""

Progress = Callable[[int], None]
"""A callback that receives the number of bytes read since its last call."""

_CHUNK = 1 << 20
_UNPACKED_CHUNK = 1 << 17
_SMALL_READ_BYTES = 256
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
    """Yield a file's lines. If a compressed file is cut off, raise `RecordError` after its last good line.

    `only` selects a range of bytes. The lines before it are yielded as blank lines, to keep the line numbers.
    """
    try:
        with open_bytes(path) as file:
            skipped_lines = _skip_bytes(file, only.start) if only else 0
            yield from repeat(b"\n", skipped_lines)
            source = _ProgressReader(file, progress, len(only) if only else sys.maxsize)
            stream = _decompressed(path, io.BufferedReader(source, _CHUNK))
            stream = _converted_to_utf8(path, stream, charset or Charset())
            for number, line in enumerate(
                iter(lambda: stream.readline(LONGEST_RECORD), b""), skipped_lines + 1
            ):
                if len(line) == LONGEST_RECORD:
                    limit = f"{LONGEST_RECORD >> 20} MB"
                    raise InputError(f"{path}: line {number} is longer than the limit of {limit}")
                yield line
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def peek(
    lines: Iterator[bytes], enough: Callable[[list[bytes]], bool]
) -> tuple[list[bytes], Iterator[bytes]]:
    """Return the first lines, and an iterator over all lines. A read error is raised by that iterator."""
    head: list[bytes] = []
    try:
        for line in lines:
            head.append(line)
            if enough(head):
                break
    except RecordError as error:
        return head, _lines_then_error(head, error)
    return head, chain(head, lines)


def _lines_then_error(lines: list[bytes], error: RecordError) -> Iterator[bytes]:
    yield from lines
    raise error


def _skip_bytes(file: IO[bytes], size: int) -> int:
    """Read past `size` bytes, and return the number of lines in them."""
    lines = 0
    while chunk := file.read(min(_CHUNK, size)):
        lines += len(chunk) - len(chunk.replace(b"\n", b""))  # This is several times as fast as `count`.
        size -= len(chunk)
    return lines


def _decompressed(path: str, stream: "io.BufferedReader[Any]") -> "io.BufferedReader[Any]":
    head = stream.peek(1)[:1024]
    if is_utf8(head):
        return stream
    from xopen import xopen

    archive: Any = xopen(stream, "rb", threads=0)
    limit = HIGHEST_GZIP_EXPANSION if head.startswith(b"\x1f\x8b") else HIGHEST_EXPANSION
    return stream if archive is stream else _buffered(_decompress_within_limit(path, archive, stream, limit))


def _converted_to_utf8(
    path: str, stream: "io.BufferedReader[Any]", charset: Charset
) -> "io.BufferedReader[Any]":
    head = stream.peek(1)
    encoding = charset.name
    if not is_utf8(head) and (not encoding or b"\0" in head[:64]):
        detected = detect(head)
        if detected.encoding is None:
            hint = "ctxdbg reads JSON, JSON Lines, CSV and YAML, also in gzip, zstd, bzip2 or xz."
            raise BinaryError(f"{path} is a binary file ({detected.media_type})", hint, detected.media_type)
        encoding = encoding or detected.encoding
    return _buffered(charset.to_utf8(iter(stream.read1, b""), encoding)) if encoding else stream


def _decompress_within_limit(
    path: str, archive: io.BufferedIOBase, packed: "io.BufferedReader[Any]", limit: int
) -> Iterator[bytes]:
    expanded = 0
    for chunk in _decompressed_chunks(archive, packed):
        if (expanded := expanded + len(chunk)) > max(_EXPANSION_CHECKED_FROM, limit * packed.tell()):
            raise InputError(
                f"{path} expands to more than {limit:,} times its size, which is the limit",
                "If you trust the file, unpack it first.",
            )
        yield chunk


def _decompressed_chunks(archive: io.BufferedIOBase, packed: "io.BufferedReader[Any]") -> Iterator[bytes]:
    """Yield the decompressed data. Reads near the end are small, because a failed read loses its data."""
    while True:
        size = _UNPACKED_CHUNK if len(packed.peek(1)) > _UNPACKED_CHUNK else _SMALL_READ_BYTES
        chunk = bytearray()
        try:
            while len(chunk) < _UNPACKED_CHUNK and (piece := archive.read1(size)):
                chunk += piece
        except Exception:  # Each compression library raises different errors.
            yield from filter(None, [bytes(chunk)])
            raise RecordError("the compressed data is damaged or cut off here") from None
        if not chunk:
            return
        yield bytes(chunk)


def _buffered(chunks: Iterator[bytes]) -> "io.BufferedReader[Any]":
    return io.BufferedReader(_IteratorReader(chunks), _CHUNK)


class _ProgressReader(io.RawIOBase):
    """Wraps a file to report progress, to stop after `most` bytes, and to support `tell` on a pipe."""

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


class _IteratorReader(io.RawIOBase):
    """Wraps an iterator of bytes as a readable file."""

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
