"""Runs the tasks on Dask, which moves fragments between workers and repeats the tasks of a lost one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

from distributed import Client, KilledWorker, as_completed

from ctxdbg.errors import UsageError, WorkerError
from ctxdbg.model import replace
from ctxdbg.pipeline.plan import Address
from ctxdbg.pipeline.runner import ReadTask, Runner, ScanTask
from ctxdbg.pipeline.stored import StoredSession
from ctxdbg.pipeline.tasks import ChunkRead
from ctxdbg.version import __version__

_CONNECT_SECONDS = 10
_WAIT_FOR_WORKERS_SECONDS = 60
_TASKS_PER_THREAD = 4


@contextmanager
def on_cluster(address: str) -> Iterator[Runner]:
    start_hint = "Start one with `dask scheduler`, and its workers with `dask worker ADDRESS --nthreads 1`."
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UsageError(f"no Dask scheduler answers at {address}", start_hint) from None
    with client:
        try:
            client.wait_for_workers(1, _WAIT_FOR_WORKERS_SECONDS)
        except TimeoutError:
            raise UsageError(f"the scheduler at {address} has no workers", start_hint) from None
        _require_same_version(client)
        try:
            yield _Cluster(client)
        except KilledWorker:
            hint = "They may have run out of memory; see --memory-limit of `dask worker`."
            raise WorkerError("several workers died on the same task", hint) from None
        except Exception:
            if client.status == "running":
                raise
            raise WorkerError(f"the connection to the scheduler at {address} was lost") from None


def _require_same_version(client: Any) -> None:
    from importlib.metadata import version

    for worker, worker_version in client.run(version, "ctxdbg", on_error="return").items():
        if worker_version != __version__:
            has = f"ctxdbg {worker_version}" if isinstance(worker_version, str) else "no ctxdbg"
            raise UsageError(
                f"the worker {worker} has {has}", f"Install ctxdbg {__version__} on all of them."
            )


class _Cluster:
    is_local = False

    def __init__(self, client: Any) -> None:
        self._client = client
        self._readings: dict[int, Any] = {}

    def read(self, tasks: Iterable[ReadTask]) -> Iterator[ChunkRead]:
        whole = {}

        def start(task: ReadTask) -> Any:
            reading = self._submit(_read, task)
            outline = self._submit(_without_calls, reading)
            whole[outline.key] = reading
            return outline

        for future in self._completed(map(start, tasks)):
            outline, reading = future.result(), whole.pop(future.key)
            if outline.fragments:
                self._readings[outline.number] = reading
            yield outline

    def scan(self, tasks: Iterable[ScanTask]) -> Iterator[list[StoredSession]]:
        def start(task: ScanTask) -> Any:
            needed, scan = task
            positions = defaultdict(list)
            for chunk, position in needed:
                positions[chunk].append(position)
            # Select the fragments on the worker that has them, so that only those cross the network.
            picked = [
                self._submit(_pick, self._readings[chunk], wanted) for chunk, wanted in positions.items()
            ]
            return self._submit(_scan, scan, *picked)

        return (future.result() for future in self._completed(map(start, tasks)))

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.submit(function, *arguments, pure=False)

    def _completed(self, futures: Iterator[Any]) -> Iterator[Any]:
        """Yield futures as they complete. Submit only enough tasks to keep the workers busy."""
        limit = _TASKS_PER_THREAD * max(sum(self._client.nthreads().values()), 1)
        running = as_completed(islice(futures, limit), loop=self._client.loop)
        for future in running:
            running.update(list(islice(futures, 1)))
            yield future


def _read(task: ReadTask) -> ChunkRead:
    return task()


def _without_calls(reading: ChunkRead) -> ChunkRead:
    return replace(reading, packed=[])


def _pick(reading: ChunkRead, positions: list[int]) -> dict[Address, bytes]:
    return {Address(reading.number, position): reading.packed[position] for position in positions}


def _scan(
    scan: Callable[[Mapping[Address, bytes]], list[StoredSession]], *picked: dict[Address, bytes]
) -> list[StoredSession]:
    return scan({address: packed for batch in picked for address, packed in batch.items()})
