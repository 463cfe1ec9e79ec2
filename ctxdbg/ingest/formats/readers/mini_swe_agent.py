"""Reads mini-swe-agent's trajectories. The oldest versions write a bare list of messages."""

from collections.abc import Iterable, Iterator, Sequence

from ctxdbg.ingest.dialects import read_message, read_reply
from ctxdbg.ingest.dialects.messages import read_role
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.injected import as_injected
from ctxdbg.ingest.formats.transcript import (
    Transcript,
    as_failed,
    as_tool_output,
    calls_tools,
    runs_in,
    text_of,
)
from ctxdbg.ingest.records import Record
from ctxdbg.model import Api, Call, Message, Missing, Reply, Role
from ctxdbg.support.text.json import Json, as_dict, as_number, as_text, as_time, dicts, dig
from ctxdbg.support.text.regex import lazy_regex

_RETURN_CODE = lazy_regex(r"<returncode>(-?\d{1,9})</returncode>")
_TYPED_OPENINGS = ("Interrupted by user", "The user added a new task", "Command not executed. The user")


def score(sample: Sequence[Json]) -> Score:
    if any(as_text(record.get("trajectory_format")).startswith("mini-swe-agent") for record in sample):
        return Score.CERTAIN
    messages = (record for record in sample if "role" in record)
    contents = (dig(message, "content", 0, "text") or message.get("content") for message in messages)
    has_output = any(isinstance(text, str) and _RETURN_CODE.match(text) for text in contents)
    return Score.LIKELY if has_output else Score.NO


def read(source: Source) -> Iterator[Call]:
    for transcript, run, entries in runs_in(source, "messages"):
        transcript.model = as_text(dig(run, "info", "config", "model", "model_name"))
        yield from _calls(transcript, entries)


def _calls(transcript: Transcript, entries: Iterable[Record]) -> Iterator[Call]:
    started = False
    for entry in entries:
        raw, extra = entry.value, as_dict(entry.value.get("extra"))
        time = as_time(extra.get("timestamp") or raw.get("timestamp"))
        with transcript.source.skipping_faults(entry.line):
            if raw.get("object") == "response" or read_role(raw.get("role")) is Role.ASSISTANT:
                started = True
                yield _answer(transcript, entry, time)
            elif raw.get("role") != "exit":
                message = read_message(raw)
                message = _feedback(message, extra, transcript.history.last) if started else message
                transcript.add(message, time=time)


def _answer(transcript: Transcript, entry: Record, time: float | None) -> Call:
    if entry.value.get("object") == "response":  # With the Responses API, the entry is the whole response.
        transcript.api, response, items = Api.RESPONSES, entry.value, dicts(entry.value.get("output"))
    else:
        response, items = dig(entry.value, "extra", "response"), [entry.value]
    messages = [read_message(item) for item in items]
    if any(map(calls_tools, messages)):
        transcript.missing = Missing.TOOLS
    reply = read_reply(response, transcript.source.store) if response else Reply()
    transcript.model = reply.model or transcript.model
    return transcript.answer(entry.line, messages, reply, time)


def _feedback(message: Message, extra: Json, before: Message) -> Message:
    """After the first answer, a user message is a command's output, a format error, or an interruption."""
    text = text_of(message)
    if message.role is Role.USER and not text.startswith(_TYPED_OPENINGS):
        message = as_tool_output(message) if before.role is Role.ASSISTANT else as_injected(message)
    stated = _RETURN_CODE.match(text)
    return as_failed(message) if as_number(stated[1] if stated else extra.get("returncode")) else message


FORMAT = Format("mini-swe-agent", "a mini-swe-agent trajectory", score, read)
