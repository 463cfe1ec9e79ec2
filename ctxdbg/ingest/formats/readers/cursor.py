"""Recognises Cursor's transcripts, only to explain that they have too little data to rebuild a context."""

from collections.abc import Sequence

from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.model import Call
from ctxdbg.support.text.json import Json, dig


def score(sample: Sequence[Json]) -> Score:
    entries = [record for record in sample if "role" in record]
    matches = all(len(entry) == 2 and isinstance(dig(entry, "message", "content"), list) for entry in entries)
    return Score.LIKELY if entries and matches else Score.NO


def read(source: Source) -> list[Call]:
    source.skip(1, "it has no tool results, model or usage")
    source.note(
        "Cursor does not log enough to rebuild a context. Record the requests of an agent whose base URL "
        "you can set: ctxdbg record --proxy -o trace.jsonl -- COMMAND"
    )
    return []


FORMAT = Format("cursor", "a Cursor transcript", score, read)
