"""Cursor's agent transcripts, which are known only to be refused: too little of a context is in them."""

from collections.abc import Sequence

from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.model import Call
from ctxdbg.support.text.json import Json, dig


def score(sample: Sequence[Json]) -> Score:
    spoken = [record for record in sample if "role" in record]
    ours = spoken and all(
        len(one) == 2 and isinstance(dig(one, "message", "content"), list) for one in spoken
    )
    return Score.LIKELY if ours else Score.NO


def read(source: Source) -> list[Call]:
    source.skip(1, "it has no tool results, model or usage")
    source.note(
        "Cursor logs too little to rebuild a context. A trace needs the requests themselves, from an agent "
        "whose base URL can be set: ctxdbg record --proxy -o trace.jsonl -- COMMAND"
    )
    return []


FORMAT = Format("cursor", "a Cursor transcript", score, read)
