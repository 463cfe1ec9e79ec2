"""Counts tokens in a child process, so that the vocabulary loads while the trace is read.

Loading takes half a second and holds the GIL, so a thread would overlap with nothing. This module
stands at the bottom and imports almost nothing, because it is started before everything else.
"""

import marshal
import os
import sys
import threading
from contextlib import suppress
from typing import BinaryIO

_connection: tuple[BinaryIO, BinaryIO] | None = None
_one_at_a_time = threading.Lock()


def start(encoding: str) -> None:
    """Fork the child. It ends when this process does. Call it before any thread is started."""
    global _connection
    if sys.platform == "win32":
        return
    with suppress(OSError):  # without a child, counting happens here
        (asked, asking), (answers, answering) = os.pipe(), os.pipe()
        if os.fork() == 0:
            try:
                for descriptor in (asking, answers, 0, 1, 2):
                    with suppress(OSError):
                        os.close(descriptor)
                _serve(encoding, os.fdopen(asked, "rb"), os.fdopen(answering, "wb"))
            finally:
                os._exit(0)
        os.close(asked)
        os.close(answering)
        _connection = os.fdopen(asking, "wb"), os.fdopen(answers, "rb")
        os.register_at_fork(after_in_child=_disconnect)


def count(texts: list[str], encoding: str, threads: int) -> list[int]:
    """Count with one of toktok's encodings, in the child if there is one. 0 threads means all cores."""
    global _connection
    with _one_at_a_time:
        if _connection:
            asking, answers = _connection
            try:
                _send(asking, (texts, encoding, threads))
                counts: list[int] = marshal.loads(_receive(answers))
            except (OSError, EOFError):
                _connection = None
            else:
                return counts
        import toktok

        return toktok.batch_count(texts, encoding, threads)


def _disconnect() -> None:
    """A forked worker counts by itself. If all workers shared the child, they would wait for each other."""
    global _connection
    _connection = None


def _serve(encoding: str, asked: BinaryIO, answering: BinaryIO) -> None:
    import toktok

    toktok.batch_count([], encoding, 1)
    while request := _receive(asked):
        _send(answering, toktok.batch_count(*marshal.loads(request)))


def _send(pipe: BinaryIO, value: tuple[list[str], str, int] | list[int]) -> None:
    data = marshal.dumps(value)
    pipe.write(len(data).to_bytes(8))
    pipe.write(data)
    pipe.flush()


def _receive(pipe: BinaryIO) -> bytes:
    return pipe.read(int.from_bytes(pipe.read(8)))
