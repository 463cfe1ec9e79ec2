"""OpenCode's sessions, from `opencode export` or from its database. A row's number stands in for its line."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.readers.opencode import version1, version2
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import Transcript, coding_agent, members
from ctxdbg.ingest.records import Record
from ctxdbg.ingest.records.containers import TABLES, json_in, rows
from ctxdbg.model import MAIN, Call, replace
from ctxdbg.support.text.json import Json, as_list, as_number, as_text, dig

_VERSION_1 = {"session", "message", "part"}
_VERSION_2 = {"session_v2", "session_message"}
_KNOWN_TABLES = KnownTypes(
    "session message part session_v2 session_message "
    # These hold inputs that wait to be sent, and the events from which the messages were made.
    "session_input session_inbox session_pending session_entry event event_sequence "
    # These hold only pieces of the system prompt, which is shown as not logged.
    "instruction_* session_context_epoch "
    "todo project* workspace* worktree permission* session_share *account* credential kv *migration*"
)


def score(sample: Sequence[Json]) -> Score:
    for record in sample:
        tables = set(map(as_text, as_list(record.get(TABLES))))
        if tables >= _VERSION_1 or tables >= _VERSION_2:
            return Score.CERTAIN
        if dig(record, "messages", 0, "info", "role") and "info" in record:
            return Score.CERTAIN
    return Score.NO


def read(source: Source) -> Iterator[Call]:
    for record in source.records:
        if TABLES in record.value:
            yield from _from_database(source, set(map(as_text, as_list(record.value[TABLES]))))
        else:
            transcript = coding_agent(source, dig(record.value, "info", "id"))
            yield from version1.SessionReader(transcript).read(members(source, record, "messages"))


def _from_database(source: Source, tables: set[str]) -> Iterator[Call]:
    """An upgraded database has both versions' tables, and a session may be in both."""
    _KNOWN_TABLES.check_tables(source)
    sessions = {
        identity: {"parent": parent, "title": title, "table": table}
        for table in sorted(tables & {"session", "session_v2"})
        for identity, parent, title in rows(source.path, f"select id, parent_id, title from {table}")
    }
    old = _last_written(source, "message") if tables >= _VERSION_1 else {}
    new = _last_written(source, "session_message") if "session_message" in tables else {}
    # Version 1 has `session_message` too, but it lists no session in `session_v2`.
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
    return {session: as_number(time) or 0 for session, time in rows(source.path, query)}


def _old_messages(source: Source, superseded: set[Any]) -> Iterator[tuple[str, list[Record]]]:
    query = """select message.session_id, message.rowid, message.id, message.data, part.data
               from message left join part on part.message_id = message.id
               order by message.session_id, message.time_created, message.id, part.id"""
    wanted = (row for row in rows(source.path, query) if row[0] not in superseded)
    for session, session_rows in groupby(wanted, key=lambda row: row[0]):
        records = []
        for (line, identity, info), parts in groupby(session_rows, key=lambda row: row[1:4]):
            with source.skipping_faults(line):
                known = [json_in(row[4]) for row in parts if row[4] is not None]
                records.append(Record({"info": json_in(info) | {"id": identity}, "parts": known}, line))
        yield session, records


def _new_messages(source: Source, sessions: set[Any]) -> Iterator[tuple[str, list[Record]]]:
    query = "select session_id, rowid, type, data from session_message order by session_id, seq"
    wanted = (row for row in rows(source.path, query) if row[0] in sessions) if sessions else ()
    for session, session_rows in groupby(wanted, key=lambda row: row[0]):
        records = []
        for _, line, kind, data in session_rows:
            with source.skipping_faults(line):
                records.append(Record(json_in(data) | {"type": kind}, line))
        yield session, records


def _transcript(source: Source, session: str, sessions: dict[str, Json]) -> Transcript:
    """A sub-agent is a session with a parent."""
    descent = [session]
    while (parent := dig(sessions, descent[-1], "parent")) in sessions and parent not in descent:
        descent.append(parent)
    if len(descent) == 1:
        return coding_agent(source, session)
    transcript = coding_agent(source, descent[-1], session)
    above = as_text(descent[1]) if descent[2:] else MAIN
    transcript.labels = replace(
        transcript.labels, parent_agent=above, task=as_text(sessions[session]["title"])
    )
    return transcript


FORMAT = Format("opencode", "an OpenCode session", score, read)
