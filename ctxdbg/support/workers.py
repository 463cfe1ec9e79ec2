"""Runs work in other processes.

Each worker has a separate pipe. The standard library's pools share one pipe, and hang forever if a worker is
killed while it writes a result.
"""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ctxdbg.errors import WorkerError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
R = TypeVar("R")

CAN_FORK = sys.platform == "linux"
"""Forked workers inherit their function and everything that it refers to. Otherwise it is pickled."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _killed() -> WorkerError:
    return WorkerError("a worker process was killed", "The machine may have run out of memory.")


class Pool(Generic[T, R]):
    def __init__(self, pipes: Sequence[Connection]) -> None:
        self._pipes = pipes

    def map(self, items: Iterable[T]) -> Iterator[tuple[int, R]]:
        """Start at once, and yield `(index, result)` in order of completion. Items are read lazily."""
        from multiprocessing.connection import wait

        waiting = enumerate(items)
        busy: dict[Any, int] = {}

        def send_next_item(pipe: Connection) -> None:
            if job := next(waiting, None):
                busy[pipe] = job[0]
                with _detect_dead_worker():
                    pipe.send(job[1])

        def results() -> Iterator[tuple[int, R]]:
            while busy:
                pipe: Any = wait(self._pipes)[0]
                with _detect_dead_worker():
                    result, error = pipe.recv()
                if error:
                    raise error
                index = busy.pop(pipe)
                send_next_item(pipe)
                yield index, result

        for pipe in self._pipes:
            send_next_item(pipe)
        return results()


@contextmanager
def pool_of(work: Callable[[T], R], workers: int) -> Iterator[Pool[T, R]]:
    """Start workers that end with the block or this process. If one dies, raise `WorkerError` at once."""
    from multiprocessing import get_context

    context: Any = get_context("fork" if CAN_FORK else None)
    pipes: list[Connection] = []
    processes: list[Any] = []

    def check_workers_are_alive(*_: object) -> None:
        if not all(process.is_alive() for process in processes):
            raise _killed()

    with ExitStack() as stack:
        for _ in range(workers):
            parent_end, child_end = context.Pipe()
            pipes.append(stack.enter_context(parent_end))
            inherited = pipes if CAN_FORK else []
            process = context.Process(target=_serve, args=(work, child_end, inherited), daemon=True)
            with child_end:
                process.start()
            processes.append(process)
            stack.callback(process.join)
            stack.callback(process.kill)
        if CAN_FORK and threading.current_thread() is threading.main_thread():
            # Use a signal, because this process may be busy with other work and not reading the pipes.
            stack.callback(
                signal.signal, signal.SIGCHLD, signal.signal(signal.SIGCHLD, check_workers_are_alive)
            )
        yield Pool(pipes)


@contextmanager
def map_in_processes(work: Callable[[T], R], items: Sequence[T], workers: int) -> Iterator[Iterator[R]]:
    """Start work on the items at once, and yield the results in order."""
    with pool_of(work, min(max(workers, 1), len(items))) as pool:
        yield _in_order(pool.map(items))


def _in_order(results: Iterator[tuple[int, R]]) -> Iterator[R]:
    early: dict[int, R] = {}
    next_index = 0
    for index, result in results:
        early[index] = result
        while next_index in early:
            yield early.pop(next_index)
            next_index += 1


@contextmanager
def _detect_dead_worker() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise _killed() from None


def _serve(work: Callable[[Any], Any], pipe: Connection, inherited: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent also gets Ctrl-C, and stops the workers.
    for other in inherited:
        other.close()
    items: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, items), daemon=True).start()
    with suppress(OSError):
        while True:
            pipe.send_bytes(_run_item(work, items.get()))


def _listen(pipe: Connection, items: SimpleQueue[bytes]) -> None:
    """Queue the incoming items. When the parent ends, the pipe closes and this process exits at once."""
    with suppress(EOFError, OSError):
        while True:
            items.put(pipe.recv_bytes())
    os._exit(0)


def _run_item(work: Callable[[Any], Any], item: bytes) -> bytes:
    try:
        return pickle.dumps((work(pickle.loads(item)), None))
    except Exception as error:
        import traceback

        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return pickle.dumps((None, error))
