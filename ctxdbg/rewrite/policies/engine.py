"""Turns a request with its full history into the one to send."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ctxdbg.analysis.facts.match.pins import PinMatcher
from ctxdbg.config import Pin
from ctxdbg.config.policy import PolicySettings
from ctxdbg.ingest.dialects.writers.base import Outgoing, Rewrite
from ctxdbg.model import Message, Request, Role
from ctxdbg.rewrite.policies.draft import Draft, Replacement, Terms, thinned
from ctxdbg.rewrite.policies.entries import DraftMessage, Editor, is_history, size
from ctxdbg.rewrite.policies.shared_cache import SharedCache
from ctxdbg.rewrite.policies.steps import ordering
from ctxdbg.rewrite.policies.steps.compaction import Limits
from ctxdbg.rewrite.policies.steps.history import used_tools
from ctxdbg.rewrite.policies.steps.roles import taking_turns
from ctxdbg.rewrite.policies.words import default_budget

_MOST_DRAFTS = 256
_STARTS_TRIED = 6
_HEAD_STEPS = 100
_LEAST_HISTORY = 0.05
"""Where the prompt and tools alone fill the share, compacting on every turn would gain nothing."""


class Room(NamedTuple):
    window: int | None
    unlogged: int = 0
    """What the request holds beyond that which the policy is given."""
    server_held: bool = False
    """The server holds the start of the history, or compacts it, and adds to it whatever is sent."""


@dataclass(frozen=True)
class Plan:
    """A request whose turns have been cut. It still lacks a model's summary of those that go."""

    settings: PolicySettings
    request: Request
    head: list[DraftMessage]
    """The given messages that stand ahead of the conversation."""
    draft: Draft
    editor: Editor
    room: Room

    @property
    def compaction(self) -> Replacement | None:
        return self.draft.compaction

    def rewrite(self, written: str | None = None) -> Rewrite:
        settings, request, draft, editor = self.settings, self.request, self.draft, self.editor
        tools, head, body = (
            request.snapshot.tools,
            self.head,
            draft.stand_ins(editor, written) + draft.entries,
        )
        moved = None
        if settings.used_tools:
            asked = next((entry.parts for entry in reversed(body) if entry.is_question), ())
            tools = used_tools(request, draft.called, draft.turns, " ".join(part.text for part in asked))
        entries = taking_turns(thinned(head + body, settings, editor), editor)
        if settings.stable_first:
            tools = ordering.sorted_tools(tools)
        if settings.stable_first and ordering.has_room_behind(request) and not self.room.server_held:
            opening = max((n + 1 for n, entry in enumerate(entries) if (entry.origin or 0) < 0), default=0)
            head, moving = ordering.stable_head(entries[:opening], editor)
            if moving:
                body, moved = ordering.behind_history(entries[opening:], moving, request, editor)
                entries = head + body
        sent = [
            Outgoing(e.message, None if e.origin is None else len(self.head) + e.origin, e.sources)
            for e in entries
        ]
        return Rewrite(tools, sent, next((n for n, entry in enumerate(entries) if entry is moved), None))


class Engine:
    """The drafts that it keeps only save time: the result depends on the arguments alone."""

    def __init__(self, settings: PolicySettings, pins: Sequence[Pin] = ()) -> None:
        self._settings = settings.in_force()
        self._pins = [PinMatcher(pin) for pin in pins]
        self._drafts: SharedCache[Draft] = SharedCache(_MOST_DRAFTS)

    def plan(self, request: Request, messages: Sequence[Message], editor: Editor, room: Room) -> Plan:
        """`messages` take the place of the request's own instructions and history."""
        settings, tools = self._settings, request.snapshot.tools
        opening = next((n for n, m in enumerate(messages) if _opens_conversation(m, editor)), len(messages))
        head = [editor.entry(message, n - opening) for n, message in enumerate(messages[:opening])]
        fixed = room.unlogged + size(thinned(head, settings, editor)) + sum(map(editor.meter.block, tools))
        terms = Terms(request.model, None if room.server_held else self._limits(room.window, fixed))
        draft = self._draft(tuple(messages[opening:]), terms, editor)
        return Plan(settings, request, head, draft, editor, room)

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

    def _draft(self, body: tuple[Message, ...], terms: Terms, editor: Editor) -> Draft:
        """Go on from the draft of an earlier request. It may have ended in evidence that is gone by now."""
        ends = list(islice((n for n in range(len(body), 0, -1) if _may_end_draft(body, n)), _STARTS_TRIED))
        known = next(filter(None, (self._drafts.get((terms, body[:end])) for end in ends)), None)
        draft = known.copy() if known else Draft(self._settings, self._pins, terms)
        for message in body[draft.length :]:
            draft.add(message, editor)
            if draft.length in ends[:2]:
                self._drafts.put((terms, body[: draft.length]), draft.copy())
        if body and body[-1].role is not Role.ASSISTANT:
            draft.settle(editor)
        return draft


def _opens_conversation(message: Message, editor: Editor) -> bool:
    return any(is_history(part) and not part.injected for part in editor.entry(message, None).parts)


def _may_end_draft(body: tuple[Message, ...], length: int) -> bool:
    return length == len(body) or Role.ASSISTANT in (body[length - 1].role, body[length].role)
