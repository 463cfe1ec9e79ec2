"""Reads the context file of the older Kimi CLI. Its `wire.jsonl` is recognised, but has too little data."""

from collections.abc import Iterator

from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.injected import Harness
from ctxdbg.ingest.formats.logged_messages import reply_of, usage_of
from ctxdbg.ingest.formats.readers.kimi_code import message_of
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import coding_agent
from ctxdbg.model import Call
from ctxdbg.support.text.json import Json, as_text, dig

_BOOKKEEPING = ("_system_prompt", "_checkpoint", "_usage")
_IGNORED = KnownTypes("_checkpoint _usage")
_HARNESS = Harness("system|system-reminder")


def _is_kimi_record(record: Json) -> bool:
    return record.get("role") in _BOOKKEEPING or _is_displayed(record)


def read(source: Source) -> Iterator[Call]:
    transcript, tokens = coding_agent(source, ""), None
    for record in source.records:
        entry = record.value
        with source.skipping_faults(record.line):
            match entry.get("role"):
                case "_system_prompt":
                    transcript.set_prompt(entry.get("content"))
                case "assistant":
                    reply = reply_of("", usage_of(tokens, None))
                    yield transcript.answer(record.line, [message_of(entry)], reply)
                case "user" | "tool" | "system":
                    transcript.add(_HARNESS.mark(message_of(entry)))
                case None if _is_displayed(entry):
                    _refuse(source, record.line)
                    return
                case role:
                    _IGNORED.check(source, record.line, role or entry.get("type"), entry)
            # The count just before an answer is its input. The count after it also includes its output.
            tokens = entry.get("token_count")


def _is_displayed(record: Json) -> bool:
    return as_text(dig(record, "message", "type")) == "TurnBegin"


def _refuse(source: Source, line: int) -> None:
    source.note("The Kimi CLI's wire.jsonl has only what was displayed. Open the context.jsonl beside it.")
    if not source.file_beside("context.jsonl"):
        source.skip(line, "it has only what was displayed")


FORMAT = Format("kimi-cli", "a Kimi CLI log", score_if_any(Score.CERTAIN, _is_kimi_record), read)
