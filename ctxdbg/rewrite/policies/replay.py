"""Sends the turns of a recorded thread through a policy. The model's replies are held as recorded."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.config.policy import PolicySettings
from ctxdbg.ingest.dialects.writers.protection import Protection
from ctxdbg.model import (
    INSTRUCTIONS,
    CacheMark,
    Call,
    Event,
    History,
    Kind,
    Message,
    Request,
    Role,
    Snapshot,
    Store,
    Thread,
    Turn,
    Usage,
    replace,
)
from ctxdbg.rewrite.policies.budget import DroppedText
from ctxdbg.rewrite.policies.draft import Draft
from ctxdbg.rewrite.policies.engine import Arranged, Engine, RequestPlan, Room, head_of
from ctxdbg.rewrite.policies.entries import DraftEditor, DraftMessage, catch_up
from ctxdbg.rewrite.policies.full_history import Growth, Past, growth_of, pasts_of
from ctxdbg.rewrite.policies.layout import Layout
from ctxdbg.rewrite.policies.measures import unlogged_parts
from ctxdbg.rewrite.policies.steps.reasoning import binds_thinking
from ctxdbg.support.text.similarity import common_start
from ctxdbg.tokens.meter import Meter


def without_usage(call: Call) -> Call:
    """Remove the reported input and cache figures, which are wrong for a rewritten request."""
    reply = replace(call.reply, usage=Usage(output=call.reply.usage.output), diagnostics={})
    return replace(call, reply=reply)


class Replayed(NamedTuple):
    turn: Turn
    call: Call
    length: int
    """The number of messages in its full conversation."""
    dropped: tuple[DroppedText, ...]


class _Input(NamedTuple):
    """What a policy is given on one turn."""

    turn: Turn
    request: Request
    head: list[DraftMessage]
    body: Growth
    resumes: bool
    """True if the last turn's draft can go on: the model replied to that very conversation."""


class Replay:
    """One thread. Several policies may be run on it, and share the work that they have in common."""

    def __init__(self, analysis: Analysis, thread: Thread, store: Store) -> None:
        self._analysis, self._thread, self._store = analysis, thread, store
        self._editor: Callable[[Meter], DraftEditor] = cache(
            lambda meter: DraftEditor(meter, analysis.splitter)
        )
        self._inputs: Callable[[bool], list[_Input]] = cache(lambda restoring: list(self._read(restoring)))

    @cached_property
    def restored(self) -> Mapping[Turn, Past]:
        return pasts_of(self._analysis, self._thread, self._editor_of(self._thread.turns[0]))

    def full_messages(self, turn: Turn) -> list[Message]:
        """Return a turn's instructions and history, with all that was dropped before it put back."""
        messages: list[Message] = []
        for other, growth in growth_of(self._thread, self.restored, self._editor_of(turn)).items():
            messages[growth.shared :] = growth.added
            if other is turn:
                break
        return messages

    @cached_property
    def _unlogged_prompt(self) -> int:
        """Take the smallest unlogged part as the size of the prompt and the tools."""
        sizes = (part.tokens for part in unlogged_parts(self._analysis, self._thread).values())
        return min(filter(None, sizes), default=0)

    def calls(self, settings: PolicySettings, *, restoring: bool) -> Iterator[Replayed]:
        analysis, path, inputs = self._analysis, self._thread.turns[0].call.path, self._inputs(restoring)
        engine = Engine(settings, [pin for pin in analysis.config.pins if pin.applies_to(path)])
        drafts, histories = _Drafts(engine, inputs), _Histories(self._store)
        compactions: dict[Turn | None, bytes | None] = {None: None}
        layouts: dict[tuple[DraftEditor, bool], Layout] = {}
        for given in inputs:
            turn, editor = given.turn, self._editor_of(given.turn)
            window = analysis.window(turn) if settings.replaces_history else None
            room = Room(window.effective if window else None, self._unlogged_prompt)
            append_only = binds_thinking(given.request, ())
            plan = engine.plan(given.request, given.head, editor, room, append_only=append_only)
            draft = drafts.advance(given, plan)
            compactions[turn] = draft.compaction and draft.compaction.key
            events = turn.call.events & {Event.BRANCHED} if restoring else turn.call.events
            if compactions[turn] and compactions[turn] != compactions[turn.previous]:
                events |= {Event.COMPACTED}
            if (editor, append_only) not in layouts:
                layouts[editor, append_only] = plan.new_layout()
            arranged = plan.arrange(
                draft, draft.summary_messages(editor) + draft.entries, layouts[editor, append_only]
            )
            request = _request(turn.call.request, arranged, histories)
            call = replace(without_usage(turn.call), request=request, events=events)
            yield Replayed(
                turn, call, draft.length, draft.compaction.carried.dropped if draft.compaction else ()
            )

    def _editor_of(self, turn: Turn) -> DraftEditor:
        return self._editor(self._analysis.meter(turn))

    def _read(self, restoring: bool) -> Iterator[_Input]:
        pasts = self.restored if restoring else {}
        messages: list[Message] = []
        body: list[Message] = []
        head_length = 0
        for turn, growth in growth_of(self._thread, pasts, self._editor_of(self._thread.turns[0])).items():
            messages[growth.shared :] = growth.added
            head = head_of(((message, _protection(message)) for message in messages), self._editor_of(turn))
            if len(head) == head_length <= growth.shared:
                shared = growth.shared - head_length
            else:
                shared = common_start(body, messages[len(head) :])
            added, head_length = messages[len(head) + shared :], len(head)
            resumes = shared == len(body) and all(message.role is Role.ASSISTANT for message in added[:1])
            body[shared:] = added
            yield _Input(
                turn, replace(turn.call.request, model=turn.model), head, Growth(shared, added), resumes
            )


