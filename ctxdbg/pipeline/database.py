"""A temporary database for the data that grows with the size of a fleet."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ctxdbg.errors import InputError
from ctxdbg.ingest.formats.ordering import ORDER_BYTES


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """SQLite unlinks a temporary file when it opens it, so nothing is left behind even after a crash."""
    try:
        with closing(sqlite3.connect("")) as database:
            database.execute("PRAGMA journal_mode = OFF")
            yield database
    except sqlite3.OperationalError as error:
        hint = "Set TMPDIR to a folder with more room."
        raise InputError(f"cannot store temporary data: {error}", hint) from None


def signed(digest: int) -> int:
    """Shift an unsigned 64-bit hash into the range of SQLite's signed integers."""
    return digest - (1 << 63)


def sortable(order: int) -> bytes:
    """Encode a call's order as bytes that sort the same way. It is too large for an SQLite integer."""
    return order.to_bytes(ORDER_BYTES)
