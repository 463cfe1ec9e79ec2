"""Turns a request with its full history into the one to send."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis.facts.match.pins import PinMatcher
from ctxdbg.config import Pin
from ctxdbg.config.policy import PolicySettings
from ctxdbg.ingest.dialects.writers.protection import Protection
from ctxdbg.model import Block, Message, Partition, Request
from ctxdbg.rewrite.policies.budget import default_budget
from ctxdbg.rewrite.policies.draft import Draft, Terms
from ctxdbg.rewrite.policies.entries import DraftEditor, DraftMessage, is_history, size
from ctxdbg.rewrite.policies.layout import Layout
from ctxdbg.rewrite.policies.steps import ordering
from ctxdbg.rewrite.policies.steps.compaction import Limits
from ctxdbg.rewrite.policies.steps.tools import used_tools

_HEAD_STEPS = 100
_LEAST_HISTORY = 0.05
"""History gets at least this share of the window. Otherwise a huge prompt would compact every turn."""


class Room(NamedTuple):
    window: int | None
    unlogged: int = 0
    """The tokens of the request that the log lacks."""
    server_held: bool = False
    """The server holds the start of the history, or compacts it, so no turn may be replaced."""
    may_be_stored: bool = False
    """A server may keep the messages, so one that is added for this request would stay for good."""


class Arranged(NamedTuple):
    tools: tuple[Block, ...]
    entries: list[DraftMessage]
    changing: int | None
    """The position of the first message that will be different in the next request, if one is known."""


class RequestPlan(Struct, frozen=True):
    """The parts of a request other than its conversation, which is in a `Draft`."""

    settings: PolicySettings
    request: Request
    head: list[DraftMessage]
    """The given messages that stand ahead of the conversation."""
    terms: Terms
    editor: DraftEditor
    room: Room

    def new_layout(self) -> Layout:
        return Layout(self.settings, self.editor, append_only=self.terms.append_only)

    def arrange(self, draft: Draft, body: list[DraftMessage], layout: Layout) -> Arranged:
        """`body` is the draft's summary and its raw turns."""
        settings, request, head, time = self.settings, self.request, self.head, ""
        tools = request.snapshot.tools
        if settings.used_tools:
            tools = used_tools(request, draft.called, draft.turns, head + body)
        if settings.stable_first:
            tools = ordering.sorted_tools(tools)
        is_fixed = self.terms.append_only or self.room.server_held or self.room.may_be_stored
        if settings.stable_first and ordering.accepts_extra_message(request) and not is_fixed:
            head, time = ordering.without_time(head, self.editor)
        in_head = any(part.partition is Partition.RETRIEVAL for entry in head for part in entry.parts)
        entries = layout.arrange(head + body, has_retrieval=in_head or draft.has_retrieval)
        if not time:
            return Arranged(tools, entries, None)
        return Arranged(tools, *ordering.insert_time(entries, time, request, self.editor))


class Engine:
    def __init__(self, settings: PolicySettings, pins: Sequence[Pin] = ()) -> None:
        self._settings = settings.in_force()
        self._pins = [PinMatcher(pin) for pin in pins]

    def plan(
        self,
        request: Request,
        head: list[DraftMessage],
        editor: DraftEditor,
        room: Room,
        *,
        append_only: bool,
    ) -> RequestPlan:
        limits = None
        if self._settings.replaces_history and not room.server_held:
            opening = Layout(self._settings, editor, append_only=append_only).arrange(head)
            fixed = room.unlogged + size(opening) + sum(map(editor.meter.block, request.snapshot.tools))
            limits = self._limits(room.window, fixed)
        return RequestPlan(
            self._settings, request, head, Terms(request.model, limits, append_only), editor, room
        )

    def new_draft(self, terms: Terms) -> Draft:
        return Draft(self._settings, self._pins, terms)

    def _limits(self, window: int | None, fixed: int) -> Limits:
        words = default_budget(window) if self._settings.words_budget is None else self._settings.words_budget
        if window is None:
            return Limits(words)
        # Rounded up, so that a prompt that changes by a few tokens does not move the earlier cuts.
        fixed += -fixed % max(window // _HEAD_STEPS, 1)
        shares = (self._settings.compact_at, self._settings.reset_at)
        least = int(_LEAST_HISTORY * window) + words
        limits = (max(int(share.value * window) - fixed, least) if share else None for share in shares)
        return Limits(words, *limits)


def head_of(messages: Iterable[tuple[Message, Protection]], editor: DraftEditor) -> list[DraftMessage]:
    """Return the messages that stand ahead of the conversation, such as the system prompt."""
    head = []
    for message, protection in messages:
        entry = editor.entry(message, None, protection)
        if any(is_history(part) and not part.injected for part in entry.parts):
            break
        head.append(entry)
    return [entry._replace(origin=position - len(head)) for position, entry in enumerate(head)]
