"""The interface for running tasks, and its default implementation on this machine's cores."""

import gc
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import chain, islice
from typing import Any, Protocol

from ctxdbg.pipeline.database import scratch_database
from ctxdbg.pipeline.plan import Address
from ctxdbg.pipeline.stored import StoredSession
from ctxdbg.pipeline.tasks import ChunkRead
from ctxdbg.support.workers import Pool, pool_of

ReadTask = Callable[[], ChunkRead]
ScanTask = tuple[list[Address], Callable[[Mapping[Address, bytes]], list[StoredSession]]]
"""The fragments that a scan needs, and the scan."""


class Runner(Protocol):
    """Takes tasks lazily, and yields their results in any order."""

    is_local: bool

    def read(self, tasks: Iterable[ReadTask]) -> Iterator[ChunkRead]:
        """Run the tasks. Store the packed calls for `scan`, and yield the results without them."""

    def scan(self, tasks: Iterable[ScanTask]) -> Iterator[list[StoredSession]]: ...


@contextmanager
def on_this_machine(workers: int) -> Iterator[Runner]:
    with ExitStack() as stack:
        # Start the workers only when there are two tasks. A run that the cache answers needs none.
        pool = cache(lambda: stack.enter_context(pool_of(_run, workers))) if workers > 1 else None
        yield _Local(pool, stack.enter_context(scratch_database()))


class _Local:
    is_local = True

    def __init__(
        self, pool: Callable[[], Pool[Callable[[], Any], Any]] | None, database: sqlite3.Connection
    ) -> None:
        self._pool = pool
        self._database = database
        database.execute("CREATE TABLE calls (chunk, position, packed, PRIMARY KEY (chunk, position))")

    def read(self, tasks: Iterable[ReadTask]) -> Iterator[ChunkRead]:
        for reading in self._map(tasks):
            rows = ((reading.number, position, packed) for position, packed in enumerate(reading.packed))
            self._database.executemany("INSERT INTO calls VALUES (?, ?, ?)", rows)
            reading.packed = []
            yield reading

    def scan(self, tasks: Iterable[ScanTask]) -> Iterator[list[StoredSession]]:
        return self._map(
            partial(scan, {address: self._packed(address) for address in needed}) for needed, scan in tasks
        )

    def _packed(self, address: Address) -> bytes:
        cursor = self._database.execute("SELECT packed FROM calls WHERE chunk = ? AND position = ?", address)
        return cursor.fetchone()[0]  # type: ignore[no-any-return]

    def _map(self, tasks: Iterable[Callable[[], Any]]) -> Iterator[Any]:
        waiting = iter(tasks)
        first_two = list(islice(waiting, 2))
        if self._pool is None or len(first_two) < 2:
            return map(_run, chain(first_two, waiting))
        return (result for _, result in self._pool().map(chain(first_two, waiting)))


def _run(task: Callable[[], Any]) -> Any:
    """Collect garbage only after a task, because everything that it builds stays alive until it ends."""
    try:
        return task()
    finally:
        gc.collect(0)
