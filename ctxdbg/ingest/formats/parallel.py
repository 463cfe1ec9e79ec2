"""Reads many files, or one large log, on all cores."""

from collections.abc import Iterator, Sequence
from functools import partial

from ctxdbg.config.fields import ReadOptions
from ctxdbg.errors import InputError
from ctxdbg.ingest.formats.base import Format
from ctxdbg.ingest.formats.file import FileCalls, detect_format, join_slices, stream_calls
from ctxdbg.ingest.formats.packing import pack, unpack
from ctxdbg.ingest.formats.paths import Candidate
from ctxdbg.ingest.formats.registry import all_formats
from ctxdbg.ingest.records import Progress, split_into_slices
from ctxdbg.ingest.records.locations import is_url, size_of_file
from ctxdbg.model import Skipped, Store, replace
from ctxdbg.support.workers import map_in_processes

WORTH_WORKERS_FROM_BYTES = 8 << 20
SMALLEST_SLICE_BYTES = 64 << 20
_BATCHES_PER_WORKER = 6


def read_files(
    files: Sequence[Candidate],
    store: Store,
    options: ReadOptions,
    progress: Progress | None,
    workers: int,
) -> Iterator[FileCalls]:
    """Yield the files in order. The result is the same with any number of workers."""
    sizes = [size_of_file(file.path) for file in files]
    # A file without a size may be a pipe, which only this process can read.
    pipes = any(file.named and not size for file, size in zip(files, sizes, strict=True))
    if workers < 2 or sum(sizes) < WORTH_WORKERS_FROM_BYTES or pipes:
        yield from (_read(file, store, options, progress) for file in files)
    elif len(files) == 1:
        yield _read_in_slices(files[0], store, options, progress, workers)
    else:
        batches = list(_batches(files, sizes, sum(sizes) // (workers * _BATCHES_PER_WORKER)))
        all_formats()  # Import the readers once, before the fork.
        read = partial(_read_batch, options=options)
        with map_in_processes(read, [batch for batch, _ in batches], workers) as results:
            yield from _gathered(results, [size for _, size in batches], store, progress)


def _read_in_slices(
    file: Candidate, store: Store, options: ReadOptions, progress: Progress | None, workers: int
) -> FileCalls:
    """Use at most one slice per worker, because each slice must parse its first histories in full."""
    size = size_of_file(file.path)
    most = min(workers, size // SMALLEST_SLICE_BYTES)
    format_ = _sliceable_format(file, options) if most > 1 else None
    if not format_ or len(pieces := split_into_slices(file.path, size, most)) < 2:
        return _read(file, store, options, progress)
    first, *rest = pieces
    options = replace(options, input_format=format_.name)
    with map_in_processes(partial(_read_batch, [file], options), rest, len(rest)) as results:
        start = _read(file, store, options, progress, first)
        return join_slices([start, *_gathered(results, list(map(len, rest)), store, progress)])


def _gathered(
    results: Iterator[bytes], sizes: list[int], store: Store, progress: Progress | None
) -> Iterator[FileCalls]:
    for packed, size in zip(results, sizes, strict=True):
        yield from unpack(packed, store)
        if progress:
            progress(size)


def _sliceable_format(file: Candidate, options: ReadOptions) -> Format | None:
    format_ = detect_format(file.path) if file.named and not is_url(file.path) else None
    return format_ if format_ and format_.sliceable and options.input_format in (None, format_.name) else None


def _read(
    file: Candidate, store: Store, options: ReadOptions, progress: Progress | None, only: range | None = None
) -> FileCalls:
    result = FileCalls(file.path)
    try:
        result.calls = list(stream_calls(result, store, options, progress, only))
    except InputError as error:
        if file.named:
            raise
        skipped = [Skipped(file.path, 1, error.message)]
        return FileCalls(file.path, skipped=skipped, looks_like=error.message, unread_log=bool(result.format))
    return result


def _batches(
    files: Sequence[Candidate], sizes: list[int], wanted: int
) -> Iterator[tuple[list[Candidate], int]]:
    """Group neighbouring files into batches, because neighbours often repeat each other's history."""
    batch, total = [], 0
    for file, size in zip(files, sizes, strict=True):
        batch.append(file)
        total += size
        if total >= wanted or file is files[-1]:
            yield batch, total
            batch, total = [], 0


def _read_batch(batch: list[Candidate], options: ReadOptions, only: range | None = None) -> bytes:
    store = Store()
    return pack([_read(file, store, options, None, only) for file in batch])
