"""Reads a list of messages, in the shape of any API, into a transcript."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from ctxdbg.ingest.dialects import read_message, read_usage
from ctxdbg.ingest.formats.logged_messages import reply_of
from ctxdbg.ingest.formats.transcript import Transcript, as_tool_output, calls_tools, text_of
from ctxdbg.ingest.records import Record
from ctxdbg.model import Api, Call, Message, Missing, Reply, Role
from ctxdbg.support.text.json import Json, as_text, as_time, dicts, dig, first

_OUTPUT_OPENINGS = ("observation:", "<tool_response>", "<function_results>", "execution result of [")
_TEXT_CALL_ENDINGS = ("</function>", "</tool_call>", "</function_calls>")


def is_item(entry: Json) -> bool:
    """True for an item of the Responses API that is not a message."""
    wire_type = as_text(entry.get("type"))
    return wire_type == "reasoning" or wire_type.endswith(("_call", "_call_output"))


def _logged_reply(entry: Json) -> Reply:
    """Read the model, usage and stop reason, which programs often store with an assistant message."""
    stop = first(entry, "stop_reason", "finish_reason")
    return reply_of(entry.get("model"), read_usage(entry.get("usage")), stop)


def read_conversation(
    transcript: Transcript,
    records: Iterable[Record],
    read: Callable[[Json], Message] = read_message,
    reply: Callable[[Json], Reply] = _logged_reply,
) -> Iterator[Call]:
    """Yield a call for each assistant message. In the Responses API, consecutive model items are one call."""
    entries: list[tuple[Record, Message]] = []
    for record in records:
        with transcript.source.skipping_faults(record.line):
            entries.append((record, read(record.value)))
    if transcript.api is Api.CHAT:
        transcript.api = _api([record.value for record, _ in entries])
    if not transcript.tools and any(calls_tools(message) for _, message in entries):
        transcript.missing |= Missing.TOOLS
    for by_model, group in groupby(entries, key=lambda entry: entry[1].role is Role.ASSISTANT):
        run = list(group)
        if not by_model:
            for record, message in run:
                is_output = _is_tool_output(transcript.history.last, message)
                transcript.add(as_tool_output(message) if is_output else message, time=_time(record))
            continue
        for answer in [run] if transcript.api is Api.RESPONSES else [[entry] for entry in run]:
            messages = [message for _, message in answer]
            first_record, last_record = answer[0][0], answer[-1][0]
            yield transcript.answer(first_record.line, messages, reply(last_record.value), _time(last_record))


def _api(entries: list[Json]) -> Api:
    if any(map(is_item, entries)):
        return Api.RESPONSES
    if any("parts" in entry for entry in entries):
        return Api.GEMINI
    parts = (part for entry in entries for part in dicts(entry.get("content")))
    return Api.ANTHROPIC if any(part.get("type") == "tool_use" for part in parts) else Api.CHAT


def _is_tool_output(before: Message, message: Message) -> bool:
    """Agents without native tool calls send a tool's output as the next user message."""
    if before.role is not Role.ASSISTANT or message.role is not Role.USER:
        return False
    opening = text_of(message).lstrip()[:30].lower()
    return opening.startswith(_OUTPUT_OPENINGS) or text_of(before).rstrip().endswith(_TEXT_CALL_ENDINGS)


def _time(record: Record) -> float | None:
    entry = record.value
    return as_time(first(entry, "timestamp", "created_at", "ts") or dig(entry, "usage", "timestamp"))
