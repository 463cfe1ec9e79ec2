"""Reads OpenCode's sessions from `opencode export` or its database. A row number is used as the line."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.readers.opencode import version1, version2
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import Transcript, coding_agent, list_items
from ctxdbg.ingest.records import Record
from ctxdbg.ingest.records.containers import TABLES, parse_object, query_rows
from ctxdbg.model import MAIN, Call, replace
from ctxdbg.support.text.json import Json, as_list, as_number, as_text, dig

_VERSION_1 = {"session", "message", "part"}
_VERSION_2 = {"session_v2", "session_message"}
_KNOWN_TABLES = KnownTypes(
    "session message part session_v2 session_message "
    # These contain queued inputs, and the events from which the messages were built.
    "session_input session_inbox session_pending session_entry event event_sequence "
    # These contain only pieces of the system prompt, which we report as not logged.
    "instruction_* session_context_epoch "
    "todo project* workspace* worktree permission* session_share *account* credential kv *migration*"
)


def _has_sessions(record: Json) -> bool:
    tables = set(map(as_text, as_list(record.get(TABLES))))
    is_export = "info" in record and bool(dig(record, "messages", 0, "info", "role"))
    return tables >= _VERSION_1 or tables >= _VERSION_2 or is_export


def read(source: Source) -> Iterator[Call]:
    for record in source.records:
        if TABLES in record.value:
            yield from _from_database(source, set(map(as_text, as_list(record.value[TABLES]))))
        else:
            transcript = coding_agent(source, dig(record.value, "info", "id"))
            yield from version1.SessionReader(transcript).read(list_items(source, record, "messages"))


def _from_database(source: Source, tables: set[str]) -> Iterator[Call]:
    """Read each session once. An upgraded database has the tables of both versions."""
    _KNOWN_TABLES.check_tables(source)
    sessions = {
        row_id: {"parent": parent, "title": title, "table": table}
        for table in sorted(tables & {"session", "session_v2"})
        for row_id, parent, title in query_rows(source.path, f"select id, parent_id, title from {table}")
    }
    old = _last_written(source, "message") if tables >= _VERSION_1 else {}
    new = _last_written(source, "session_message") if "session_message" in tables else {}
    # Version 1 also has a `session_message` table, but it lists no sessions in `session_v2`.
    in_version_2 = {
        session
        for session, time in new.items()
        if session not in old or (dig(sessions, session, "table") == "session_v2" and time >= old[session])
    }
    for session, records in _old_messages(source, in_version_2) if old else ():
        yield from version1.SessionReader(_transcript(source, session, sessions)).read(records)
    for session, records in _new_messages(source, in_version_2) if new else ():
        yield from version2.read_session(_transcript(source, session, sessions), records)


def _last_written(source: Source, table: str) -> dict[Any, float]:
    query = f"select session_id, max(time_created) from {table} group by session_id"
    return {session: as_number(time) or 0 for session, time in query_rows(source.path, query)}


def _old_messages(source: Source, superseded: set[Any]) -> Iterator[tuple[str, list[Record]]]:
    query = """select message.session_id, message.rowid, message.id, message.data, part.data
               from message left join part on part.message_id = message.id
               order by message.session_id, message.time_created, message.id, part.id"""
    wanted = (row for row in query_rows(source.path, query) if row[0] not in superseded)
    for session, session_rows in groupby(wanted, key=lambda row: row[0]):
        records = []
        for (line, row_id, info), parts in groupby(session_rows, key=lambda row: row[1:4]):
            with source.skipping_faults(line):
                known = [parse_object(row[4]) for row in parts if row[4] is not None]
                records.append(Record({"info": parse_object(info) | {"id": row_id}, "parts": known}, line))
        yield session, records


def _new_messages(source: Source, sessions: set[Any]) -> Iterator[tuple[str, list[Record]]]:
    query = "select session_id, rowid, type, data from session_message order by session_id, seq"
    wanted = (row for row in query_rows(source.path, query) if row[0] in sessions) if sessions else ()
    for session, session_rows in groupby(wanted, key=lambda row: row[0]):
        records = []
        for _, line, kind, data in session_rows:
            with source.skipping_faults(line):
                records.append(Record(parse_object(data) | {"type": kind}, line))
        yield session, records


def _transcript(source: Source, session: str, sessions: dict[str, Json]) -> Transcript:
    """Start a session's transcript. A session that has a parent is a sub-agent."""
    ancestry = [session]
    while (parent := dig(sessions, ancestry[-1], "parent")) in sessions and parent not in ancestry:
        ancestry.append(parent)
    if len(ancestry) == 1:
        return coding_agent(source, session)
    transcript = coding_agent(source, ancestry[-1], session)
    parent_agent = as_text(ancestry[1]) if ancestry[2:] else MAIN
    task = as_text(sessions[session]["title"])
    transcript.labels = replace(transcript.labels, parent_agent=parent_agent, task=task)
    return transcript


FORMAT = Format("opencode", "an OpenCode session", score_if_any(Score.CERTAIN, _has_sessions), read)
