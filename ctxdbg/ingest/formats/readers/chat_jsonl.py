"""Reads fine-tuning files, which have a whole conversation on each line."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects.messages import read_role
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.conversations import read_conversation
from ctxdbg.ingest.formats.transcript import Transcript, list_items
from ctxdbg.model import Call, Labels, Role
from ctxdbg.support.text.json import Json, as_list, dig, first, unwrap

_LOG_KEYS = {
    *("ctxdbg", "model", "request", "response", "response_sse", "output", "completion", "choices", "usage"),
    *("session", "session_id", "sessionId", "conversation_id", "conversationId", "thread_id", "threadId"),
    *("run_id", "user_id", "agent", "turn", "timestamp", "ts", "time", "max_tokens", "temperature", "stream"),
    "trajectory_format",
}
_COMPARED_ROWS = 20
_LEAST_FINISHED_SHARE = 0.75


def score(sample: Sequence[Json]) -> Score:
    """Accept only clear training data, because a line with `messages` could also be a bare request."""
    if not all(map(_LOG_KEYS.isdisjoint, sample)):
        return Score.NO
    rows = [as_list(record.get("messages")) for record in sample]
    finished = [row for row in rows if read_role(dig(row, -1, "role")) is Role.ASSISTANT]
    if not finished or len(finished) < _LEAST_FINISHED_SHARE * len(rows):
        return Score.NO
    pairs = permutations(finished[:_COMPARED_ROWS], 2)
    grows = any(len(short) < len(long) and long[: len(short)] == short for short, long in pairs)
    return Score.NO if grows else Score.LIKELY


def read(source: Source) -> Iterator[Call]:
    for number, row in enumerate(source.records, start=1):
        with source.skipping_faults(row.line):
            transcript = Transcript(source, Labels(group=f"row{number}"))
            transcript.set_tools(unwrap(first(row.value, "tools", "functions")))
            transcript.set_prompt(row.value.get("system"))
            calls = list(read_conversation(transcript, list_items(source, row, "messages")))
            if not calls:
                raise RecordError("the conversation has no assistant message")
            yield from calls


FORMAT = Format("chat-jsonl", "a fine-tuning file", score, read, generic=True)
