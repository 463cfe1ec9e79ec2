"""Reads the Vercel AI SDK's data: its DevTools file, a logged `generateText`, or a saved list of messages."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import is_request, read_message
from ctxdbg.ingest.dialects.frameworks import plain_messages
from ctxdbg.ingest.dialects.usage import chat_usage
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.conversations import read_conversation
from ctxdbg.ingest.formats.logged_messages import reply_of, usage_of
from ctxdbg.ingest.formats.spans import LoggedCall, Span, attach_call, calls_of
from ctxdbg.ingest.formats.transcript import PROMPT_AND_TOOLS, RunNames, Transcript, list_items
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, Missing, Reply
from ctxdbg.support.text.json import Json, as_dict, as_number, as_text, as_time, dicts, dig, first, unwrap


def score(sample: Sequence[Json]) -> Score:
    if any(_is_devtools(record) or _is_generation(record) for record in sample):
        return Score.CERTAIN
    kinds = {as_text(part.get("type")) for record in sample if "role" in record for part in _parts(record)}
    return Score.LIKELY if any(kind.startswith(("tool-", "step-start")) for kind in kinds) else Score.NO


def read(source: Source) -> Iterator[Call]:
    names, loose = RunNames(source), []
    for record in source.records:
        with source.skipping_faults(record.line):
            if _is_devtools(record.value):
                steps = list_items(source, record, "steps")
                yield from calls_of(source, [_step(source, step) for step in steps])
            elif _is_generation(record.value):
                yield from _generation(Transcript(source, names.next(), missing=Missing.TOOLS), record)
            elif "role" in record.value:
                loose.append(record)
            else:
                source.skip(record.line, "the record is not a generation or a message")
    yield from read_conversation(Transcript(source, names.next(), missing=PROMPT_AND_TOOLS), _plain(loose))


def _is_devtools(record: Json) -> bool:
    return "runs" in record and "step_number" in as_dict(dig(record, "steps", 0))


def _is_generation(record: Json) -> bool:
    return "input" in record and bool(_generated(Record(record, 0)))


def _generated(record: Record) -> list[Record]:
    """Return the messages of all steps. Since version 7, a `response` has the messages of only one step."""
    if messages := list(record.children("output", "responseMessages")):
        return messages
    for step in record.children("output", "steps"):
        added = list(step.children("response", "messages"))
        repeats = [old.value for old in messages] == [new.value for new in added[: len(messages)]]
        messages = added if repeats else messages + added
    if messages:
        return [*record.children("output", "initialResponseMessages"), *messages]
    return list(record.children("output", "response", "messages"))


def _step(source: Source, record: Record) -> Span:
    step = record.value
    start, duration = as_time(step.get("started_at")), as_number(step.get("duration_ms"))
    end = start + duration / 1000 if start and duration else None
    span = Span(record.line, as_text(step.get("run_id")), as_text(step.get("id")), start=start, end=end)
    sent, output = unwrap(step.get("raw_request")), as_dict(unwrap(step.get("output")))
    parts = dicts(output.get("content")) or [
        *(part | {"type": "reasoning"} for part in dicts(output.get("reasoningParts"))),
        *(part | {"type": "text"} for part in dicts(output.get("textParts"))),
        *dicts(output.get("toolCalls")),
    ]
    logged = LoggedCall(
        sent if is_request(sent) else step.get("input"),
        [{"role": "assistant", "content": parts}] if output else None,
        as_text(step.get("model_id")),
        usage=chat_usage(*_counts(unwrap(step.get("usage")))),
        error=step.get("error"),
        stop_reason=_reason(output),
    )
    attach_call(source, span, logged)
    return span


def _generation(transcript: Transcript, record: Record) -> Iterator[Call]:
    arguments, result = as_dict(record.value["input"]), record.value["output"]
    prompt = first(arguments, "messages", "prompt")
    earlier = dicts(prompt) or [{"role": "user", "content": prompt}]
    transcript.set_prompt(first(arguments, "system", "instructions"))
    earlier_messages = _plain(Record(message, record.line) for message in earlier)
    transcript.add(*(read_message(message.value) for message in earlier_messages))
    model = dig(result, "response", "modelId") or dig(arguments, "model", "modelId")
    messages, logged_steps = _plain(_generated(record)), dicts(result.get("steps"))
    answers = sum(message.value.get("role") == "assistant" for message in messages)
    # The last step may have no output, and then it has no message.
    if answers < sum(step.get("content") != [] for step in logged_steps):
        raise RecordError(
            f"it has {len(logged_steps)} steps, but messages for only {answers}; also log responseMessages"
        )
    steps = iter(logged_steps)

    def reply(_: Json) -> Reply:
        step = next(steps, {})
        usage = usage_of(*_counts(step.get("usage")))
        return reply_of(dig(step, "response", "modelId") or model, usage, _reason(step))

    return read_conversation(transcript, messages, reply=reply)


def _plain(records: Iterable[Record]) -> list[Record]:
    return [
        Record(message, record.line)
        for record in records
        for step in _steps(record.value)
        for message in (plain_messages(step) if _parts(step) else [step])
    ]


def _steps(message: Json) -> Iterator[Json]:
    """Split a UI message into steps. It has a whole tool loop, with each call and its result in one part."""
    if "parts" not in message:
        yield message
        return
    content: list[Json] = []
    results: list[Json] = []
    for part in [*_parts(message), {"type": "step-start"}]:
        kind = as_text(part.get("type"))
        if kind == "step-start":
            sides = ((message.get("role"), content), ("tool", results))
            yield from ({"role": role, "content": parts} for role, parts in sides if parts)
            content, results = [], []
        elif kind.startswith(("tool-", "dynamic-tool")):
            use = {"toolName": kind.removeprefix("tool-")} | (as_dict(part.get("toolInvocation")) or part)
            content.append(use | {"type": "tool-call"})
            if (output := first(use, "output", "result", "errorText")) is not None:
                results.append(use | {"type": "tool-result", "result": output, "isError": "errorText" in use})
        elif not kind.startswith(("data-", "source")):  # These two are only for display.
            content.append({"data": part.get("url")} | part)


def _parts(message: Json) -> list[Json]:
    return dicts(first(message, "parts", "content"))


def _counts(logged: Any) -> tuple[Any, ...]:
    """Return the input, output, cache read and cache write counts, as version 4, 5 or 6 names them."""
    usage = as_dict(logged)
    sent = first(usage, "inputTokens", "promptTokens")
    output = first(usage, "outputTokens", "completionTokens")
    if isinstance(sent, dict):
        return sent.get("total"), dig(output, "total"), sent.get("cacheRead"), sent.get("cacheWrite")
    return sent, output, usage.get("cachedInputTokens"), dig(usage, "inputTokenDetails", "cacheWriteTokens")


def _reason(step: Json) -> str:
    return as_text(dig(step, "finishReason", "unified") or step.get("finishReason"))


FORMAT = Format("vercel-ai", "a log of the Vercel AI SDK", score, read)
