"""The policy as an application uses it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from ctxdbg.analysis.parts import Splitter
from ctxdbg.config import Config, load_config
from ctxdbg.dialects import read_message, read_tools
from ctxdbg.dialects.writers.chat import chat_message, edited_message, plain_messages
from ctxdbg.errors import UsageError
from ctxdbg.model import Api, Request, Snapshot
from ctxdbg.policies.draft import Compaction
from ctxdbg.policies.engine import Engine, Room
from ctxdbg.policies.entries import Editor
from ctxdbg.policies.shared_cache import SharedCache
from ctxdbg.text.json import Json, as_list, as_text
from ctxdbg.tokens.meter import Meters
from ctxdbg.tokens.models import window_of

Summarize = Callable[[list[Json]], str]

_MOST_SUMMARIES = 4_096


class Policy:
    """Rewrites OpenAI chat requests, as `ctxdbg simulate` does. One serves all conversations and threads."""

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
        messages, and returns the new summary. It is called once for each compaction.
        """
        raw, model = plain_messages(request), as_text(request.get("model"))
        messages = [read_message(entry) for entry in raw]
        definitions = {tool: entry for entry in as_list(request.get("tools")) for tool in read_tools(entry)}
        summarize = summarize or self._summarize
        rewritten = self._engine.rewrite(
            Request(Snapshot(tuple(definitions)), model=model, settings=request),
            messages,
            Editor(Meters(self._config.encoding).of(model, Api.CHAT), Splitter(self._config.partitions)),
            Room(self._window(model)),
            summarize and partial(self._summary, summarize),
        )
        sent = []
        for entry in rewritten.entries:
            at = None if entry.origin is None else rewritten.head_length + entry.origin
            sent.append(
                chat_message(entry.message)
                if at is None
                else edited_message(raw[at], messages[at], entry.message)
            )
        if rewritten.tools == tuple(definitions):
            return {**request, "messages": sent}
        # One entry may define several tools.
        tools = {id(definitions[tool]): definitions[tool] for tool in rewritten.tools}
        return {**request, "messages": sent, "tools": list(tools.values())}

    def _summary(self, summarize: Summarize, compaction: Compaction) -> str:
        if (summary := self._summaries.get(compaction.key)) is None:
            earlier = self._summaries.get(compaction.earlier_key) or compaction.earlier_summary
            opening = [{"role": "system", "content": earlier}] if earlier else []
            summary = summarize(opening + [chat_message(entry.message) for entry in compaction.removed])
            if not isinstance(summary, str) or not summary.strip():
                raise UsageError(f"summarize must return the summary as text, not {summary!r:.40}")
            self._summaries.put(compaction.key, summary)
        return summary

    def _window(self, model: str) -> int | None:
        config, policy = self._config, self._config.policy
        if not (policy.recommended or policy.compact_at or policy.reset_at):
            return None
        sizes = (config.window or window_of(model, config.windows), config.effective_window)
        window = min(filter(None, sizes), default=None)
        if window is None and (policy.compact_at or policy.reset_at):
            raise UsageError(
                f"the window of {model or 'a request without a model'} is unknown, and the policy needs it",
                "Set window = N in ctxdbg.toml.",
            )
        return window
