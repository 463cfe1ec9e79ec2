"""Replays one session's records. A call is an unbroken run of the model's items."""

from dataclasses import replace

from ctxdbg.dialects import read_message, read_usage
from ctxdbg.errors import RecordError
from ctxdbg.formats.base import Source
from ctxdbg.formats.injected import as_summary
from ctxdbg.formats.readers.codex.items import is_typed, read_item
from ctxdbg.formats.transcript import PROMPT_AND_TOOLS, RunNames, Transcript
from ctxdbg.model import MAIN, Api, Call, Client, Compaction, Event, Labels, Message, Missing, Reply, Role
from ctxdbg.records import Record
from ctxdbg.text.json import Json, as_count, as_dict, as_text, as_time, dicts, dig

_NO_USAGE = Reply()


class Rollout:
    def __init__(self, source: Source, header: Json) -> None:
        self._transcript = transcript = Transcript(
            source, _labels(source, header), Api.RESPONSES, PROMPT_AND_TOOLS
        )
        if prompt := dig(header, "base_instructions", "text"):
            transcript.instructions = source.store.blocks(read_message(as_text(prompt), Role.SYSTEM).blocks)
            transcript.missing = Missing.TOOLS
        if not header:
            transcript.missing |= Missing.HISTORY
        self._lineage = [as_text(header.get("id"))]
        self._forked_from = as_text(header.get("forked_from_id"))
        self._calls: list[Call] = []
        self._run: list[Message] = []
        self._run_line = 0
        self._run_ended: float | None = None
        self._totals: set[str] = set()
        self._awaits_usage = False
        self._early_usage = _NO_USAGE
        self._window: int | None = None
        self._compaction: Compaction | None = None

    def takes_in(self, header: Json) -> bool:
        """Say whether a further header is this session's own, or part of the history that it forked from."""
        identity = as_text(header.get("id"))
        if identity and identity == self._forked_from:
            self._lineage.append(identity)
            self._forked_from = as_text(header.get("forked_from_id"))
        return bool(identity) and identity in self._lineage

    def apply(self, record: Record) -> None:
        wrapper, payload = record.value.get("type"), as_dict(record.value.get("payload"))
        time = as_time(record.value.get("timestamp"))
        match wrapper, payload.get("type"):
            case "response_item", None:
                raise RecordError("the response_item has no payload with a type")
            case "response_item", _:
                self._add(payload, record.line, time)
            case "turn_context", _:
                self._end_run()
                self._transcript.model = as_text(payload.get("model")) or self._transcript.model
            case "compacted", _:
                self._compact(payload)
            case "event_msg", "token_count":
                self._count(as_dict(payload.get("info")))
            case "event_msg", "task_started":
                self._window = as_count(payload.get("model_context_window")) or self._window
            case "event_msg", "task_complete":
                self._end_task()
            case "event_msg", "thread_rolled_back":
                self._roll_back(as_count(payload.get("num_turns")) or 0)
            case str(), _ if "payload" not in record.value:  # the oldest layout has no wrapper
                self._add(record.value, record.line, time)
            case None, _ if "record_type" not in record.value:
                raise RecordError("the record has no type")

    def finish(self) -> list[Call]:
        self._end_run()
        return self._calls

    def _add(self, item: Json, line: int, time: float | None) -> None:
        if item.get("type") == "ghost_snapshot":
            return
        message = read_item(item)
        if message.role is Role.ASSISTANT:
            self._run_line = self._run_line if self._run else line
            self._run_ended = time
            self._run.append(message)
            return
        self._end_run()
        self._transcript.add(message, time=time)
        if is_typed(message):
            self._awaits_usage, self._early_usage = False, _NO_USAGE

    def _end_run(self) -> None:
        if self._run:
            call = self._transcript.answer(self._run_line, self._run, self._early_usage, self._run_ended)
            request = replace(call.request, client=Client.CODEX, window=self._window)
            self._calls.append(replace(call, request=request, compaction=self._compaction))
            self._compaction = None
            self._awaits_usage = self._early_usage is _NO_USAGE
            self._run, self._early_usage = [], _NO_USAGE

    def _end_task(self) -> None:
        """`/compact` is a task of its own, whereas Codex's own compaction is followed by an answer."""
        self._end_run()
        if self._compaction:
            self._compaction = self._compaction._replace(automatic=False)

    def _count(self, info: Json) -> None:
        """By version, usage comes before a call's items, after them or after their outputs. It repeats."""
        self._window = as_count(info.get("model_context_window")) or self._window
        usage = read_usage(info.get("last_token_usage"))
        total = as_dict(info.get("total_token_usage") or info.get("last_token_usage"))
        # The running total names a call, also where a fork replays it.
        so_far = read_usage(total)
        identity = f"{self._lineage[-1]}:{so_far.input}+{so_far.output}"
        if not usage.input or identity in self._totals:
            return
        self._totals.add(identity)
        self._end_run()
        if self._awaits_usage:
            call = self._calls.pop()
            reply = replace(call.reply, usage=usage, id=identity)
            self._calls.append(replace(call, request=replace(call.request, window=self._window), reply=reply))
            self._awaits_usage = False
        else:
            self._early_usage = Reply(usage=usage, id=identity)

    def _compact(self, payload: Json) -> None:
        self._end_run()
        kept = [
            read_item(item)
            for item in dicts(payload.get("replacement_history"))
            if item.get("type") != "ghost_snapshot"
        ]
        if not kept:  # older versions log only the summary, and send the user's messages before it
            kept = [
                m
                for m in self._transcript.history
                if m.role in (Role.SYSTEM, Role.USER) and not any(b.partition for b in m.blocks)
            ]
            kept.append(as_summary(read_message(as_text(payload.get("message")))))
        self._transcript.restart(kept, Event.COMPACTED)
        self._transcript.missing &= ~Missing.HISTORY
        self._compaction = Compaction(True, self._calls[-1].reply.usage.input if self._calls else None)
        self._awaits_usage, self._early_usage = False, _NO_USAGE

    def _roll_back(self, turns: int) -> None:
        self._end_run()
        for prefix in self._transcript.history.prefixes():
            if not turns:
                break
            if is_typed(prefix.last):
                self._transcript.history, turns = prefix.before, turns - 1
                self._transcript.events |= {Event.BRANCHED}


def _labels(source: Source, header: Json) -> Labels:
    identity = as_text(header.get("id"))
    spawn = as_dict(dig(header, "source", "subagent", "thread_spawn"))
    if parent := as_text(spawn.get("parent_thread_id")):
        name = as_text(spawn.get("agent_nickname") or spawn.get("agent_role")) or "agent"
        return Labels(parent, agent=f"{name}-{identity[-6:]}", parent_agent=MAIN)
    return replace(Labels(identity) if identity else RunNames(source).next(), agent=MAIN)
