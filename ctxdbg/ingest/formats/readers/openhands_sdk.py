"""Reads the events of the OpenHands SDK: a list, or an evaluation's output with one run on each line."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from ctxdbg.ingest.dialects import read_message
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.injected import as_injected, as_summary
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import PROMPT_AND_TOOLS, Transcript, runs_in
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, Client, Event, Message, Missing, Reply, Role
from ctxdbg.support.text.json import Json, as_count, as_dict, as_list, as_text, as_time, dicts, dig, first

_RESULTS = ("ObservationEvent", "AgentErrorEvent", "UserRejectObservation")
_KINDS = ("SystemPromptEvent", "MessageEvent", "ActionEvent", *_RESULTS)
_KNOWN = KnownTypes(
    "Condensation* ConversationStateUpdateEvent ConversationErrorEvent ServerErrorEvent PauseEvent "
    "InterruptEvent TokenEvent StreamingDeltaEvent LLMCompletionLogEvent HookExecutionEvent"
)


def _has_events(record: Json) -> bool:
    events = dicts(record.get("history"))[:5] or [record]
    return any(event.get("kind") in _KINDS and "source" in event for event in events)


def read(source: Source) -> Iterator[Call]:
    for transcript, _, events in runs_in(source, "history"):
        yield from _Run(transcript).calls(events)


class _Run:
    def __init__(self, transcript: Transcript) -> None:
        transcript.missing, transcript.client = PROMPT_AND_TOOLS, Client.OTHER
        self._transcript = transcript
        self._kept: list[tuple[str, Message]] = []
        """The history, with each message's event id. A condensation uses these ids to say what to forget."""

    def calls(self, events: Iterable[Record]) -> Iterator[Call]:
        """Yield the calls. Parallel tool calls are separate events that have the same response id."""
        for _, group in groupby(events, _response_of):
            run = list(group)
            with self._transcript.source.skipping_faults(run[0].line):
                yield from self._read([record.value for record in run], run[0].line)

    def _read(self, events: list[Json], line: int) -> Iterator[Call]:
        transcript, event = self._transcript, events[0]
        if event.get("kind") == "Condensation":
            self._condense(event)
        if event.get("kind") not in _KINDS:
            _KNOWN.check(transcript.source, line, event.get("kind"), event)
            return
        if event["kind"] == "SystemPromptEvent":
            transcript.set_tools(event.get("tools"))
            # Newer logs leave out the schemas.
            has_schemas = all("function" in tool for tool in dicts(event.get("tools")))
            transcript.missing = Missing.NOTHING if has_schemas else Missing.TOOLS
        message, time = _message(events), as_time(event.get("timestamp"))
        self._kept.append((as_text(event.get("id")), message))
        if message.role is Role.ASSISTANT:
            yield transcript.answer(line, [message], Reply(id=as_text(event.get("llm_response_id"))), time)
        else:
            transcript.add(message, time=time)

    def _condense(self, event: Json) -> None:
        # A summary has an empty id.
        forgotten = {"", *map(as_text, as_list(event.get("forgotten_event_ids")))}
        self._kept = [entry for entry in self._kept if entry[0] not in forgotten]
        if summary := as_text(event.get("summary")):
            at = as_count(event.get("summary_offset")) or 0
            self._kept.insert(at, ("", as_summary(read_message(summary))))
        messages = (message for _, message in self._kept)
        self._transcript.restart(messages, Event.COMPACTED if summary else Event.TRIMMED)


def _response_of(record: Record) -> object:
    return (record.value.get("kind") == "ActionEvent" and record.value.get("llm_response_id")) or object()


def _message(events: list[Json]) -> Message:
    event = events[0]
    if event["kind"] == "SystemPromptEvent":
        parts = [event.get("system_prompt"), event.get("dynamic_context")]
        return read_message({"role": "system", "content": list(filter(None, parts))})
    if event["kind"] == "ActionEvent":
        calls = [as_dict(action.get("tool_call")) for action in events]
        thoughts = {key: event.get(key) for key in ("reasoning_content", "thinking_blocks")}
        answer = {"role": "assistant", "content": event.get("thought"), "tool_calls": calls}
        return read_message(answer | thoughts)
    message = read_message(_result(event) if event["kind"] in _RESULTS else event.get("llm_message"))
    added = as_injected(read_message({"content": event.get("extended_content")}))
    return message._replace(blocks=message.blocks + added.blocks)


def _result(event: Json) -> Json:
    observed = as_dict(event.get("observation"))
    return {
        "role": "tool",
        "tool_call_id": event.get("tool_call_id"),
        "name": event.get("tool_name"),
        "content": first(observed, "content", "output") or first(event, "error", "rejection_reason"),
        "is_error": event["kind"] != "ObservationEvent" or dig(observed, "is_error") is True,
    }


FORMAT = Format("openhands-sdk", "an OpenHands SDK log", score_if_any(Score.CERTAIN, _has_events), read)