class _Drafts:
    """Follows a thread with one draft. It is copied only at the places that a later turn goes back to."""

    def __init__(self, engine: Engine, inputs: list[_Input]) -> None:
        self._engine = engine
        self._returns = {given.body.shared for given in inputs if not given.resumes}
        self._body: list[Message] = []
        self._saved: list[Draft] = []
        self._draft: Draft | None = None

    def advance(self, given: _Input, plan: RequestPlan) -> Draft:
        body, draft = self._body, self._draft
        body[given.body.shared :] = given.body.added
        if draft is None or not given.resumes or draft.terms != plan.terms:
            saved = self._saved
            while saved and (saved[-1].length > given.body.shared or saved[-1].terms != plan.terms):
                saved.pop()
            draft = self._draft = saved[-1].copy() if saved else self._engine.new_draft(plan.terms)
        for message in body[draft.length :]:
            draft.add(message, _protection(message), plan.editor)
            if draft.length in self._returns:
                self._saved.append(draft.copy())
        if body and body[-1].role is not Role.ASSISTANT:
            draft.compact_if_due(plan.editor)
        return draft


class _Histories:
    """Stores a list of messages at the cost of what differs from the last one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries: list[DraftMessage] = []
        self._history = store.history([])

    def of(self, entries: list[DraftMessage]) -> History:
        shared, history = catch_up(self._entries, entries), self._history
        while len(history) > shared:
            history = history.before
        added = (entry.message for entry in entries[shared:])
        self._history = self._store.extend(history, added)
        return self._history


def _protection(message: Message) -> Protection:
    """A trace does not keep the provider's fields, so only a block of an unknown kind needs protection."""
    return (
        Protection.UNKNOWN if any(block.kind is Kind.OTHER for block in message.blocks) else Protection.NONE
    )


def _request(recorded: Request, arranged: Arranged, histories: _Histories) -> Request:
    entries = arranged.entries
    beside = recorded.snapshot.instructions and entries and entries[0].message.role is Role.SYSTEM
    instructions = entries.pop(0).message.blocks if beside else ()
    snapshot = Snapshot(arranged.tools, instructions, histories.of(entries))
    moved = {_moved(mark, recorded, len(entries)) for mark in recorded.cache_marks}
    if arranged.changing is not None:  # as a writer does, close the part that the next request repeats
        end = arranged.changing - bool(beside)
        moved |= {mark._replace(position=end - 1) for mark in moved if mark.position >= end}
    return replace(recorded, snapshot=snapshot, cache_marks=tuple(sorted(moved)))


def _moved(mark: CacheMark, recorded: Request, length: int) -> CacheMark:
    """A mark on the opening message stays there; any later one keeps its distance from the end."""
    if mark.position <= 0:
        return mark
    return mark._replace(position=max(mark.position + length - len(recorded.snapshot.history), INSTRUCTIONS))
