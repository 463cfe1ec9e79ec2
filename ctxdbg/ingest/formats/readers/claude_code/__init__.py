"""Reads Claude Code's session logs. A log is a tree of records, from which we rebuild each call's input."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.paths import is_likely_companion
from ctxdbg.ingest.formats.readers.claude_code.contexts import rebuild_calls
from ctxdbg.ingest.formats.readers.claude_code.log import Log
from ctxdbg.ingest.formats.readers.claude_code.subagents import subagent_files, with_tasks
from ctxdbg.model import Call
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import Json, dig

_BOOKKEEPING = (
    {"type", "leafUuid", "summary"},
    {"type", "messageId", "snapshot"},
    {"type", "sessionId", "operation"},
    {"type", "sessionId", "permissionMode"},
)


def score(sample: Sequence[Json]) -> Score:
    if any(dig(record, "message", "parts") for record in sample):  # This is Qwen Code.
        return Score.NO
    if any(record.keys() >= {"uuid", "parentUuid", "sessionId", "type"} for record in sample):
        return Score.CERTAIN
    bookkeeping = any(record.keys() >= keys for record in sample for keys in _BOOKKEEPING)
    return Score.LIKELY if bookkeeping else Score.NO


def read(source: Source) -> Iterator[Call]:
    log = Log(source)
    source.companions += source.find_files(partial(subagent_files, Path(source.path), log.main_sessions()))
    if not log.responses:
        source.note(
            f"Every request in this Claude Code session failed, the first with: {excerpt(log.api_error, 90)}"
            if log.api_error
            else "This Claude Code session contains no answer from a model."
        )
    return rebuild_calls(log, source)


def join(calls: list[Call]) -> list[Call]:
    """Keep each call once. Prefer a sub-agent's file, because the main log has only partial copies."""
    kept: dict[tuple[str, str, str], Call] = {}
    for call in calls:
        key = (call.labels.session, call.labels.agent, call.reply.id)
        if key not in kept or is_likely_companion(call.path):
            kept[key] = call
    return with_tasks(_without_copies(list(kept.values())))


def _without_copies(calls: list[Call]) -> list[Call]:
    """Remove the calls that a resumed or forked session copied. The longest session keeps them."""
    lengths = Counter(call.labels.session for call in calls)
    if len(lengths) < 2:
        return calls
    owners: dict[tuple[str, float | None], str] = {}
    for call in sorted(calls, key=lambda call: (-lengths[call.labels.session], call.labels.session)):
        owners.setdefault((call.reply.id, call.timestamp), call.labels.session)
    return [call for call in calls if owners[call.reply.id, call.timestamp] == call.labels.session]


FORMAT = Format("claude-code", "a Claude Code log", score, read, join)
