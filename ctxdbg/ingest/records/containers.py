"""Opens SQLite databases and zip archives.

Such a file gives only one record, its table of contents. A reader then asks for the rows or the members.
"""

import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from ctxdbg.errors import InputError, RecordError
from ctxdbg.ingest.records.locations import open_bytes
from ctxdbg.ingest.records.record import Record
from ctxdbg.ingest.records.streams import LONGEST_RECORD, BinaryError
from ctxdbg.support.text.json import Json, json_or_text, loads

TABLES = "sqlite_tables"
MEMBERS = "zip_members"

_SAMPLED_ROWS = 200


def table_of_contents(binary: BinaryError, path: str) -> Record:
    """List the tables or members. Raise `binary` again for any other kind of file, and for a pipe."""
    if binary.media_type == "application/x-sqlite3" and Path(path).is_file():
        return Record({TABLES: [name for (name,) in query_rows(path, "select name from sqlite_master")]}, 1)
    if binary.media_type == "application/zip" and Path(path).is_file():
        return Record({MEMBERS: [name for name, _ in zip_members(path, None)]}, 1)
    raise binary


def parse_object(cell: Any) -> Json:
    """Parse the JSON object in a database cell or in a member of an archive."""
    try:
        value = loads(cell) if isinstance(cell, str | bytes) else None
    except ValueError as error:
        raise RecordError(f"invalid JSON: {error}") from None
    if not isinstance(value, dict):
        raise RecordError("not a JSON object")
    return value


def query_rows(path: str, query: str) -> Iterator[Any]:
    import sqlite3

    # SQLite creates files beside a database even to read it. `immutable` prevents that, but ignores the WAL.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{Path(path).resolve().as_uri()}?{mode}", uri=True)) as database:
            database.text_factory = bytes.decode
            yield from database.execute(query)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise InputError(f"{path}: the database cannot be read: {error}") from None


def table_names(path: str) -> list[str]:
    """List the tables, except SQLite's internal ones and virtual ones, which may need an extension."""
    query = "select name from sqlite_master where type = 'table' and rootpage and name not glob 'sqlite_*'"
    return [name for (name,) in query_rows(path, query)]


def sample_rows(path: str, table: str) -> list[Json]:
    """Return a table's first rows, with the JSON in their cells parsed."""
    name = '"' + table.replace('"', '""') + '"'
    columns = [column[1] for column in query_rows(path, f"pragma table_xinfo({name})")]
    sample = query_rows(path, f"select * from {name} limit {_SAMPLED_ROWS}")
    return [dict(zip(columns, map(_parse_cell, row), strict=True)) for row in sample]


def _parse_cell(cell: Any) -> Any:
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else cell
    return json_or_text(text) if isinstance(text, str) else text


def zip_members(path: str, folder: str | None) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of every member. The content is empty for a member outside `folder`."""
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
    except Exception as error:  # Each compression library raises different errors.
        raise InputError(f"{path}: the archive cannot be read: {error}") from None
