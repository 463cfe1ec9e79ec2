"""Reads OpenHands event streams: a list of events, or an evaluation's output with one run on each line."""

from collections.abc import Iterator

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import read_message, read_reply
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.injected import as_injected, as_summary
from ctxdbg.ingest.formats.logged_messages import cut_middle
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import (
    PROMPT_AND_TOOLS,
    Transcript,
    as_failed,
    as_tool_output,
    read_choice,
    runs_in,
)
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, Client, Event, Message, Missing, Role
from ctxdbg.support.text.json import (
    Json,
    as_count,
    as_dict,
    as_list,
    as_number,
    as_text,
    as_time,
    dicts,
    dig,
    first,
)

_UNSENT = ("null", "agent_state_changed", "change_agent_state", "condensation_request")
# The user or the harness performs these actions. We read only the observation that follows each.
_IGNORED_ACTIONS = KnownTypes("recall run run_ipython read write edit browse* loop_recovery")
_CUT = "\n[... Observation truncated due to length ...]\n"


def _has_events(record: Json) -> bool:
    keys = (dicts(record.get("history")) or [record])[0].keys()
    return keys >= {"id", "source", "action", "args"} or keys >= {"id", "source", "observation", "content"}


def read(source: Source) -> Iterator[Call]:
    for transcript, run, events in runs_in(source, "history"):
        limit = as_count(dig(run, "metadata", "llm_config", "max_message_chars"))
        yield from _Run(transcript, events, limit).calls()


class _Run:
    def __init__(self, transcript: Transcript, events: list[Record], longest_output: int | None) -> None:
        transcript.missing, transcript.client = PROMPT_AND_TOOLS, Client.OTHER
        self._transcript = transcript
        self._events = events
        self._longest_output = longest_output
        self._logs_responses = any(event.value.get("tool_call_metadata") for event in events)
        self._responses: set[str] = set()
        self._agent_actions: set[int | None] = set()
        self._kept: list[tuple[int | None, Message]] = []
        """The history, with each message's event id. A condensation uses these ids to say what to forget."""

    def calls(self) -> Iterator[Call]:
        transcript = self._transcript
        for event in self._events:
            known = len(transcript.history)
            with transcript.source.skipping_faults(event.line):
                if event.value.get("action") == "condensation":
                    self._condense(as_dict(event.value.get("args")))
                    continue
                yield from self._read(event.value, event.line)
            event_id = as_count(event.value.get("id"))
            self._kept += ((event_id, message) for message in transcript.history.since(known))

    def _read(self, event: Json, line: int) -> Iterator[Call]:
        transcript, args = self._transcript, as_dict(event.get("args"))
        kind, time = first(event, "action", "observation"), as_time(event.get("timestamp"))
        if kind is None:
            raise RecordError("the event is neither an action nor an observation")
        if kind in _UNSENT:
            return
        if "observation" in event:
            if (message := self._read_observation(event)).blocks:
                transcript.add(message, time=time)
        elif kind == "system":
            transcript.set_tools(args.get("tools"))
            transcript.missing = Missing.NOTHING if transcript.tools else Missing.TOOLS
            transcript.add(read_message({"role": "system", "content": args.get("content")}), time=time)
        elif read_choice(event, "source", ("agent", "user", "environment")) == "agent" and kind != "recall":
            self._agent_actions.add(as_count(event.get("id")))
            yield from self._read_action(event, line, time)
        elif kind == "message":
            message = read_message({"content": args.get("content"), "images": args.get("image_urls")})
            transcript.add(message, time=time)
        else:
            _IGNORED_ACTIONS.check(transcript.source, line, kind, event)

    def _read_action(self, event: Json, line: int, time: float | None) -> Iterator[Call]:
        transcript, args = self._transcript, as_dict(event.get("args"))
        if response := dig(event, "tool_call_metadata", "model_response"):
            reply = read_reply(response, transcript.source.store)
            # Each parallel tool call is a separate action, and each has a copy of the whole response.
            if (response_id := reply.id or as_text(response)) not in self._responses:
                self._responses.add(response_id)
                transcript.model = reply.model or transcript.model
                yield transcript.answer(line, [Message(Role.ASSISTANT, reply.blocks or ())], reply, time)
            return
        answer: Json = {"role": "assistant", "content": first(args, "content", "thought")}
        if event["action"] != "message":
            arguments = {key: value for key, value in args.items() if key != "thought"}
            call = {"name": event["action"], "args": arguments}
            answer |= {"content": args.get("thought"), "tool_calls": [call]}
        if event["action"] == "message" or not self._logs_responses:
            yield transcript.answer(line, [read_message(answer)], time=time)
        else:
            transcript.add(read_message(answer), time=time)

    def _read_observation(self, event: Json) -> Message:
        extras, call = as_dict(event.get("extras")), as_dict(event.get("tool_call_metadata"))
        if event["observation"] == "recall":
            texts = [extras.get("repo_instructions"), extras.get("additional_agent_instructions")]
            texts += (entry.get("content") for entry in dicts(extras.get("microagent_knowledge")))
            return as_injected(read_message("\n\n".join(map(as_text, filter(None, texts)))))
        # For an edit, some versions log a diff as the content, but send the editor's output.
        output = extras.get("formatted_output_and_error") or event.get("content")
        shell = as_dict(extras.get("metadata"))
        text = "".join(map(as_text, (shell.get("prefix"), output, shell.get("suffix"))))
        text = cut_middle(text, self._longest_output or len(text), _CUT)
        if call:
            ids = {"tool_call_id": call.get("tool_call_id"), "name": call.get("function_name")}
            message = read_message({"role": "tool", "content": text} | ids)
        elif event["observation"] == "error" or as_count(event.get("cause")) in self._agent_actions:
            message = as_tool_output(read_message(text))
        else:
            return as_injected(read_message(text))
        # -1 means that the command is still running.
        exit_code = as_number((shell | extras).get("exit_code")) or 0
        return as_failed(message) if event["observation"] == "error" or exit_code > 0 else message

    def _condense(self, args: Json) -> None:
        named = set(map(as_count, as_list(args.get("forgotten_event_ids"))))
        start, end = (as_count(args.get(f"forgotten_events_{edge}_id")) for edge in ("start", "end"))
        span = range(0) if start is None or end is None else range(start, end + 1)
        summary = as_text(args.get("summary"))
        # An earlier summary has no event id. The new summary replaces it.
        forgotten = [
            bool(summary) if event is None else event in named or event in span for event, _ in self._kept
        ]
        self._kept = [entry for entry, gone in zip(self._kept, forgotten, strict=True) if not gone]
        if summary:
            at = forgotten.index(True) if True in forgotten else len(self._kept)
            self._kept.insert(at, (None, as_summary(read_message(summary))))
        messages = (message for _, message in self._kept)
        self._transcript.restart(messages, Event.COMPACTED if summary else Event.TRIMMED)


FORMAT = Format("openhands", "an OpenHands event log", score_if_any(Score.CERTAIN, _has_events), read)
