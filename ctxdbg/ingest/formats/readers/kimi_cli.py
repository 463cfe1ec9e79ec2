"""The older Kimi CLI: its context file, and the display events that lie beside that."""

from collections.abc import Iterator, Sequence

from ctxdbg.ingest.formats.base import Format, Score, Source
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


def score(sample: Sequence[Json]) -> Score:
    ours = any(record.get("role") in _BOOKKEEPING or _is_displayed(record) for record in sample)
    return Score.CERTAIN if ours else Score.NO


def read(source: Source) -> Iterator[Call]:
    transcript, tokens = coding_agent(source, ""), None
    for record in source.records:
        entry = record.value
        with source.skipping_faults(record.line):
            match entry.get("role"):
                case "_system_prompt":
                    transcript.instruct(entry.get("content"))
                case "assistant":
                    yield transcript.answer(
                        record.line, [message_of(entry)], reply_of("", usage_of(tokens, None))
                    )
                case "user" | "tool" | "system":
                    transcript.add(_HARNESS.mark(message_of(entry)))
                case None if _is_displayed(entry):
                    _refuse(source, record.line)
                    return
                case role:
                    _IGNORED.check(source, record.line, role or entry.get("type"), entry)
            # The count just before an answer is its input. The one after it adds its output.
            tokens = entry.get("token_count")


def _is_displayed(record: Json) -> bool:
    return as_text(dig(record, "message", "type")) == "TurnBegin"


def _refuse(source: Source, line: int) -> None:
    source.note("The Kimi CLI's wire.jsonl holds only what was displayed. Open the context.jsonl beside it.")
    if not source.file_beside("context.jsonl"):
        source.skip(line, "it holds only what was displayed")


FORMAT = Format("kimi-cli", "a Kimi CLI log", score, read)
