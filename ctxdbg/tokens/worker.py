"""Counts tokens in a child process, so that the vocabulary loads while the trace is read.

Loading takes half a second and holds the GIL, so a thread would not help. Each forked worker gets its own
connection to the child, and its own thread there. Counting releases the GIL, so workers do not wait for each
other. This module imports almost nothing, because it is started before everything else.
"""

import marshal
import os
import socket
import sys
import threading
from contextlib import suppress
from io import BufferedRWPair

_child: socket.socket | None = None
"""A process connects by sending one end of a new socket pair through this socket."""
_connection: BufferedRWPair | None = None
_lock = threading.Lock()


def start(encoding: str) -> None:
    """Fork the child. It ends when this process does. Call it before any thread is started."""
    global _child
    if sys.platform == "win32":
        return
    with suppress(OSError):  # If the fork fails, this process counts by itself.
        parent_end, child_end = socket.socketpair()
        with child_end:
            if os.fork() == 0:
                try:
                    parent_end.close()
                    for descriptor in {0, 1, 2} - {child_end.fileno()}:
                        with suppress(OSError):
                            os.close(descriptor)
                    _accept_connections(encoding, child_end)
                finally:
                    os._exit(0)
        _child = parent_end
        os.register_at_fork(after_in_child=_disconnect)


def count(texts: list[str], encoding: str, threads: int) -> list[int]:
    """Count with one of toktok's encodings, in the child if there is one. 0 threads means all cores."""
    global _child, _connection
    with _lock:
        if _child:
            try:
                _connection = _connection or _connect(_child)
                _send(_connection, (texts, encoding, threads))
                counts: list[int] = marshal.loads(_receive(_connection))
            except (OSError, EOFError):
                _child = None
            else:
                return counts
        import toktok

        return toktok.batch_count(texts, encoding, threads)


def _connect(child: socket.socket) -> BufferedRWPair:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        socket.send_fds(child, [b"+"], [theirs.fileno()])
        return ours.makefile("rwb")


def _disconnect() -> None:
    global _connection
    _connection = None


def _accept_connections(encoding: str, parent: socket.socket) -> None:
    import toktok

    toktok.batch_count([], encoding, 1)
    while descriptors := socket.recv_fds(parent, 1, 1)[1]:
        threading.Thread(target=_serve, args=descriptors, daemon=True).start()


def _serve(descriptor: int) -> None:
    """An error closes the connection. The caller then counts by itself, and so sees the error."""
    import toktok

    with suppress(Exception), socket.socket(fileno=descriptor) as peer, peer.makefile("rwb") as connection:
        while request := _receive(connection):
            _send(connection, toktok.batch_count(*marshal.loads(request)))


def _send(connection: BufferedRWPair, value: tuple[list[str], str, int] | list[int]) -> None:
    data = marshal.dumps(value)
    connection.write(len(data).to_bytes(8))
    connection.write(data)
    connection.flush()


def _receive(connection: BufferedRWPair) -> bytes:
    return connection.read(int.from_bytes(connection.read(8)))
