"""Reads the input and output files of OpenAI's and Anthropic's batch APIs. Each line is a separate call."""

from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import is_request
from ctxdbg.ingest.formats.base import Format, Score, Source, read_exchange, score_if_any
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, Labels, Missing, replace
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, dig, first, unwrap

_ALL_MISSING = ~Missing.NOTHING
_PAYLOADS = frozenset({"body", "params", "response", "result", "error"})


def _is_batch_line(record: Json) -> bool:
    line = as_dict(dig(record, "requests", 0)) or record
    return "custom_id" in line and "request" not in line and not _PAYLOADS.isdisjoint(line)


def read(source: Source) -> Iterator[Call]:
    lines = (line for record in source.records for line in list(record.children("requests")) or [record])
    return source.read_each((line for line in lines if not _is_embedding_or_moderation(line.value)), _call)


def _call(source: Source, line: Record) -> Call:
    return _input(source, line) if line.value.keys() & {"body", "params"} else _output(source, line)


def join(calls: list[Call]) -> list[Call]:
    """Pair each input with its output. Batches reuse ids, so files in the same folder are paired first."""
    for by_folder in (True, False):
        calls = _paired(calls, by_folder)
    return calls


def _is_embedding_or_moderation(line: Json) -> bool:
    return as_text(line.get("url")).endswith(("/embeddings", "/moderations")) or bool(
        dig(line, "response", "body", "data") or dig(line, "response", "body", "results")
    )


def _labels(record: Record) -> Labels:
    return Labels(group=as_text(record.value.get("custom_id")) or f"line {record.line}")


def _input(source: Source, record: Record) -> Call:
    body = unwrap(first(record.value, "body", "params"))
    if not is_request(body):
        raise RecordError("the line's request has no messages")
    url = record.value.get("url") or ("/v1/messages" if "params" in record.value else "")
    return read_exchange(source, record.line, body, labels=_labels(record), url=url)


def _output(source: Source, record: Record) -> Call:
    if not _PAYLOADS & record.value.keys():
        raise RecordError("the line is not a batch request or a batch result")
    response, result = (as_dict(record.value.get(key)) for key in ("response", "result"))
    body = unwrap(response.get("body")) or result.get("message")
    error = record.value.get("error") or result.get("error")
    if result.get("type") in ("canceled", "expired"):
        error = {"type": result["type"], "message": f"the batch ended before this request: {result['type']}"}
    call = read_exchange(
        source,
        record.line,
        {"messages": [], "model": dig(body, "model")},
        body,
        labels=_labels(record),
        status=as_count(response.get("status_code")),
        error=error,
    )
    return replace(call, request=replace(call.request, missing=_ALL_MISSING))


def _paired(calls: list[Call], by_folder: bool) -> list[Call]:
    def key(call: Call) -> tuple[str, Path | None]:
        return call.labels.group, Path(call.path).parent if by_folder else None

    outputs: defaultdict[tuple[str, Path | None], deque[Call]] = defaultdict(deque)
    for call in calls:
        if call.request.missing == _ALL_MISSING:
            outputs[key(call)].append(call)
    joined = []
    for call in calls:
        if call.request.missing == _ALL_MISSING:
            continue
        unanswered = call.reply.blocks is None and call.reply.error is None
        waiting = outputs[key(call)]
        joined.append(replace(call, reply=waiting.popleft().reply) if unanswered and waiting else call)
    alone = {call for waiting in outputs.values() for call in waiting}
    return joined + [call for call in calls if call in alone]


def _links(_call: Call) -> list[str]:
    """Link all batch files, because any input file may belong to any output file."""
    return ["batch"]


FORMAT = Format("batch", "a batch file", score_if_any(Score.LIKELY, _is_batch_line), read, join, links=_links)
