"""Reads Kimi Code's wire log, which lists each change to an agent's context in order."""

from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path

from ctxdbg.ingest.dialects import read_message, read_tools
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.injected import as_injected, as_summary
from ctxdbg.ingest.formats.logged_messages import make_message, make_result, reply_of, usage_plus_cache
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import Transcript, coding_agent
from ctxdbg.model import MAIN, Call, Compaction, Event, Message, Missing, Reply, Role, Usage
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, as_time, dicts, dig, first

_TYPES = ("context.append_message", "context.append_loop_event", "tools.set_active_tools")
_COUNTS = ("inputOther", "output", "inputCacheRead", "inputCacheCreation")
_SHORTEST_CLEARED = 400
_CHANGES = (
    *("context.append_message", "context.apply_compaction", "context.undo", "context.clear"),
    "micro_compaction.apply",
)
# If the model sees any content from these records, that content is also logged as a message.
_IGNORED = KnownTypes(
    "metadata forked config.update profile.bind usage.record llm.tools_snapshot context.update_token_count "
    "context_size.* token_counting.* turn.* prompt.* task.* cron.* goal.* plan.* *_mode.* tools.* "
    "tool_select.* mcp.* plugin.* skill.* subagent.* permission.* auto_review.* interaction.* file_history.* "
    "interruptionReminder.* changeNotifier.* environment.*"
)


def _is_wire_record(record: Json) -> bool:
    return record.get("type") in _TYPES


def read(source: Source) -> Iterator[Call]:
    *_, session, folder, agent, _ = ("", "", "", *Path(source.path).absolute().parts)
    names = (session, "" if agent == MAIN else agent) if folder == "agents" else ("",)
    wire = _Wire(coding_agent(source, *names))
    for record in source.records:
        with source.skipping_faults(record.line):
            yield from wire.follow(record.value, record.line)
    yield from wire.end_step()


def message_of(logged: Json) -> Message:
    """Read a message from Kimi Code or the Kimi CLI. Both log reasoning as a `think` part."""
    parts = [
        {"type": "thinking", "thinking": part.get("think"), "signature": part.get("encrypted")}
        if part.get("type") == "think"
        else part
        for part in dicts(logged.get("content"))
    ]
    content = {"content": parts} if parts else {}
    return read_message({"tool_calls": logged.get("toolCalls")} | logged | content)


