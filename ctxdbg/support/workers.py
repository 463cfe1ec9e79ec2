"""The one way to run work in other processes.

Each worker has a pipe of its own. The standard pools share one, and wait for ever if a worker is
killed halfway through writing a result.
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
"""Where this holds, workers inherit their function and all that it refers to. Elsewhere it is pickled."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _killed() -> WorkerError:
    return WorkerError("a worker process was killed", "The machine may have run out of memory.")


class Pool(Generic[T, R]):
    def __init__(self, pipes: Sequence[Connection]) -> None:
        self._pipes = pipes

    def map(self, items: Iterable[T]) -> Iterator[tuple[int, R]]:
        """Start at once, and give each result with its item's place as it comes. Items are taken lazily."""
        from multiprocessing.connection import wait

        waiting = enumerate(items)
        busy: dict[Any, int] = {}

        def employ(pipe: Connection) -> None:
            if job := next(waiting, None):
                busy[pipe] = job[0]
                with _hearing_of_deaths():
                    pipe.send(job[1])

        def results() -> Iterator[tuple[int, R]]:
            while busy:
                pipe: Any = wait(self._pipes)[0]
                with _hearing_of_deaths():
                    result, error = pipe.recv()
                if error:
                    raise error
                place = busy.pop(pipe)
                employ(pipe)
                yield place, result

        for pipe in self._pipes:
            employ(pipe)
        return results()


@contextmanager
def pool_of(work: Callable[[T], R], workers: int) -> Iterator[Pool[T, R]]:
    """No worker outlives the block or this process. The death of one raises `WorkerError` at once."""
    from multiprocessing import get_context

    context: Any = get_context("fork" if CAN_FORK else None)
    pipes: list[Connection] = []
    processes: list[Any] = []

    def look_for_the_dead(*_: object) -> None:
        if not all(process.is_alive() for process in processes):
            raise _killed()

    with ExitStack() as stack:
        for _ in range(workers):
            ours, theirs = context.Pipe()
            pipes.append(stack.enter_context(ours))
            process = context.Process(target=_serve, args=(work, theirs, pipes * CAN_FORK), daemon=True)
            with theirs:
                process.start()
            processes.append(process)
            stack.callback(process.join)
            stack.callback(process.kill)
        if CAN_FORK and threading.current_thread() is threading.main_thread():
            # This process may be busy with a share of its own, and not listening.
            stack.callback(signal.signal, signal.SIGCHLD, signal.signal(signal.SIGCHLD, look_for_the_dead))
        yield Pool(pipes)


@contextmanager
def map_in_processes(work: Callable[[T], R], items: Sequence[T], workers: int) -> Iterator[Iterator[R]]:
    """Start on the items at once, and give their results in order."""
    with pool_of(work, min(max(workers, 1), len(items))) as pool:
        yield _in_order(pool.map(items))


def _in_order(results: Iterator[tuple[int, R]]) -> Iterator[R]:
    early: dict[int, R] = {}
    due = 0
    for place, result in results:
        early[place] = result
        while due in early:
            yield early.pop(due)
            due += 1


@contextmanager
def _hearing_of_deaths() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise _killed() from None


def _serve(work: Callable[[Any], Any], pipe: Connection, inherited: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and ends us
    for other in inherited:
        other.close()
    items: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, items), daemon=True).start()
    with suppress(OSError):
        while True:
            pipe.send_bytes(_outcome(work, items.get()))


def _listen(pipe: Connection, items: SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and then so do we, even in the middle of an item."""
    with suppress(EOFError, OSError):
        while True:
            items.put(pipe.recv_bytes())
    os._exit(0)


def _outcome(work: Callable[[Any], Any], item: bytes) -> bytes:
    try:
        return pickle.dumps((work(pickle.loads(item)), None))
    except Exception as error:
        import traceback

        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return pickle.dumps((None, error))
