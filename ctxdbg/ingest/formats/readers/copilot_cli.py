"""Reads the event log of GitHub's Copilot CLI. The events of sub-agents are in the same log."""

from collections.abc import Iterator
from itertools import dropwhile

from ctxdbg.ingest.dialects.blocks import call_block, reasoning_block, text_blocks
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.injected import Harness, as_injected, as_summary
from ctxdbg.ingest.formats.logged_messages import (
    make_answer,
    make_injected,
    make_message,
    make_result,
    reply_of,
    usage_of,
)
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import Transcript, coding_agent
from ctxdbg.model import Call, Compaction, Event, Message, Missing, Role, SourceKind, TextSource
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, as_time, dicts, dig, first

_HARNESS = Harness("current_datetime|system_reminder|reminder|tagged_files|tools_changed_notice")
_IGNORED = KnownTypes(
    "abort assistant.turn_* assistant.reasoning assistant.intent assistant.usage assistant.*_delta "
    "tool.execution_* tool.user_requested tool_search.* external_tool.* subagent.* hook.* permission.* "
    "mcp.* human_response.recorded session.start session.resume session.shutdown session.idle "
    "session.error session.info session.warning session.*_changed session.model_* session.auto_* "
    "session.usage_* session.schedule_* session.canvas.* session.compaction_* session.task_complete "
    "session.completion_receipt session.permission_recovery session.binary_asset session.journal_link "
    "session.mode_notice_delivered session.fusion_resolved session.fusion_route_failed"
)


def _is_session_start(event: Json) -> bool:
    return event.get("type") == "session.start" and bool(dig(event, "data", "sessionId"))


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
        """The number of messages that the summary covers. The agent keeps working while it is written."""
        self._lasting: list[Message] = []
        """The instructions that are kept after a compaction."""
        self._pending: dict[str, Message] = {}
        """Messages waiting for the next request. The key (a source or a text) detects a repeat of one."""

    def follow(self, event: Json, data: Json, line: int) -> Iterator[Call]:
        transcript, time = self._transcript, as_time(event.get("timestamp"))
        match event.get("type"):
            case "assistant.message" if data.get("chunkIndex"):  # This continues the same answer.
                transcript.add(_answer(data), time=time)
            case "assistant.message":
                transcript.add(*self._pending.values())
                self._pending = {}
                reply = reply_of(data.get("model"), usage_of(None, data.get("outputTokens")))
                yield transcript.answer(line, [_answer(data)], reply, time)
            case "session.compaction_start":
                self._summarised = len(transcript.history)
            case "session.compaction_complete" if data.get("summaryContent"):
                self._compact(data)
            case "session.truncation":
                self._truncate(as_count(data.get("messagesRemovedDuringTruncation")) or 0)
            case "session.context_cleared":
                self._lasting, self._pending = [], {}
                self._restart([], Event.TRIMMED)
                if opening := as_text(data.get("initialMessage")):
                    self._pending[opening] = make_injected(opening)
            case _ if not event.get("ephemeral"):
                self._add_input(event, data, line)

    def _add_input(self, event: Json, data: Json, line: int) -> None:
        transcript, time = self._transcript, as_time(event.get("timestamp"))
        content = data.get("content")
        match event.get("type"):
            case "system.message":
                transcript.set_prompt(content)
            case "user.message":
                self._pending.pop(as_text(data.get("source")), None)
                self._pending.pop(as_text(content), None)
                mark = _HARNESS.mark if self._is_prompt(data) else as_injected
                message = make_message(Role.USER, first(data, "transformedContent", "content"))
                transcript.add(mark(message), time=time)
            case "system.notification":
                transcript.add(make_injected(content), time=time)
            # The model never sees a script's results.
            case "tool.execution_complete" if not data.get("programToolCallId"):
                transcript.add(_result(data), time=time)
            case "skill.invoked":
                skill = TextSource(SourceKind.SKILL, as_text(data.get("name")))
                message = make_message(Role.USER, content)
                self._pending[f"skill-{skill.name}"] = as_injected(message, source=skill)
            case "instruction.update":
                update = self._pending[f"line {line}"] = make_message(Role.SYSTEM, content)
                if data.get("lifetime") != "turn":
                    self._lasting.append(update)
            case "session.mode_notice_delivered" if content and not data.get("instructionUpdatePersisted"):
                self._pending[f"line {line}"] = make_injected(content)
            case kind:
                _IGNORED.check(transcript.source, line, kind, event)

    def _is_prompt(self, data: Json) -> bool:
        """True if the user wrote the message. For a sub-agent, its parent agent counts as the user."""
        source = as_text(data.get("source"))
        is_task = source.startswith("agent-") and bool(self._transcript.labels.parent_agent)
        return (source in ("", "user") or is_task) and not data.get("isAutopilotContinuation")

    def _restart(self, messages: list[Message], event: Event) -> None:
        kept = {*messages, *self._pending.values()}
        instructions = [update for update in self._lasting if update not in kept]
        self._transcript.restart([*instructions, *messages], event)
        self._transcript.missing &= ~Missing.HISTORY
        self._summarised = None

    def _truncate(self, removed: int) -> None:
        """Drop the oldest messages, and mark them as missing: the log does not say which were removed."""
        if not removed:
            return
        history, summarised = self._transcript.history, self._summarised
        kept = list(dropwhile(lambda message: message.role is Role.TOOL, list(history)[removed:]))
        self._restart(kept, Event.TRIMMED)
        self._transcript.missing |= Missing.HISTORY
        if summarised is not None:
            self._summarised = max(summarised - len(history) + len(self._transcript.history), 0)

    def _compact(self, data: Json) -> None:
        transcript, summary = self._transcript, as_summary(make_message(Role.USER, data["summaryContent"]))
        later = [] if self._summarised is None else transcript.history.since(self._summarised)
        self._restart([summary, *later], Event.COMPACTED)
        transcript.window = as_count(data.get("tokenLimit")) or transcript.window
        transcript.compaction = Compaction(data["trigger"] != "manual") if "trigger" in data else None


def _result(data: Json) -> Message:
    output = dig(data, "result", "content") or dig(data, "error", "message") or data.get("error")
    if data.get("isUserRequested"):  # The user ran this tool, so there is no tool call to pair it with.
        return make_injected(as_text(output))
    return make_result(output, data.get("toolCallId"), failed=data.get("success") is False)


def _answer(data: Json) -> Message:
    thought = (data.get("reasoningText"), data.get("reasoningOpaque"))
    calls = dicts(data.get("toolRequests"))
    return make_answer(
        [
            *([reasoning_block("reasoning", *thought)] if any(thought) else []),
            *text_blocks(Role.ASSISTANT, as_text(data.get("content"))),
            *(call_block(call.get("name"), call.get("arguments"), call.get("toolCallId")) for call in calls),
        ]
    )


FORMAT = Format("copilot-cli", "a Copilot CLI session", score_if_any(Score.CERTAIN, _is_session_start), read)
