"""OpenHands event streams: a list of events, or an evaluation's output with one run on each line."""

from collections.abc import Iterator, Sequence

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import read_message, read_reply, read_tools
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.injected import as_injected, as_summary
from ctxdbg.ingest.formats.logged_messages import cut_middle
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import (
    PROMPT_AND_TOOLS,
    RunNames,
    Transcript,
    as_failed,
    as_tool_output,
    keyword,
    members,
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
# The user or the harness takes these. The observation that follows each is read.
_IGNORED_ACTIONS = KnownTypes("recall run run_ipython read write edit browse* loop_recovery")
_CUT = "\n[... Observation truncated due to length ...]\n"


def score(sample: Sequence[Json]) -> Score:
    events = (event for record in sample for event in dicts(record.get("history"))[:1] or [record])
    return Score.CERTAIN if any(map(_is_event, events)) else Score.NO


def read(source: Source) -> Iterator[Call]:
    names = RunNames(source)
    bare: list[Record] = []
    for record in source.records:
        if "history" not in record.value:
            bare.append(record)
            continue
        with source.skipping_faults(record.line):
            transcript = Transcript(source, names.next(as_text(record.value.get("instance_id"))))
            limit = as_count(dig(record.value, "metadata", "llm_config", "max_message_chars"))
            yield from _Run(transcript, list(members(source, record, "history")), limit).calls()
    yield from _Run(Transcript(source, names.next()), bare).calls()


def _is_event(record: Json) -> bool:
    return record.keys() >= {"id", "source", "action", "args"} or record.keys() >= {
        "id",
        "source",
        "observation",
        "content",
    }


class _Run:
    def __init__(
        self, transcript: Transcript, events: list[Record], longest_output: int | None = None
    ) -> None:
        transcript.missing, transcript.client = PROMPT_AND_TOOLS, Client.OTHER
        self._transcript = transcript
        self._events = events
        self._longest_output = longest_output
        self._logs_responses = any(event.value.get("tool_call_metadata") for event in events)
        self._responses: set[str] = set()
        self._agent_actions: set[int | None] = set()
        self._kept: list[tuple[int | None, Message]] = []
        """The history with the id of each message's event, by which a condenser names what to forget."""

    def calls(self) -> Iterator[Call]:
        transcript = self._transcript
        for event in self._events:
            known = len(transcript.history)
            with transcript.source.skipping_faults(event.line):
                if event.value.get("action") == "condensation":
                    self._condense(as_dict(event.value.get("args")))
                    continue
                yield from self._read(event.value, event.line)
            self._kept += ((as_count(event.value.get("id")), m) for m in transcript.history.since(known))

    def _read(self, event: Json, line: int) -> Iterator[Call]:
        transcript, args = self._transcript, as_dict(event.get("args"))
        kind, time = first(event, "action", "observation"), as_time(event.get("timestamp"))
        if kind is None:
            raise RecordError("the event is neither an action nor an observation")
        if kind in _UNSENT:
            return
        if "observation" in event:
            if (message := self._observed(event)).blocks:
                transcript.add(message, time=time)
        elif kind == "system":
            transcript.tools = transcript.source.store.blocks(read_tools(args.get("tools")))
            transcript.missing = Missing.NOTHING if transcript.tools else Missing.TOOLS
            transcript.add(read_message({"role": "system", "content": args.get("content")}), time=time)
        elif keyword(event, "source", ("agent", "user", "environment")) == "agent" and kind != "recall":
            self._agent_actions.add(as_count(event.get("id")))
            yield from self._acted(event, line, time)
        elif kind == "message":
            transcript.add(
                read_message({"content": args.get("content"), "images": args.get("image_urls")}), time=time
            )
        else:
            _IGNORED_ACTIONS.check(transcript.source, line, kind, event)

    def _acted(self, event: Json, line: int, time: float | None) -> Iterator[Call]:
        transcript, args = self._transcript, as_dict(event.get("args"))
        if response := dig(event, "tool_call_metadata", "model_response"):
            reply = read_reply(response, transcript.source.store)
            # Parallel tool calls are actions of their own, each with the whole response.
            if (identity := reply.id or as_text(response)) not in self._responses:
                self._responses.add(identity)
                transcript.model = reply.model or transcript.model
                yield transcript.answer(line, [Message(Role.ASSISTANT, reply.blocks or ())], reply, time)
            return
        said: Json = {"role": "assistant", "content": first(args, "content", "thought")}
        if event["action"] != "message":
            arguments = {key: value for key, value in args.items() if key != "thought"}
            said |= {
                "content": args.get("thought"),
                "tool_calls": [{"name": event["action"], "args": arguments}],
            }
        if event["action"] == "message" or not self._logs_responses:
            yield transcript.answer(line, [read_message(said)], time=time)
        else:
            transcript.add(read_message(said), time=time)

    def _observed(self, event: Json) -> Message:
        extras, call = as_dict(event.get("extras")), as_dict(event.get("tool_call_metadata"))
        if event["observation"] == "recall":
            texts = [extras.get("repo_instructions"), extras.get("additional_agent_instructions")]
            texts += (entry.get("content") for entry in dicts(extras.get("microagent_knowledge")))
            return as_injected(read_message("\n\n".join(map(as_text, filter(None, texts)))))
        # For an edit, some versions log a diff as the content, and send the editor's own answer.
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
        exit_code = as_number((shell | extras).get("exit_code")) or 0  # -1 is a command that still runs
        return as_failed(message) if event["observation"] == "error" or exit_code > 0 else message

    def _condense(self, args: Json) -> None:
        named = set(map(as_count, as_list(args.get("forgotten_event_ids"))))
        start, end = (as_count(args.get(f"forgotten_events_{edge}_id")) for edge in ("start", "end"))
        span = range(0) if start is None or end is None else range(start, end + 1)
        summary = as_text(args.get("summary"))
        forgotten = [
            bool(summary) if event is None else event in named or event in span for event, _ in self._kept
        ]  # an earlier summary has no event, and gives way to the new one
        self._kept = [entry for entry, gone in zip(self._kept, forgotten, strict=True) if not gone]
        if summary:
            at = forgotten.index(True) if True in forgotten else len(self._kept)
            self._kept.insert(at, (None, as_summary(read_message(summary))))
        self._transcript.restart(
            (message for _, message in self._kept), Event.COMPACTED if summary else Event.TRIMMED
        )


FORMAT = Format("openhands", "an OpenHands event log", score, read)
