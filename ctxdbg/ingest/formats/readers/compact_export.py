"""Reads a compact export, in which each line has only the messages that are not on an earlier line."""

from collections.abc import Iterator
from itertools import islice

from ctxdbg.errors import RecordError
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.export import COMPACT_VERSION, EARLIER
from ctxdbg.ingest.formats.readers.request_log import read_call, refuse_if_newer
from ctxdbg.model import EMPTY_HISTORY, Call, History
from ctxdbg.support.text.json import Json, as_count, as_dict


def _is_compact(record: Json) -> bool:
    return "ctxdbg" in record and EARLIER in record


def read(source: Source) -> Iterator[Call]:
    histories: dict[int | None, History] = {}
    for record in source.records:
        refuse_if_newer(source, record, COMPACT_VERSION)
        with source.skipping_faults(record.line):
            earlier = as_dict(record.value.get(EARLIER))
            if not (body := as_dict(record.value.get("request"))):
                raise RecordError("the record has no model request")
            call = read_call(source, record, body, _start(earlier, histories))
            histories[as_count(earlier.get("id"))] = call.request.snapshot.history
            yield call


def _start(earlier: Json, histories: dict[int | None, History]) -> History:
    if not (length := as_count(earlier.get("messages"))):
        return EMPTY_HISTORY
    history = histories.get(as_count(earlier.get("from")), EMPTY_HISTORY)
    if len(history) < length:
        raise RecordError("its first messages are on an earlier line, which is missing or damaged")
    return next(islice(history.prefixes(), len(history) - length, None))


FORMAT = Format("compact-export", "a compact export", score_if_any(Score.CERTAIN, _is_compact), read)
