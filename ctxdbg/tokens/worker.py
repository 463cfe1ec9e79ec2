"""Counts tokens in a child process, so that the vocabulary loads while the trace is read.

Loading takes half a second and holds the GIL, so a thread would not help. This module imports almost nothing,
because it is started before everything else.
"""

import marshal
import os
import sys
import threading
from contextlib import suppress
from typing import BinaryIO

_connection: tuple[BinaryIO, BinaryIO] | None = None
_lock = threading.Lock()


def start(encoding: str) -> None:
    """Fork the child. It ends when this process does. Call it before any thread is started."""
    global _connection
    if sys.platform == "win32":
        return
    with suppress(OSError):  # If the fork fails, this process counts by itself.
        (request_reader, request_writer), (reply_reader, reply_writer) = os.pipe(), os.pipe()
        if os.fork() == 0:
            try:
                for descriptor in (request_writer, reply_reader, 0, 1, 2):
                    with suppress(OSError):
                        os.close(descriptor)
                _serve(encoding, os.fdopen(request_reader, "rb"), os.fdopen(reply_writer, "wb"))
            finally:
                os._exit(0)
        os.close(request_reader)
        os.close(reply_writer)
        _connection = os.fdopen(request_writer, "wb"), os.fdopen(reply_reader, "rb")
        os.register_at_fork(after_in_child=_disconnect)


def count(texts: list[str], encoding: str, threads: int) -> list[int]:
    """Count with one of toktok's encodings, in the child if there is one. 0 threads means all cores."""
    global _connection
    with _lock:
        if _connection:
            request_writer, reply_reader = _connection
            try:
                _send(request_writer, (texts, encoding, threads))
                counts: list[int] = marshal.loads(_receive(reply_reader))
            except (OSError, EOFError):
                _connection = None
            else:
                return counts
        import toktok

        return toktok.batch_count(texts, encoding, threads)


def _disconnect() -> None:
    """A forked worker does its own counting. Sharing the counting process would make workers wait."""
    global _connection
    _connection = None


def _serve(encoding: str, request_reader: BinaryIO, reply_writer: BinaryIO) -> None:
    import toktok

    toktok.batch_count([], encoding, 1)
    while request := _receive(request_reader):
        _send(reply_writer, toktok.batch_count(*marshal.loads(request)))


def _send(pipe: BinaryIO, value: tuple[list[str], str, int] | list[int]) -> None:
    data = marshal.dumps(value)
    pipe.write(len(data).to_bytes(8))
    pipe.write(data)
    pipe.flush()


def _receive(pipe: BinaryIO) -> bytes:
    return pipe.read(int.from_bytes(pipe.read(8)))
