"""Sends the turns of a recorded thread through a policy. The model's replies are held as recorded."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.config.policy import PolicySettings
from ctxdbg.ingest.dialects.writers.base import Rewrite
from ctxdbg.model import (
    INSTRUCTIONS,
    CacheMark,
    Call,
    Event,
    History,
    Message,
    Request,
    Role,
    Snapshot,
    Store,
    Thread,
    Turn,
    Usage,
)
from ctxdbg.rewrite.policies.engine import Engine, Room
from ctxdbg.rewrite.policies.entries import Editor
from ctxdbg.rewrite.policies.full_history import full_histories, recorded_messages
from ctxdbg.rewrite.policies.measures import unlogged_part
from ctxdbg.rewrite.policies.words import DroppedSentence
from ctxdbg.support.text.similarity import common_start
from ctxdbg.tokens.meter import Meter


def unreported(call: Call) -> Call:
    """What the provider said of a request's size and cache does not hold for another request."""
    reply = replace(call.reply, usage=Usage(output=call.reply.usage.output), diagnostics={})
    return replace(call, reply=reply)


class Replayed(NamedTuple):
    turn: Turn
    call: Call
    length: int
    """The messages of its full conversation, by which a sentence's origin is counted."""
    dropped: tuple[DroppedSentence, ...]


class Replay:
    """One thread. Several policies may be run on it, and share the work that they have in common."""

    def __init__(self, analysis: Analysis, thread: Thread, store: Store) -> None:
        self._analysis, self._thread, self._store = analysis, thread, store
        self._editor: Callable[[Meter], Editor] = cache(lambda meter: Editor(meter, analysis.splitter))

    @cached_property
    def restored(self) -> Mapping[Turn, list[Message]]:
        editor = self._editor(self._analysis.meter(self._thread.turns[0]))
        return full_histories(self._analysis, self._thread, editor)

    @cached_property
    def _unlogged_prompt(self) -> int:
        """The least that the log ever lacks is the prompt and the tools; the rest is history."""
        sizes = (unlogged_part(self._analysis, turn).tokens for turn in self._thread.turns)
        return min(filter(None, sizes), default=0)

    def calls(self, settings: PolicySettings, *, restoring: bool) -> Iterator[Replayed]:
        analysis, first = self._analysis, self._thread.turns[0]
        engine = Engine(settings, [pin for pin in analysis.config.pins if pin.applies_to(first.call.path)])
        compactions: dict[Turn | None, bytes | None] = {None: None}
        histories = _Histories(self._store)
        for turn in self._thread.turns:
            messages = (restoring and self.restored.get(turn)) or recorded_messages(turn)
            window = analysis.window(turn) if settings.replaces_history else None
            room = Room(window.effective if window else None, self._unlogged_prompt)
            request = replace(turn.call.request, model=turn.model)
            plan = engine.plan(request, messages, self._editor(analysis.meter(turn)), room)
            compactions[turn] = plan.compaction and plan.compaction.key
            events = turn.call.events & {Event.BRANCHED} if restoring else turn.call.events
            if compactions[turn] and compactions[turn] != compactions[turn.previous]:
                events |= {Event.COMPACTED}
            request = _request(turn.call.request, plan.rewrite(), histories)
            call = replace(unreported(turn.call), request=request, events=events)
            yield Replayed(turn, call, plan.draft.length, plan.compaction.dropped if plan.compaction else ())


class _Histories:
    """Stores a list of messages at the cost of what differs from the last one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._messages: Sequence[Message] = []
        self._history = store.history([])

    def of(self, messages: Sequence[Message]) -> History:
        shared, history = common_start(self._messages, messages), self._history
        while len(history) > shared:
            history = history.before
        self._messages, self._history = messages, self._store.extend(history, messages[shared:])
        return self._history


def _request(recorded: Request, rewritten: Rewrite, histories: _Histories) -> Request:
    messages = [entry.message for entry in rewritten.messages]
    beside = recorded.snapshot.instructions and messages and messages[0].role is Role.SYSTEM
    instructions = messages.pop(0).blocks if beside else ()
    snapshot = Snapshot(rewritten.tools, instructions, histories.of(messages))
    moved = {_moved(mark, recorded, len(messages)) for mark in recorded.cache_marks}
    if rewritten.changing is not None:  # as a writer does, close the part that the next request repeats
        end = rewritten.changing - bool(beside)
        moved |= {mark._replace(position=end - 1) for mark in moved if mark.position >= end}
    marks = sorted(moved)
    return replace(recorded, snapshot=snapshot, cache_marks=tuple(marks))


def _moved(mark: CacheMark, recorded: Request, length: int) -> CacheMark:
    """A mark on the opening message stays there; any later one keeps its distance from the end."""
    if mark.position <= 0:
        return mark
    return mark._replace(position=max(mark.position + length - len(recorded.snapshot.history), INSTRUCTIONS))
