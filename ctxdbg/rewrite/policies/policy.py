"""The policy as an application uses it."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar

from ctxdbg.analysis.parts import Splitter
from ctxdbg.config import Config, load_config
from ctxdbg.errors import UsageError
from ctxdbg.ingest.dialects.content import COMPACTION
from ctxdbg.ingest.dialects.writers.base import Writer
from ctxdbg.ingest.dialects.writers.chat import chat_messages
from ctxdbg.ingest.dialects.writers.choice import writer_for
from ctxdbg.model import Message, Role
from ctxdbg.rewrite.policies.draft import Replacement
from ctxdbg.rewrite.policies.engine import Engine, Plan, Room
from ctxdbg.rewrite.policies.entries import Editor
from ctxdbg.rewrite.policies.shared_cache import SharedCache
from ctxdbg.support.text.json import Json
from ctxdbg.tokens.meter import Meters
from ctxdbg.tokens.models import window_of

T = TypeVar("T")
Summarize = Callable[[list[Json]], str | Awaitable[str]]

_MOST_SUMMARIES = 4_096


class Policy:
    """Rewrites requests, as `ctxdbg simulate` does. One serves all conversations and threads."""

    def __init__(self, config: Config, summarize: Summarize | None = None) -> None:
        self._config = config
        self._summarize = summarize
        self._engine = Engine(config.policy, config.pins)
        self._summaries: SharedCache[str] = SharedCache(_MOST_SUMMARIES)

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

    def rewrite(self, writer: Writer[T], summarize: Summarize | None = None) -> T:
        """As `apply`, for the integrations, which hold a request in their framework's own types."""
        plan, summarize = self._plan(writer), summarize or self._summarize
        if not (summarize and plan.compaction):
            return writer.write(plan.rewrite())
        summary = self._summary(summarize, plan.compaction)
        written = _completed(summary) if inspect.isawaitable(summary) else summary
        return writer.write(plan.rewrite(self._remembered(plan.compaction, written)))

    async def rewrite_async(self, writer: Writer[T], summarize: Summarize | None = None) -> T:
        plan, summarize = self._plan(writer), summarize or self._summarize
        if not (summarize and plan.compaction):
            return writer.write(plan.rewrite())
        summary = self._summary(summarize, plan.compaction)
        written = await summary if inspect.isawaitable(summary) else summary
        return writer.write(plan.rewrite(self._remembered(plan.compaction, written)))

    def _plan(self, writer: Writer[Any]) -> Plan:
        request, messages = writer.request, writer.messages
        meter = Meters(self._config.encoding).of(request.model, request.api)
        stateful = request.continues or request.settings.get("conversation")
        room = Room(self._window(request.model), 0, bool(stateful) or any(map(_compacts_on_server, messages)))
        return self._engine.plan(request, messages, Editor(meter, Splitter(self._config.partitions)), room)

    def _summary(self, summarize: Summarize, compaction: Replacement) -> str | Awaitable[str]:
        if known := self._summaries.get(compaction.key):
            return known
        earlier = self._summaries.get(compaction.earlier_key) or compaction.earlier_summary
        opening = [{"role": "system", "content": earlier}] if earlier else []
        return summarize(opening + chat_messages(entry.message for entry in compaction.removed))

    def _remembered(self, compaction: Replacement, summary: object) -> str:
        if not isinstance(summary, str) or not summary.strip():
            raise UsageError(f"summarize must return the summary as text, not {summary!r:.40}")
        self._summaries.put(compaction.key, summary)
        return summary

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


def _compacts_on_server(message: Message) -> bool:
    return message.role is Role.ASSISTANT and any(
        block.name == COMPACTION and block.partition for block in message.blocks
    )


def _completed(summary: Awaitable[str]) -> str:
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
