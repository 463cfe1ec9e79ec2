"""Reads a saved list of LangChain messages, such as a chat history or the messages in a graph's state."""

from collections.abc import Iterator, Sequence

from ctxdbg.ingest.dialects.langchain import is_message, plain_message
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.conversations import read_conversation
from ctxdbg.ingest.formats.transcript import PROMPT_AND_TOOLS, RunNames, Transcript
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, Missing
from ctxdbg.support.text.json import Json


def score(sample: Sequence[Json]) -> Score:
    messages = (record for record in sample if is_message(record) and "role" not in record)
    roles = [plain_message(message)["role"] for message in messages]
    return Score.LIKELY if "user" in roles and len(roles) > len(sample) / 2 else Score.NO


def read(source: Source) -> Iterator[Call]:
    messages = []
    for record in source.records:
        if is_message(record.value):
            messages.append(Record(plain_message(record.value), record.line))
        else:
            source.skip(record.line, "the record is not a LangChain message")
    # A chain adds its prompt and tools on each call, so a saved history does not contain them.
    transcript = Transcript(source, RunNames(source).next(), missing=PROMPT_AND_TOOLS)
    if any(message.value["role"] == "system" for message in messages):
        transcript.missing = Missing.TOOLS
    return read_conversation(transcript, messages)


FORMAT = Format("langchain-history", "a list of LangChain messages", score, read)