class _Wire:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._step: Json = {"role": "assistant", "content": [], "toolCalls": []}
        self._after_step: list[Message] = []
        self._ended: tuple[int, Reply, float | None] | None = None
        self._summarising: bool | None = None
        """During a compaction, True if it is automatic. None at all other times."""

    def follow(self, record: Json, line: int) -> Iterator[Call]:
        transcript, kind = self._transcript, as_text(record.get("type"))
        if kind == "context.append_loop_event":
            yield from self._loop(as_dict(record.get("event")), line, as_time(record.get("time")))
        elif kind == "usage.record" and (self._ended or self._summarising is not None):
            line, reply, time = self._ended or (line, Reply(), as_time(record.get("time")))
            reply = reply_of(record.get("model"), _usage(record), reply.stop_reason, response_id=reply.id)
            self._ended = self._ended and (line, reply, time)
            yield from self.end_step() if self._ended else [transcript.call(line, reply, time)]
        elif kind == "context.append_message" and self._step["toolCalls"] and not self._ended:
            self._after_step.append(_appended(record))
        elif kind in _CHANGES:
            yield from self.end_step()
            self._change(kind.partition(".")[2], record)
        else:
            self._configure(kind, record, line)

    def end_step(self) -> Iterator[Call]:
        message = message_of(self._step)
        if self._ended:
            line, reply, time = self._ended
            yield self._transcript.answer(line, [message], reply, time)
        elif message.blocks:
            self._transcript.add(message)
        self._transcript.add(*sorted(self._after_step, key=lambda later: later.role is not Role.TOOL))
        self._step, self._after_step, self._ended = self._step | {"content": [], "toolCalls": []}, [], None

    def _loop(self, event: Json, line: int, time: float | None) -> Iterator[Call]:
        match event.get("type"):
            case "step.begin":
                yield from self.end_step()
                self._transcript.add(time=time)
            case "content.part":
                self._step["content"].append(event.get("part"))
            case "tool.call":
                self._step["toolCalls"].append(event | {"id": event.get("toolCallId")})
            case "tool.result":
                output, failed = dig(event, "result", "output"), dig(event, "result", "isError") is True
                self._after_step.append(make_result(output, event.get("toolCallId"), failed=failed))
            case "step.end":
                stop, response_id = event.get("finishReason"), event.get("messageId")
                reply = reply_of("", _usage(event), stop, response_id=response_id)
                self._ended = line, reply, time
            case kind:
                _IGNORED.check(self._transcript.source, line, kind, event)

    def _configure(self, kind: str, record: Json, line: int) -> None:
        transcript = self._transcript
        if kind in ("config.update", "profile.bind") and "systemPrompt" in record:
            transcript.set_prompt(record["systemPrompt"])
        elif kind == "llm.tools_snapshot" and (tools := read_tools(record.get("tools"))):
            transcript.tools = transcript.source.store.blocks(tools)
            transcript.missing &= ~Missing.TOOLS
        elif kind.startswith("full_compaction."):
            self._summarising = record.get("source") != "manual" if kind.endswith("begin") else None
        elif kind == "llm.request":
            transcript.model = as_text(record.get("model"))
        else:
            _IGNORED.check(transcript.source, line, kind, record)

    def _change(self, change: str, record: Json) -> None:
        transcript = self._transcript
        if change == "append_message":
            transcript.add(_appended(record), time=as_time(record.get("time")))
            return
        history = list(transcript.history)
        prompts = [at for at, message in enumerate(history) if _is_prompt(message)]
        if change == "apply_compaction":
            transcript.restart(_compacted(history, record), Event.COMPACTED)
            transcript.compaction = Compaction(self._summarising is not False)
        elif change == "apply":
            cutoff = as_count(record.get("cutoff")) or 0
            transcript.clear_results(lambda at, block: at < cutoff and len(block.text) >= _SHORTEST_CLEARED)
        elif change == "clear":
            transcript.restart([], Event.BRANCHED)
        elif change == "undo" and prompts and (count := as_count(record.get("count"))):
            transcript.restart(history[: prompts[-count:][0]], Event.BRANCHED)


def _compacted(history: list[Message], record: Json) -> list[Message]:
    """Return the new history: the kept prompts, the summary, and the messages that it does not cover."""
    summary = as_summary(make_message(Role.USER, first(record, "contextSummary", "summary")))
    covered = as_count(record.get("compactedCount")) or len(history)
    if (kept := as_count(record.get("keptUserMessageCount"))) is None or record.get("legacyTail") is True:
        return [summary, *history[covered:]]
    if "retentionStrategy" not in record:
        covered = as_count(record.get("protectedTailStart")) or len(history)
    prompts = list(filter(_is_prompt, history[:covered]))
    oldest = as_count(record.get("keptHeadUserMessageCount")) or 0
    newest = prompts[max(len(prompts) - kept + oldest, oldest) :]
    later = dropwhile(lambda message: message.role is Role.TOOL, history[covered:])
    return [*prompts[:oldest], *newest, summary, *later]


def _appended(record: Json) -> Message:
    logged = as_dict(record.get("message"))
    message = message_of(logged)
    return message if dig(logged, "origin", "kind") in (None, "user") else as_injected(message)


def _is_prompt(message: Message) -> bool:
    return message.role is Role.USER and not all(block.injected for block in message.blocks)


def _usage(record: Json) -> Usage:
    return usage_plus_cache(*map(as_dict(record.get("usage")).get, _COUNTS))


FORMAT = Format("kimi-code", "a Kimi Code log", score_if_any(Score.CERTAIN, _is_wire_record), read)
