"""Reads the SQLite sessions of the OpenAI Agents SDK. Each row is one item of the Responses API."""

from collections.abc import Iterator
from itertools import groupby

from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.conversations import read_conversation
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import PROMPT_AND_TOOLS, Transcript
from ctxdbg.ingest.records import Record
from ctxdbg.ingest.records.containers import TABLES, parse_object, query_rows, table_names
from ctxdbg.model import Api, Call, Event, Labels, replace
from ctxdbg.support.text.json import Json, as_list, as_text

_BY_SESSION = "select session_id, 'main', id, message_data, created_at from agent_messages order by 1, 3"
_BY_BRANCH = """
    select item.session_id, coalesce(branch_id, 'main') as branch, item.id, message_data, item.created_at
    from agent_messages as item left join message_structure on message_id = item.id
    order by 1, branch != 'main', branch, item.id"""
_KNOWN_TABLES = KnownTypes(
    "agent_messages agent_sessions message_structure branch_reservations session_clear_generations "
    "turn_usage"  # This is the total for a whole run, so it does not give the usage of a call.
)


def _has_sessions(record: Json) -> bool:
    return "agent_messages" in as_list(record.get(TABLES))


def read(source: Source) -> Iterator[Call]:
    """A row's id is used as its line number."""
    _KNOWN_TABLES.check_tables(source)
    query = _BY_BRANCH if "message_structure" in table_names(source.path) else _BY_SESSION
    answers: set[int] = set()
    for (session, branch), branch_rows in groupby(query_rows(source.path, query), key=lambda row: row[:2]):
        records = []
        for *_, line, item, time in branch_rows:
            with source.skipping_faults(line):
                records.append(Record(parse_object(item) | {"created_at": time}, line))
        _pair_by_order([record.value for record in records])
        transcript = Transcript(source, Labels(as_text(session)), Api.RESPONSES, PROMPT_AND_TOOLS)
        # A branch shares its first rows with the branch that it was made from.
        calls = [call for call in read_conversation(transcript, records) if call.line not in answers]
        answers.update(call.line for call in calls)
        if calls and branch != "main":
            calls[0] = replace(calls[0], events=frozenset({Event.BRANCHED}))
        yield from calls


def _pair_by_order(items: list[Json]) -> None:
    """Give ids to tool calls and results that have none. Some providers send no ids."""
    waiting: list[str] = []
    for number, item in enumerate(items):
        if item.get("call_id") == "" and item.get("type") == "function_call":
            item["call_id"] = f"call-{number}"
            waiting.append(item["call_id"])
        elif item.get("call_id") == "" and waiting:
            item["call_id"] = waiting.pop(0)


FORMAT = Format(
    "openai-agents", "an OpenAI Agents SDK database", score_if_any(Score.CERTAIN, _has_sessions), read
)
