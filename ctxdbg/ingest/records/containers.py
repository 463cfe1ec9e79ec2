"""SQLite databases and zip archives. Each is one record, its table of contents; a reader asks for more."""

import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from ctxdbg.errors import InputError, RecordError
from ctxdbg.ingest.records.locations import open_bytes
from ctxdbg.ingest.records.record import Record
from ctxdbg.ingest.records.streams import LONGEST_RECORD, BinaryError
from ctxdbg.support.text.json import Json, loads, spelled_value

TABLES = "sqlite_tables"
MEMBERS = "zip_members"

_SAMPLED_ROWS = 200


def contents(binary: BinaryError, path: str) -> Record:
    """Raises the error again if the file is no container, or is not on disk."""
    if binary.media_type == "application/x-sqlite3" and Path(path).is_file():
        return Record({TABLES: [name for (name,) in rows(path, "select name from sqlite_master")]}, 1)
    if binary.media_type == "application/zip" and Path(path).is_file():
        return Record({MEMBERS: [name for name, _ in members(path, None)]}, 1)
    raise binary


def json_in(cell: Any) -> Json:
    """Parse a row's cell or a member's content."""
    try:
        value = loads(cell) if isinstance(cell, str | bytes) else None
    except ValueError as error:
        raise RecordError(f"invalid JSON: {error}") from None
    if not isinstance(value, dict):
        raise RecordError("not a JSON object")
    return value


def rows(path: str, query: str) -> Iterator[Any]:
    import sqlite3

    # Even to read, SQLite makes files beside a database. They are there already if it has a log of changes.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{Path(path).resolve().as_uri()}?{mode}", uri=True)) as database:
            database.text_factory = bytes.decode
            yield from database.execute(query)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise InputError(f"{path}: the database cannot be read: {error}") from None


def table_names(path: str) -> list[str]:
    """Leave out SQLite's internal tables, and virtual ones, which may need an extension."""
    query = "select name from sqlite_master where type = 'table' and rootpage and name not glob 'sqlite_*'"
    return [name for (name,) in rows(path, query)]


def sample_rows(path: str, table: str) -> list[Json]:
    """Return a table's first rows, with the JSON in their cells parsed."""
    name = '"' + table.replace('"', '""') + '"'
    columns = [column[1] for column in rows(path, f"pragma table_xinfo({name})")]
    sample = rows(path, f"select * from {name} limit {_SAMPLED_ROWS}")
    return [dict(zip(columns, map(_parsed, row), strict=True)) for row in sample]


def _parsed(cell: Any) -> Any:
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else cell
    return spelled_value(text) if isinstance(text, str) else text


def members(path: str, folder: str | None) -> Iterator[tuple[str, bytes]]:
    """Yield the name of every member, with the content of those in `folder`."""
    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile

    try:
        with open_bytes(path) as file, zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                wanted = folder is not None and member.filename.startswith(folder)
                if wanted and member.file_size > LONGEST_RECORD:
                    raise ValueError(f"a member is larger than the limit of {LONGEST_RECORD >> 20} MB")
                yield member.filename, archive.read(member) if wanted else b""
    except Exception as error:  # each kind of compression has errors of its own
        raise InputError(f"{path}: the archive cannot be read: {error}") from None
