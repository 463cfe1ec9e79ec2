"""Turns recording on and off for this process."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .clients import tap_clients
from .exchange import unfinished
from .frameworks import follow_agents_sdk
from .labels import carry_labels_into_threads
from .notices import explain_empty
from .tracefile import TraceWriter

_active: list[TraceWriter] = []


@contextmanager
def record(path: str | os.PathLike[str]) -> Iterator[None]:
    """Append to a trace the model calls that this process makes, in any thread, while the block runs.

    A failure to record is reported once on stderr, and never raised.
    """
    trace = TraceWriter(path)
    if not trace.prepare():
        yield
        return
    _activate(trace)
    try:
        yield
    finally:
        _active.remove(trace)
        if all(other.path != trace.path for other in _active):
            for exchange in unfinished.copy():
                exchange.write_to(trace)
            if trace.is_untouched():
                explain_empty(path)


def start(path: str, run_id: str) -> None:
    """Join a run of `ctxdbg record`, until the process ends."""
    _activate(TraceWriter(path, run_id))


def _activate(trace: TraceWriter) -> None:
    _active.append(trace)
    tap_clients(_traces)
    follow_agents_sdk()
    carry_labels_into_threads()


def _traces() -> list[TraceWriter]:
    """Where two recordings share a file, the first one writes."""
    return list({trace.path: trace for trace in _active[::-1]}.values())


@atexit.register
def _write_unfinished() -> None:
    for exchange in unfinished.copy():
        exchange.finish()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=unfinished.clear)  # those calls are the parent's to write
