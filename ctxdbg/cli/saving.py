"""Writes a trace to the file that `-o` names."""

import gzip
from collections.abc import Iterable
from pathlib import Path

from ctxdbg.errors import UsageError
from ctxdbg.files import replacing
from ctxdbg.formats.export import ORIGINAL, trace_lines
from ctxdbg.formats.file import first_records, is_trace
from ctxdbg.model import Call, Trace
from ctxdbg.records import STDIN


def save_trace(path: str, calls: Iterable[Call], source: Trace) -> None:
    if path == STDIN:
        raise UsageError("-o needs the name of a file", "The report goes to standard output.")
    # What an earlier `-o` wrote can be made again. A recording cannot.
    if Path(path).is_file() and is_trace(path) and ORIGINAL not in next(first_records(path)):
        raise UsageError(f"{path} is a trace, and ctxdbg never overwrites a trace", "Choose another name.")
    inputs = {entry.path for entries in (source.files, source.skipped) for entry in entries}
    with replacing(path, inputs=inputs, private=True) as file:
        if path.endswith(".gz"):
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                packed.writelines(trace_lines(calls))
        else:
            file.writelines(trace_lines(calls))
