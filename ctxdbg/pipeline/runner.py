"""Where the tasks run, and the default: this machine's cores."""

import gc
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Protocol

from ctxdbg.pipeline.index import Address, scratch_database
from ctxdbg.pipeline.scans import Scanned
from ctxdbg.pipeline.tasks import PortionRead
from ctxdbg.support.workers import Pool, pool_of

Read = Callable[[], PortionRead]
ScanOf = tuple[list[Address], Callable[[Mapping[Address, bytes]], Scanned]]
"""The pieces that a scan needs, and the scan."""


class Runner(Protocol):
    """Takes tasks lazily, and gives their results in any order."""

    is_local: bool

    def read(self, tasks: Iterable[Read]) -> Iterator[PortionRead]:
        """It keeps the calls of each piece, and gives the rest."""

    def scan(self, tasks: Iterable[ScanOf]) -> Iterator[Scanned]: ...


@contextmanager
def on_this_machine(workers: int) -> Iterator[Runner]:
    with ExitStack() as stack:
        pool = stack.enter_context(pool_of(_run, workers)) if workers > 1 else None
        yield _Local(pool, stack.enter_context(scratch_database()))


class _Local:
    is_local = True

    def __init__(self, pool: Pool[Callable[[], Any], Any] | None, shelf: sqlite3.Connection) -> None:
        self._pool = pool
        self._shelf = shelf
        shelf.execute("CREATE TABLE calls (portion, place, packed, PRIMARY KEY (portion, place))")

    def read(self, tasks: Iterable[Read]) -> Iterator[PortionRead]:
        for reading in self._map(tasks):
            rows = ((reading.number, place, packed) for place, packed in enumerate(reading.packed))
            self._shelf.executemany("INSERT INTO calls VALUES (?, ?, ?)", rows)
            reading.packed = []
            yield reading

    def scan(self, tasks: Iterable[ScanOf]) -> Iterator[Scanned]:
        return self._map(partial(scan, {one: self._packed(one) for one in needed}) for needed, scan in tasks)

    def _packed(self, address: Address) -> bytes:
        found = self._shelf.execute("SELECT packed FROM calls WHERE portion = ? AND place = ?", address)
        return found.fetchone()[0]  # type: ignore[no-any-return]

    def _map(self, tasks: Iterable[Callable[[], Any]]) -> Iterator[Any]:
        return (result for _, result in self._pool.map(tasks)) if self._pool else map(_run, tasks)


def _run(task: Callable[[], Any]) -> Any:
    """All that a task builds lives until it ends, so cycles are looked for only then, among what is new."""
    try:
        return task()
    finally:
        gc.collect(0)
