"""Reads ShareGPT training data, with the tool calls that LLaMA-Factory adds to it."""

from collections.abc import Iterator

from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.conversations import read_conversation
from ctxdbg.ingest.formats.transcript import Transcript, list_items, read_choice
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, Labels
from ctxdbg.support.text.json import Json, as_dict, as_list, dicts, dig, unwrap

_ROLES = {
    "system": "system",
    **dict.fromkeys(("human", "user"), "user"),
    **dict.fromkeys(("gpt", "assistant", "chatgpt", "bing", "bard", "model", "function_call"), "assistant"),
    **dict.fromkeys(("observation", "tool", "function_response"), "tool"),
}


def _is_row(record: Json) -> bool:
    return as_dict(dig(record, "conversations", 0)).keys() >= {"from", "value"}


def read(source: Source) -> Iterator[Call]:
    for number, row in enumerate(source.records, start=1):
        with source.skipping_faults(row.line):
            transcript = Transcript(source, Labels(group=f"row{number}"))
            transcript.set_tools(unwrap(row.value.get("tools")))
            transcript.set_prompt(row.value.get("system"))
            messages = list(_messages(list_items(source, row, "conversations")))
            yield from read_conversation(transcript, messages)


def _messages(entries: Iterator[Record]) -> Iterator[Record]:
    """Yield chat messages. Tool calls have no ids, and one observation has the results of all of them."""
    calls: list[Json] = []
    for number, entry in enumerate(entries):
        speaker, value = read_choice(entry.value, "from", _ROLES), entry.value.get("value")
        role, asked, calls = _ROLES[speaker], calls, []
        if speaker == "function_call" and (wanted := dicts(unwrap(value)) or dicts([unwrap(value)])):
            calls = [call | {"id": f"call-{number}-{at}"} for at, call in enumerate(wanted)]
            yield Record({"role": role, "tool_calls": calls}, entry.line)
        elif role == "tool" and asked:
            outputs = as_list(unwrap(value))
            outputs = outputs if len(outputs) == len(asked) > 1 else [value, *[""] * len(asked)]
            for call, output in zip(asked, outputs, strict=False):
                yield Record({"role": role, "tool_call_id": call["id"], "content": output}, entry.line)
        else:  # If a tool call was written as text, its result is a user message.
            yield Record({"role": "user" if role == "tool" else role, "content": value}, entry.line)


FORMAT = Format("sharegpt", "ShareGPT conversations", score_if_any(Score.CERTAIN, _is_row), read)
