"""Replays the records of one session. Consecutive items from the model (a run) make one call."""

from contextlib import suppress
from itertools import filterfalse
from textwrap import shorten
from typing import Any

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import read_message, read_usage
from ctxdbg.ingest.formats.base import Source
from ctxdbg.ingest.formats.injected import as_summary
from ctxdbg.ingest.formats.readers.codex.headers import application_tools, inherited_records, labels_of
from ctxdbg.ingest.formats.readers.codex.items import is_typed, read_item
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import PROMPT_AND_TOOLS, Transcript, text_of, with_extra_usage
from ctxdbg.ingest.records import Record
from ctxdbg.model import Api, Call, Client, Compaction, Event, Message, Missing, Pass, Reply, Role, replace
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, as_time, dicts, dig

_NO_USAGE = Reply()
_TASK_LENGTH = 60
# If the model sees any content from these records, that content is also logged as an item.
_IGNORED = KnownTypes(
    "world_state inter_agent_communication_metadata dynamic_tools_updated realtime_item id_allocation "
    "security_risk_score"
)
_SUBAGENTS = "Sub-agents have separate log files. To read them too, use --codex or name their folder."


class Rollout:
    def __init__(self, source: Source, header: Json) -> None:
        self._transcript = transcript = Transcript(
            source, labels_of(source, header), Api.RESPONSES, PROMPT_AND_TOOLS, client=Client.CODEX
        )
        transcript.tools = source.store.blocks(application_tools(header))
        if prompt := dig(header, "base_instructions", "text"):
            transcript.set_prompt(as_text(prompt))
        if not header:
            transcript.missing |= Missing.HISTORY
        self._lineage = [as_text(header.get("id"))]
        self._forked_from = as_text(header.get("forked_from_id"))
        self._calls: list[Call] = []
        self._run: list[Message] = []
        self._run_line = 0
        self._run_ended: float | None = None
        self._seen_totals: set[str] = set()
        self._awaits_usage = False
        self._pending_reply = _NO_USAGE
        self._has_usage_records = False
        """Newer versions log each response's usage as a record. The usage events then only repeat it."""
        self._extra_usage: list[tuple[int, Pass]] = []
        self._first_new_ordinal = as_count(header.get("subagent_history_start_ordinal")) or 0
        self._inherited = False
        """True while reading records from another rollout. They add to the history, but are not calls."""
        self._replaying = bool(self._forked_from) and not self._first_new_ordinal
        self._task = transcript.labels.task
        self._inherit(header)

    def _inherit(self, header: Json) -> None:
        transcript = self._transcript
        records = inherited_records(transcript.source, header)
        if records is None:
            transcript.missing |= Missing.HISTORY
            transcript.source.note("This session continues an earlier Codex log, which was not found.")
        elif records:
            self._inherited = True
            for record in records:
                with suppress(RecordError):  # The error is reported when the other rollout is read.
                    self._apply(record)
            self._end_run()
            is_rewind = dig(records[0].value, "payload", "id") == header.get("id")
            transcript.events = frozenset({Event.BRANCHED} if is_rewind else ())

    def accepts_header(self, header: Json) -> bool:
        """True if another header belongs to this session, or to a session that it was forked from."""
        thread_id = as_text(header.get("id"))
        if thread_id and thread_id == self._forked_from:
            self._lineage.append(thread_id)
            self._forked_from = as_text(header.get("forked_from_id"))
        return bool(thread_id) and thread_id in self._lineage

    def apply(self, record: Record) -> None:
        inherited = (as_count(record.value.get("ordinal")) or 0) < self._first_new_ordinal
        if self._inherited and not inherited:
            self._end_run()
        self._inherited = inherited
        self._apply(record)

    def _apply(self, record: Record) -> None:
        wrapper, payload = record.value.get("type"), as_dict(record.value.get("payload"))
        time = as_time(record.value.get("timestamp"))
        match wrapper, payload.get("type"):
            case "response_item", None:
                raise RecordError("the response_item has no payload with a type")
            case "response_item", _:
                self._add(payload, record.line, time)
            case "inter_agent_communication", _:  # Later versions log it as an item.
                self._add(payload | {"type": "agent_message"}, record.line, time)
            case "turn_context", _:
                self._end_run()
                self._transcript.model = as_text(payload.get("model")) or self._transcript.model
            case "compacted", _:
                self._compact(payload, record.line)
            case "token_usage_record", _:
                self._add_usage(payload.get("usage"), payload.get("thread_token_usage"))
                self._has_usage_records = True
            case "event_msg", _:
                self._follow_event(payload)
            case str(), _ if "payload" not in record.value:  # The oldest format has no wrapper.
                self._add(record.value, record.line, time)
            case None, _ if "record_type" not in record.value:
                raise RecordError("the record has no type")
            case _ if not self._inherited:  # An inherited record is reported with its own rollout.
                _IGNORED.check(self._transcript.source, record.line, wrapper, record.value)

    def _follow_event(self, event: Json) -> None:
        """Read an event. Events are for display and are never sent; only a few add any information."""
        match event.get("type"):
            case "token_count":
                info = as_dict(event.get("info"))
                self._note_window(info)
                if not self._has_usage_records:
                    self._add_usage(info.get("last_token_usage"), info.get("total_token_usage"))
            case "task_started":
                self._start_task(event)
            case "task_complete":
                self._end_task()
            case "collab_agent_spawn_end":
                self._transcript.source.note(_SUBAGENTS)
            case "thread_rolled_back":
                self._roll_back(as_count(event.get("num_turns")) or 0)

    def finish(self) -> list[Call]:
        self._end_run()
        calls = with_extra_usage(self._calls, self._extra_usage)
        if not self._transcript.labels.parent_agent:
            return calls
        labels = replace(self._transcript.labels, task=self._task)
        return [replace(call, labels=labels) for call in calls]

    def _add(self, item: Json, line: int, time: float | None) -> None:
        if item.get("type") == "ghost_snapshot":
            return
        message, transcript = read_item(item), self._transcript
        if item.get("type") == "additional_tools" and Missing.TOOLS in transcript.missing and not self._calls:
            tools = {tool.name: tool for tool in (*transcript.tools, *message.blocks)}
            transcript.tools = transcript.source.store.blocks(tools.values())
            transcript.missing &= ~Missing.TOOLS
        if self._repeats_prompt(message):
            return
        if message.role is Role.ASSISTANT:
            self._run_line = self._run_line if self._run else line
            self._run_ended = time
            self._run.append(message)
            return
        self._end_run()
        self._transcript.add(message, time=time)
        if is_typed(message):
            self._awaits_usage, self._pending_reply = False, _NO_USAGE
            if not (self._task or self._replaying or self._inherited):
                first_line = text_of(message).strip().partition("\n")[0]
                self._task = shorten(first_line, _TASK_LENGTH, placeholder="…")

    def _repeats_prompt(self, message: Message) -> bool:
        """True for an item that repeats the system prompt or tools. Newer versions log them twice."""
        if message.role is not Role.SYSTEM:
            return False
        return set(message.blocks) <= {*self._transcript.instructions, *self._transcript.tools}

    def _end_run(self) -> None:
        if self._inherited:
            self._transcript.add(*self._run)
            self._run = []
        elif self._run:
            call = self._transcript.answer(self._run_line, self._run, self._pending_reply, self._run_ended)
            self._calls.append(call)
            self._awaits_usage = self._pending_reply is _NO_USAGE
            self._run, self._pending_reply = [], _NO_USAGE

    def _start_task(self, details: Json) -> None:
        """Ids increase with time, so a fork's copied history ends at the first task newer than the fork."""
        self._replaying &= as_text(details.get("turn_id")) < self._lineage[0]
        self._note_window(details)

    def _note_window(self, details: Json) -> None:
        self._transcript.window = as_count(details.get("model_context_window")) or self._transcript.window

    def _end_task(self) -> None:
        """Mark a compaction at the end of a task as manual. An automatic one is followed by an answer."""
        self._end_run()
        if compaction := self._transcript.compaction:
            self._transcript.compaction = compaction._replace(automatic=False)

    def _add_usage(self, last: Any, total: Any) -> None:
        """Attach usage to its call. It may be logged before or after the call's items, and more than once."""
        usage = read_usage(last)
        # The running total identifies a call, even when a fork repeats it.
        so_far = read_usage(total or last)
        call_id = f"{self._lineage[-1]}:{so_far.input}+{so_far.output}"
        if not usage.input or call_id in self._seen_totals:
            return
        self._seen_totals.add(call_id)
        self._end_run()
        if self._inherited:
            return
        if self._awaits_usage:
            call = self._calls.pop()
            reply = replace(call.reply, usage=usage, id=call_id)
            request = replace(call.request, window=self._transcript.window)
            self._calls.append(replace(call, request=request, reply=reply))
            self._awaits_usage = False
        else:
            self._pending_reply = Reply(usage=usage, id=call_id)

    def _compact(self, payload: Json, line: int) -> None:
        self._end_run()
        # No items followed this usage, so it belongs to the compaction.
        if self._pending_reply is not _NO_USAGE:
            self._extra_usage.append((line, Pass(self._pending_reply.usage)))
        self._mark_summariser(as_text(payload.get("message")))
        items = dicts(payload.get("replacement_history"))
        kept = [read_item(item) for item in items if item.get("type") != "ghost_snapshot"]
        if not kept:  # Older versions log only the summary, and send the user's messages before it.
            inputs = (old for old in self._transcript.history if old.role in (Role.SYSTEM, Role.USER))
            kept = [message for message in inputs if not any(block.partition for block in message.blocks)]
            kept.append(as_summary(read_message(as_text(payload.get("message")))))
        self._transcript.restart(filterfalse(self._repeats_prompt, kept), Event.COMPACTED)
        self._transcript.missing &= ~Missing.HISTORY
        size = self._calls[-1].reply.usage.input if self._calls else None
        self._transcript.compaction = Compaction(automatic=True, tokens_before=size)
        self._awaits_usage, self._pending_reply = False, _NO_USAGE

    def _mark_summariser(self, summary: str) -> None:
        """Mark the last call if it wrote the summary. Codex logs that reply like a normal answer."""
        history = self._transcript.history
        if self._inherited or not self._calls or history.last.role is not Role.ASSISTANT:
            return
        if (reply := text_of(history.last).strip()) and summary.rstrip().endswith(reply):
            last = self._calls[-1]
            self._calls[-1] = replace(last, events=last.events | {Event.SUMMARISER})

    def _roll_back(self, turns: int) -> None:
        self._end_run()
        for prefix in self._transcript.history.prefixes():
            if not turns:
                break
            if is_typed(prefix.last):
                self._transcript.history, turns = prefix.before, turns - 1
                self._transcript.events |= {Event.BRANCHED}
