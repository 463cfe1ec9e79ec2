"""The policy as an application uses it."""

import inspect
from collections.abc import Awaitable, Callable, Hashable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

from msgspec import Struct, field

from ctxdbg.analysis.parts import Splitter
from ctxdbg.config import Config, load_config
from ctxdbg.errors import UsageError
from ctxdbg.ingest.dialects.content import COMPACTION
from ctxdbg.ingest.dialects.writers.base import Outgoing, Rewrite, Writer
from ctxdbg.ingest.dialects.writers.chat import chat_messages
from ctxdbg.ingest.dialects.writers.choice import writer_for
from ctxdbg.ingest.dialects.writers.protection import Protection
from ctxdbg.model import Message, Role, replace
from ctxdbg.rewrite.policies.draft import Draft, Replacement
from ctxdbg.rewrite.policies.engine import Engine, RequestPlan, Room, head_of
from ctxdbg.rewrite.policies.entries import DraftEditor
from ctxdbg.rewrite.policies.shared_cache import SharedCache
from ctxdbg.rewrite.policies.steps.compaction import reply_starts
from ctxdbg.rewrite.policies.steps.ordering import without_time
from ctxdbg.rewrite.policies.steps.reasoning import binds_thinking, without_thinking
from ctxdbg.support.text.json import Json, dig
from ctxdbg.support.text.similarity import digest
from ctxdbg.tokens.meter import Meters
from ctxdbg.tokens.models import window_of

T = TypeVar("T")
Summarize = Callable[[list[Json]], str | Awaitable[str]]
_Conversation = tuple[tuple[Message, Protection], ...]

_MAX_SUMMARIES = 4_096
_MAX_DRAFTS = 256
_STARTS_TRIED = 6


class _ModelSummary(Struct):
    """A model's summary."""

    text: str
    summarize: Summarize
    """It is held so that no other function can get its id, which is part of the summary's key."""
    sent_at: set[int] = field(default_factory=set)
    """The lengths of the conversations in which this process has sent it."""


class Policy:
    """Rewrites requests, as `ctxdbg simulate` does. One instance can serve all conversations."""

    def __init__(self, config: Config, summarize: Summarize | None = None) -> None:
        self._config = config
        self._summarize = summarize
        self._engine = Engine(config.policy, config.pins)
        self._summaries: SharedCache[_ModelSummary] = SharedCache(_MAX_SUMMARIES)
        self._drafts: SharedCache[Draft] = SharedCache(_MAX_DRAFTS)
        """These only save time: a result depends on its request alone."""

    @classmethod
    def from_config(
        cls, path: str | Path | None = None, *, summarize: Summarize | None = None, **steps: Any
    ) -> Self:
        """Read `[policy]` from this file, or from the nearest configuration. Keywords win over it."""
        config = load_config(path)
        return cls(replace(config, policy=config.policy.overridden(**steps)), summarize)

    def apply(self, request: Mapping[str, Any], summarize: Summarize | None = None) -> dict[str, Any]:
        """Return the request to send. The given one, which holds the full history, is not changed.

        `summarize` is given the previous summary and the turns that are being replaced, as chat
        messages, and returns the new summary. It is called once for each compaction, and may be async.
        """
        return self.rewrite(writer_for(request), summarize)

    async def apply_async(
        self, request: Mapping[str, Any], summarize: Summarize | None = None
    ) -> dict[str, Any]:
        """As `apply`, for a `summarize` that is awaited in the running event loop."""
        return await self.rewrite_async(writer_for(request), summarize)

    def dropped(self, request: Mapping[str, Any]) -> list[str]:
        """Return what `apply` leaves out of the user's messages in the turns that it replaces."""
        _, draft = self._prepare(writer_for(request))
        if draft.compaction is None:
            return []
        carried = draft.compaction.carried
        return [*(passage.text for passage in carried.dropped), *carried.unquoted]

    def rewrite(self, writer: Writer[T], summarize: Summarize | None = None) -> T:
        """As `apply`, for the integrations, which hold a request in their framework's own types."""
        (plan, draft), summarize = self._prepare(writer), summarize or self._summarize
        if not (summarize and draft.compaction):
            return writer.write(_rewrite(plan, draft))
        key = _summary_key(plan, summarize, draft.compaction.key)
        if (written := self._summaries.get(key)) is None:
            text = summarize(self._to_summarize(plan, draft, draft.compaction, summarize))
            written = self._remember(
                key, _run_to_completion(text) if inspect.isawaitable(text) else text, summarize
            )
        return writer.write(_rewrite(plan, draft, written))

    async def rewrite_async(self, writer: Writer[T], summarize: Summarize | None = None) -> T:
        (plan, draft), summarize = self._prepare(writer), summarize or self._summarize
        if not (summarize and draft.compaction):
            return writer.write(_rewrite(plan, draft))
        key = _summary_key(plan, summarize, draft.compaction.key)
        if (written := self._summaries.get(key)) is None:
            text = summarize(self._to_summarize(plan, draft, draft.compaction, summarize))
            written = self._remember(key, await text if inspect.isawaitable(text) else text, summarize)
        return writer.write(_rewrite(plan, draft, written))

    def _prepare(self, writer: Writer[Any]) -> tuple[RequestPlan, Draft]:
        request, messages = writer.request, writer.messages
        meter = Meters(self._config.encoding).of(request.model, request.api)
        editor = DraftEditor(meter, Splitter(self._config.partitions))
        server_held = bool(request.continues or request.conversation) or any(
            map(_compacts_on_server, messages)
        )
        room = Room(self._window(request.model), 0, server_held, writer.may_be_stored)
        given = tuple(zip(messages, writer.protections, strict=True))
        head = head_of(given, editor)
        plan = self._engine.plan(request, head, editor, room, append_only=binds_thinking(request, messages))
        return plan, self._draft(given[len(head) :], plan)

    def _draft(self, body: _Conversation, plan: RequestPlan) -> Draft:
        """Continue a cached draft. Several ends are tried, since an application may remove old evidence."""
        ends = list(islice((n for n in range(len(body), 0, -1) if _may_end_draft(body, n)), _STARTS_TRIED))
        known = next(filter(None, (self._drafts.get((plan.terms, body[:end])) for end in ends)), None)
        draft = known.copy() if known else self._engine.new_draft(plan.terms)
        for message, protection in body[draft.length :]:
            draft.add(message, protection, plan.editor)
            if draft.length in ends[:2]:
                self._drafts.put((plan.terms, body[: draft.length]), draft.copy())
        if body and body[-1][0].role is not Role.ASSISTANT:
            draft.compact_if_due(plan.editor)
        return draft

    def _to_summarize(
        self, plan: RequestPlan, draft: Draft, compaction: Replacement, summarize: Summarize
    ) -> list[Json]:
        """The earlier summary holds the user's words and a model's, so it must not be a system message."""
        written = self._summaries.get(_summary_key(plan, summarize, compaction.earlier_key))
        earlier = written.text if written else draft.earlier_summary()
        opening = [plan.editor.written(earlier)] if earlier else []
        return chat_messages(
            entry.message for entry in plan.new_layout().arrange(opening + compaction.removed)
        )

    def _remember(self, key: Hashable, summary: object, summarize: Summarize) -> _ModelSummary:
        if not isinstance(summary, str) or not summary.strip():
            raise UsageError(f"summarize must return the summary as text, not {summary!r:.40}")
        written = _ModelSummary(summary, summarize)
        self._summaries.put(key, written)
        return written

    def _window(self, model: str) -> int | None:
        config, policy = self._config, self._config.policy
        if not policy.in_force().replaces_history:
            return None
        sizes = (config.window or window_of(model, config.windows), config.effective_window)
        window = min(filter(None, sizes), default=None)
        if window is None and (policy.compact_at or policy.reset_at):
            raise UsageError(
                f"the window of {model or 'a request without a model'} is unknown, and the policy needs it",
                "Set window = N in ctxdbg.toml.",
            )
        return window


