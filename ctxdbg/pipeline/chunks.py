"""Splits the input into chunks that can be read in parallel, each with little memory."""

from collections.abc import Iterator
from itertools import chain, pairwise

from msgspec import Struct

from ctxdbg.config.fields import ReadOptions
from ctxdbg.errors import InputError, RecordError
from ctxdbg.ingest.formats.file import detect_format
from ctxdbg.ingest.formats.paths import Candidate
from ctxdbg.ingest.records import Charset, open_lines
from ctxdbg.ingest.records.locations import is_url, open_bytes, reading_from_memory
from ctxdbg.ingest.records.offsets import is_between_records, next_record, starts_as_json_lines
from ctxdbg.model import replace

SLICE_BYTES = 8 << 20
_MAX_SLICE_BYTES = 128 << 20
_LINES_PER_SLICE = 1_000
"""Long lines resend the same history, and each slice must parse it again. So such slices are larger."""
_LIKELY_EXPANSION = 32


class FileChunk(Struct, frozen=True):
    """A file, or a slice of a log whose lines can be read independently."""

    file: Candidate
    options: ReadOptions
    size: int
    """Its share of the file's bytes."""
    sliced: bool = False
    span: range | None = None
    """The slice holds the records that start in this byte range."""
    content: bytes | None = None
    """The bytes, if they come from a stream. Only one process can read a stream."""
    warning: str = ""
    """The guess that was needed to decode `content`."""

    def read(self) -> bytes | None:
        """Return its bytes, or None for a whole file, which the reader opens by itself."""
        if self.span is None:
            return self.content
        try:
            with open_bytes(self.file.path) as file:
                start, stop = (next_record(file, offset) for offset in (self.span.start, self.span.stop))
                file.seek(start)
                return file.read(stop - start)
        except OSError as error:
            raise InputError(f"{self.file.path}: {error.strerror or error}") from None


def chunks_of(file: Candidate, size: int, options: ReadOptions, *, streaming: bool) -> Iterator[FileChunk]:
    """Split a file. A compressed log is unpacked here and sliced only if `streaming` is set."""
    whole = FileChunk(file, options, size)
    if file.named and not size and not is_url(file.path):
        yield from _chunks_of_pipe(whole)
    elif size * _LIKELY_EXPANSION <= SLICE_BYTES or not (sliced := _as_sliced(whole)):
        yield whole
    elif line := _typical_line_length(file.path, size):
        count = -(-size // _slice_bytes(line))
        for start, stop in pairwise(size * number // count for number in range(count + 1)):
            yield replace(sliced, span=range(start, stop), size=stop - start) if count > 1 else whole
    else:
        yield from _streamed(sliced, _read_stream(whole)) if streaming else [whole]


def _as_sliced(whole: FileChunk, head: bytes | None = None) -> FileChunk | None:
    with reading_from_memory(whole.file.path, head):
        format_ = detect_format(whole.file.path)
    if format_ is None or not format_.sliceable or whole.options.input_format not in (None, format_.name):
        return None
    return replace(whole, sliced=True, options=replace(whole.options, input_format=format_.name))


def _chunks_of_pipe(whole: FileChunk) -> Iterator[FileChunk]:
    chunks = _read_stream(whole)
    head = next(chunks)
    if sliced := _as_sliced(whole, head.content):
        yield from _streamed(sliced, chain([head], chunks))
    else:
        read = [head, *chunks]
        yield replace(read[-1], content=b"".join(chunk.content or b"" for chunk in read))


def _streamed(sliced: FileChunk, chunks: Iterator[FileChunk]) -> Iterator[FileChunk]:
    options = replace(sliced.options, text_encoding=None)
    for number, chunk in enumerate(chunks):
        yield replace(chunk, options=options, sliced=True, size=0 if number else sliced.size)


def _read_stream(whole: FileChunk) -> Iterator[FileChunk]:
    """Read a stream in this process, and split it between records."""
    charset = Charset(whole.options.text_encoding)
    decoded = replace(whole, options=replace(whole.options, text_encoding=None))
    lines: list[bytes] = []
    size = 0
    try:
        for line in open_lines(whole.file.path, charset=charset):
            if size > _slice_bytes(size // (len(lines) or 1)) and is_between_records(lines[-1], line):
                yield replace(decoded, content=b"".join(lines))
                lines, size = [], 0
            lines.append(line)
            size += len(line)
    except RecordError:
        lines.append(b'{"')  # The archive is truncated. This makes the reader report an incomplete record.
    yield replace(decoded, content=b"".join(lines), warning=charset.warning or "")


def _slice_bytes(line: int) -> int:
    return min(max(SLICE_BYTES, line * _LINES_PER_SLICE), _MAX_SLICE_BYTES)


def _typical_line_length(path: str, size: int) -> int:
    """Return the length of a line from the middle, or 0 if the file is not plain JSON Lines."""
    with open_bytes(path) as file:
        if not starts_as_json_lines(file):
            return 0
        file.seek(next_record(file, size // 2))
        return len(file.readline()) or size
