"""Rebuilds each call's input by following the tree of records from its root. Each record is visited once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from msgspec import Struct
from msgspec.structs import replace

from ctxdbg.ingest.dialects.blocks import replace_results
from ctxdbg.ingest.dialects.replies import build_reply
from ctxdbg.ingest.formats.base import Source
from ctxdbg.ingest.formats.input_lines import lines_of
from ctxdbg.ingest.formats.readers.claude_code.log import Log, LogEntry, Response, agent_name
from ctxdbg.ingest.formats.transcript import CLEARED_RESULT, PROMPT_AND_TOOLS
from ctxdbg.model import (
    EMPTY_HISTORY,
    MAIN,
    Api,
    Call,
    Client,
    Compaction,
    Event,
    History,
    Labels,
    Message,
    Missing,
    Request,
    Role,
    Snapshot,
    Store,
)
from ctxdbg.support.text.json import as_text


class _Context(Struct, frozen=True):
    """The context that the model would see after a record."""

    agent: str
    missing: Missing
    history: History = EMPTY_HISTORY
    unsent: History = EMPTY_HISTORY
    """The user records since the last answer. Claude Code sends them as one message."""
    answered: Response | None = None
    events: frozenset[Event] = frozenset()
    time: float = 0
    compaction: Compaction | None = None
    broken: bool = False
    """True if the parent of some record since the last answer is missing from the log."""


def rebuild_calls(log: Log, source: Source) -> Iterator[Call]:
    contexts = _Contexts(source.store)
    latest: dict[tuple[str, str], Response] = {}
    for response in sorted(log.responses.values(), key=lambda response: response.first.time or 0):
        first = response.first
        context = contexts.before(first)
        parent_agent = "" if context.agent == MAIN else MAIN
        session, agent = thread = log.session_of(first), context.agent
        labels = Labels(session, agent=agent, parent_agent=parent_agent, fields=response.fields)
        events = context.events
        # A different previous answer means a rewind, unless a compaction or a missing record explains it.
        if context.answered is not latest.get(thread) and not (
            context.broken or first.orphaned or Event.COMPACTED in events
        ):
            events |= {Event.BRANCHED}
        latest[thread] = response
        body, blocks = response.body | {"id": response.id}, source.store.blocks(response.blocks)
        reply = build_reply(body, blocks, as_text(body.get("stop_reason")))
        tools, instructions, logged = response.prompt
        request = Request(
            Snapshot(tools, instructions, contexts.sent(context)),
            Api.ANTHROPIC,
            reply.model,
            missing=context.missing & ~logged if logged else context.missing,
            rebuilt=True,
            client=Client.CLAUDE_CODE,
        )
        # A request is sent when its last input arrives. The response's lines are written later.
        started = min(filter(None, (context.time, first.time)), default=None)
        latency = (response.ended - started) * 1000 if response.ended and started and context.time else None
        yield Call(
            source.path,
            first.line,
            request,
            reply,
            labels,
            started,
            latency,
            events=events,
            compaction=context.compaction,
            input_lines=contexts.input_lines(context),
        )


class _Contexts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._after: dict[LogEntry, _Context] = {}
        self._lines: dict[Message, int] = {}

    def before(self, entry: LogEntry) -> _Context:
        chain = {entry: None}  # This is an ordered set, because a damaged log can have a cycle.
        top = entry
        while top.parent and top.parent not in self._after and top.parent not in chain:
            top = top.parent
            chain[top] = None
        context = (top.parent and self._after.get(top.parent)) or _start(top)
        for ancestor in reversed(list(chain)[1:]):
            context = self._step(_switch_agent(context, ancestor), ancestor)
            context = self._after[ancestor] = self._resend(context, ancestor.preserved)
        return _switch_agent(context, entry)

    def sent(self, context: _Context) -> History:
        blocks = tuple(block for message in context.unsent for block in message.blocks)
        return self._store.extend(context.history, [Message(Role.USER, blocks)] if blocks else [])

    def input_lines(self, context: _Context) -> dict[int, int]:
        logged = (message for message in context.unsent if message in self._lines)
        return dict(pair for message in logged for pair in lines_of([message], self._lines[message]))

    def _resend(self, context: _Context, preserved: list[LogEntry]) -> _Context:
        if not preserved:
            return context
        resent = reduce(self._step, preserved, replace(context, answered=None))
        answered = resent.answered or context.answered
        return replace(resent, answered=answered, events=context.events, compaction=context.compaction)

    def _step(self, context: _Context, entry: LogEntry) -> _Context:
        if entry.time and entry.time > context.time:
            context = replace(context, time=entry.time)
        if entry.orphaned:
            context = replace(context, broken=True)
        # A summary also restarts the context, in case the boundary record before it is missing.
        if entry.compacts and not (entry.message and Event.COMPACTED in context.events):
            events = frozenset({Event.COMPACTED})
            context = _Context(
                context.agent,
                PROMPT_AND_TOOLS,
                answered=context.answered,
                events=events,
                time=context.time,
                compaction=entry.compaction,
            )
        if entry.cleared_results:
            return self._clear(context, entry.cleared_results)
        if entry.response and not entry.message:
            return context if entry.response is context.answered else self._answer(context, entry.response)
        if entry.message is None or (entry.response and entry.response is context.answered):
            return context
        if entry.response and context.answered and entry.response.first.line > context.answered.first.line:
            return self._answer(context, entry.response)  # The line with the tool call is missing.
        if entry.message.role is Role.ASSISTANT:
            return self._with_answer(context, entry.message)
        self._lines[entry.message] = entry.line
        return replace(context, unsent=History(context.unsent, entry.message))

    def _answer(self, context: _Context, response: Response) -> _Context:
        context = self._with_answer(context, Message(Role.ASSISTANT, tuple(response.blocks)))
        for result in response.results.values():
            if result.message:
                self._lines[result.message] = result.line
                time = max(context.time, result.time or 0)
                context = replace(context, unsent=History(context.unsent, result.message), time=time)
        return replace(context, answered=response, events=frozenset(), compaction=None, broken=False)

    def _with_answer(self, context: _Context, answer: Message) -> _Context:
        history = self._store.extend(self.sent(context), [answer])
        return replace(context, history=history, unsent=EMPTY_HISTORY)

    def _clear(self, context: _Context, call_ids: frozenset[str]) -> _Context:
        return replace(
            context,
            history=self._without_results(context.history, call_ids),
            unsent=self._without_results(context.unsent, call_ids),
            events=context.events | {Event.TRIMMED},
        )

    def _without_results(self, history: History, call_ids: frozenset[str]) -> History:
        kept, wanted = history, set(call_ids)
        for prefix in history.prefixes():
            if ids := {block.call_id for block in prefix.last.blocks if block.role is Role.TOOL} & wanted:
                kept, wanted = prefix.before, wanted - ids
            if not wanted:
                break
        later = history.since(len(kept))
        cleared = (replace_results(message, call_ids, lambda _: CLEARED_RESULT) for message in later)
        return self._store.extend(kept, cleared)


def _start(root: LogEntry) -> _Context:
    missing = PROMPT_AND_TOOLS | Missing.HISTORY if root.cut_off else PROMPT_AND_TOOLS
    return _Context(root.agent or agent_name(root.uuid), missing)


def _switch_agent(context: _Context, entry: LogEntry) -> _Context:
    """Switch to the entry's agent. A forked sub-agent keeps the history, but is a separate thread."""
    if entry.agent in ("", context.agent):
        return context
    return replace(context, agent=entry.agent, answered=None)