def _rewrite(plan: RequestPlan, draft: Draft, written: _ModelSummary | None = None) -> Rewrite:
    entries = draft.entries
    if written and plan.terms.append_only:
        # A reply to a request that another process sent is bound to that process's wording of the summary.
        written.sent_at.add(draft.length)
        starts = reply_starts(entries)
        foreign = max((n + 1 for n in starts if entries[n].origin not in written.sent_at), default=0)
        entries = without_thinking(entries[:foreign], plan.editor) + entries[foreign:]
    body = draft.summary_messages(plan.editor, written.text if written else None) + entries
    tools, sent, changing = plan.arrange(draft, body, plan.new_layout())
    origins = (None if entry.origin is None else len(plan.head) + entry.origin for entry in sent)
    messages = [Outgoing(e.message, origin, e.sources) for e, origin in zip(sent, origins, strict=True)]
    return Rewrite(tools, messages, changing)


def _summary_key(plan: RequestPlan, summarize: Summarize, replaced_turns: bytes) -> Hashable:
    """Two requests share a summary only if their users, prompts and turns are the same, but for the time."""
    head, _ = without_time(plan.head, plan.editor)
    settings = plan.request.settings
    user = (settings.get("user"), settings.get("safety_identifier"), dig(settings, "metadata", "user_id"))
    # Each look-up of a method makes a new object, so a method is known by its function and its instance.
    function = id(getattr(summarize, "__func__", summarize)), id(getattr(summarize, "__self__", None))
    return function, digest(ascii(([entry.message for entry in head], user))), replaced_turns


def _may_end_draft(body: _Conversation, length: int) -> bool:
    return length == len(body) or Role.ASSISTANT in (body[length - 1][0].role, body[length][0].role)


def _compacts_on_server(message: Message) -> bool:
    return message.role is Role.ASSISTANT and any(
        block.name == COMPACTION and block.partition for block in message.blocks
    )


def _run_to_completion(summary: Awaitable[str]) -> str:
    import asyncio

    async def awaited() -> str:
        return await summary

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(awaited())
    if inspect.iscoroutine(summary):
        summary.close()
    raise UsageError(
        "summarize is async, and an event loop is running", "Use await policy.apply_async(request)."
    )
