"""Writes small logs, and reads back what their calls saw."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from ctxdbg.config.fields import ReadOptions
from ctxdbg.ingest.formats import read_calls
from ctxdbg.model import Store


def write_lines(name, records):
    """A record that is a string is written as it is."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{r if isinstance(r, str) else json.dumps(r)}\n" for r in records))
    return path


def read(*paths, **options):
    return read_calls([str(path) for path in paths], Store(), ReadOptions(**options))


def read_lines(*records):
    return read(write_lines("log.jsonl", records))


def read_document(value, name="run.json"):
    return read(write_lines(name, [json.dumps(value, indent=1)]))


def blocks(call):
    return [block for message in call.request.snapshot.history for block in message.blocks]


def seen(call):
    return [block.text for block in blocks(call)]


def typed(call):
    return [block.text for block in blocks(call) if block.role == "user" and not block.injected]


def results(call):
    return [(block.text, block.failed) for block in blocks(call) if block.kind == "tool_result"]


def summaries(call):
    return [block.text for block in blocks(call) if block.partition == "summary"]


def said(call):
    return [block.text for block in call.reply.blocks]


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def tool_call(identity, name="bash"):
    return {"id": identity, "type": "function", "function": {"name": name, "arguments": "{}"}}


def write_database(name, **tables):
    with closing(sqlite3.connect(name)) as database, database:
        for table, rows in tables.items():
            database.execute(f"create table {table} ({', '.join(rows[0])})")
            marks = ", ".join("?" * len(rows[0]))
            database.executemany(f"insert into {table} values ({marks})", [[*row.values()] for row in rows])
