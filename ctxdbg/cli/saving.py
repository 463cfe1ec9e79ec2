"""Writes a trace to the file that `-o` names."""

import gzip
from collections.abc import Iterable

from ctxdbg.errors import UsageError
from ctxdbg.files import replacing
from ctxdbg.formats.writing import trace_lines
from ctxdbg.model import Call, Trace
from ctxdbg.records import STDIN


def save_trace(path: str, calls: Iterable[Call], source: Trace) -> None:
    if path == STDIN:
        raise UsageError("-o needs the name of a file", "The report goes to standard output.")
    inputs = {entry.path for entries in (source.files, source.skipped) for entry in entries}
    with replacing(path, inputs=inputs, private=True) as file:
        if path.endswith(".gz"):
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                packed.writelines(trace_lines(calls))
        else:
            file.writelines(trace_lines(calls))
