"""The temporary database that holds what grows with the size of a fleet."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ctxdbg.errors import InputError
from ctxdbg.ingest.formats.ordering import ORDER_BYTES


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """SQLite unlinks such a file as it opens it, so nothing is left behind however the process ends."""
    try:
        with closing(sqlite3.connect("")) as database:
            database.execute("PRAGMA journal_mode = OFF")
            yield database
    except sqlite3.OperationalError as error:
        hint = "Set TMPDIR to a folder with more room."
        raise InputError(f"cannot keep temporary data: {error}", hint) from None


def signed(digest: int) -> int:
    """SQLite's integers have 64 bits with a sign."""
    return digest - (1 << 63)


def sortable(order: int) -> bytes:
    """A call's order is too wide for SQLite's integers. These bytes sort the same way."""
    return order.to_bytes(ORDER_BYTES)
