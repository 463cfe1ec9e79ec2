"""The event log of GitHub's Copilot CLI. A sub-agent's events stand among its parent's."""

from collections.abc import Iterator, Sequence

from ctxdbg.ingest.dialects.blocks import call_block, reasoning_block, text_blocks
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.injected import Harness, as_injected, as_summary
from ctxdbg.ingest.formats.logged_messages import answered, reply_of, returned, said, usage_of
from ctxdbg.ingest.formats.transcript import Transcript, coding_agent
from ctxdbg.model import Call, Compaction, Event, Message, Role
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, as_time, dicts, dig, first

_HARNESS = Harness("current_datetime|system_reminder|reminder|tagged_files|tools_changed_notice")


def score(sample: Sequence[Json]) -> Score:
    started = any(
        event.get("type") == "session.start" and dig(event, "data", "sessionId") for event in sample
    )
    return Score.CERTAIN if started else Score.NO


def read(source: Source) -> Iterator[Call]:
    session, model = "", ""
    agents: dict[str, _Agent] = {}
    for record in source.records:
        event, data = record.value, as_dict(record.value.get("data"))
        with source.skipping_faults(record.line):
            if event.get("type") == "session.start":
                session, agents = as_text(data.get("sessionId")), {}
            name = as_text(event.get("agentId") or data.get("parentToolCallId"))
            if not name:
                model = as_text(first(data, "selectedModel", "newModel", "chosenModel")) or model
            if name not in agents:
                agents[name] = _Agent(coding_agent(source, session, name))
            yield from agents[name].follow(event, {"model": model} | data, record.line)


class _Agent:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._summarised: int | None = None
        """A summary is written while the work goes on, and covers only this many messages."""

    def follow(self, event: Json, data: Json, line: int) -> Iterator[Call]:
        transcript, time = self._transcript, as_time(event.get("timestamp"))
        match event.get("type"):
            case "system.message":
                transcript.instruct(data.get("content"))
            case "user.message":
                typed = _HARNESS.mark(said(Role.USER, first(data, "transformedContent", "content")))
                transcript.add(typed, time=time)
            case "system.notification":
                transcript.add(as_injected(said(Role.USER, data.get("content"))), time=time)
            case "assistant.message" if data.get("chunkIndex"):  # more of the same answer
                transcript.add(_answer(data), time=time)
            case "assistant.message":
                reply = reply_of(data.get("model"), usage_of(None, data.get("outputTokens")))
                yield transcript.answer(line, [_answer(data)], reply, time)
            case "tool.execution_complete":
                output = dig(data, "result", "content") or dig(data, "error", "message") or data.get("error")
                failed = data.get("success") is False
                transcript.add(returned(output, data.get("toolCallId"), failed=failed), time=time)
            case "session.compaction_start":
                self._summarised = len(transcript.history)
            case "session.compaction_complete" if data.get("summaryContent"):
                self._compact(data)

    def _compact(self, data: Json) -> None:
        transcript, summary = self._transcript, as_summary(said(Role.USER, data["summaryContent"]))
        later = [] if self._summarised is None else transcript.history.since(self._summarised)
        transcript.restart([summary, *later], Event.COMPACTED)
        transcript.window = as_count(data.get("tokenLimit")) or transcript.window
        transcript.compaction = Compaction(data["trigger"] != "manual") if "trigger" in data else None
        self._summarised = None


def _answer(data: Json) -> Message:
    thought = (data.get("reasoningText"), data.get("reasoningOpaque"))
    calls = dicts(data.get("toolRequests"))
    return answered(
        [
            *([reasoning_block("reasoning", *thought)] if any(thought) else []),
            *text_blocks(Role.ASSISTANT, as_text(data.get("content"))),
            *(call_block(call.get("name"), call.get("arguments"), call.get("toolCallId")) for call in calls),
        ]
    )


FORMAT = Format("copilot-cli", "a Copilot CLI session", score, read)
