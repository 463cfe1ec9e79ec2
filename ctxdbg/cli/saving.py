"""Writes a trace or a page to the file that `-o` names."""

import gzip
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ctxdbg.errors import UsageError
from ctxdbg.ingest.formats.export import ORIGINAL, trace_lines
from ctxdbg.ingest.formats.file import first_records, is_trace
from ctxdbg.ingest.records import STDIN
from ctxdbg.model import Call, Trace
from ctxdbg.support.files import replacing


def save_trace(path: str, calls: Sequence[Call], source: Trace) -> None:
    # An earlier export may be overwritten, because it can be made again. A recording cannot be.
    _refuse_to_overwrite(path, is_protected=lambda: ORIGINAL not in next(first_records(path)))
    inputs = {entry.path for entries in (source.files, source.skipped) for entry in entries}
    with replacing(path, inputs=inputs, private=True) as file:
        if path.endswith(".gz"):
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                packed.writelines(trace_lines(calls))
        else:
            file.writelines(trace_lines(calls))


def save_page(path: str, page: str, inputs: Iterable[str]) -> int:
    """Return the size of the file in bytes."""
    _refuse_to_overwrite(path)
    with replacing(path, inputs=inputs, private=True) as file:
        return file.write(page.encode())


def _refuse_to_overwrite(path: str, is_protected: Callable[[], bool] = lambda: True) -> None:
    if path == STDIN:
        raise UsageError(
            "-o needs the name of a file", "This command cannot write the file to standard output."
        )
    if Path(path).is_file() and is_trace(path) and is_protected():
        raise UsageError(f"{path} is a trace, and ctxdbg never overwrites a trace", "Choose another name.")
