"""How much room a turn had."""

import re
from collections import defaultdict
from dataclasses import dataclass

from ctxdbg.config import Config
from ctxdbg.jsonish import as_count
from ctxdbg.model import Failure, Trace, Turn
from ctxdbg.tokens import window_of

_OVERFLOW = re.compile(
    r"maximum context length|context_length_exceeded|prompt is too long|input is too long"
    r"|exceeds? (?:the )?(?:available )?context (?:window|limit|size)|input token count .{0,30}exceeds"
    r"|longer than the (?:maximum model|context) length|range of input length should be"
    r"|超过.{0,12}(?:最大|上下文)长度",
    re.IGNORECASE,
)
_NUMBER = r"(\d[\d,]{2,12})"
_STATED_LIMIT = re.compile(
    rf"maximum (?:context|model) length (?:is|of) {_NUMBER}|> {_NUMBER}|tokens allowed \(?{_NUMBER}"
    rf"|context size \({_NUMBER}|should be \[1, ?{_NUMBER}",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Window:
    size: int
    effective: int
    """Where quality is known to fall; `size` unless the configuration sets less."""
    reserve: int
    """Kept free for the reply."""

    @property
    def usable(self) -> int:
        return max(self.size - self.reserve, 0)


def is_overflow(error: Failure | None) -> bool:
    return error is not None and _OVERFLOW.search(f"{error.type} {error.message[:2000]}") is not None


class Windows:
    """The configuration comes first, then what an overflow error in the trace says, then the tables."""

    def __init__(self, trace: Trace, config: Config) -> None:
        self._config = config
        self._stated: dict[str, int] = {}
        self._largest_answered: defaultdict[str, int] = defaultdict(int)
        self._sizes: dict[str, int | None] = {}
        for turn in trace.turns():
            reply = turn.call.reply
            if reply.error and is_overflow(reply.error) and (limit := _stated_limit(reply.error)):
                self._stated[turn.model] = limit
            self._largest_answered[turn.model] = max(
                self._largest_answered[turn.model], reply.usage.input or 0
            )

    def of(self, turn: Turn) -> Window | None:
        config = self._config
        if turn.model not in self._sizes:
            self._sizes[turn.model] = self._size_of(turn.model)
        size = config.window or _requested(turn) or self._sizes[turn.model] or config.effective_window
        if size is None:
            return None
        reserve = turn.call.request.output_limit if config.output_reserve is None else config.output_reserve
        return Window(size, min(size, config.effective_window or size), reserve or 0)

    def _size_of(self, model: str) -> int | None:
        if self._config.window:
            return self._config.window
        size = window_of(model, self._config.windows)
        if size in self._config.windows.values():
            return size
        # A model that answered more than its listed window ran with a larger one, of a size we don't know.
        return self._stated.get(model) or (size if size and size >= self._largest_answered[model] else None)


def _requested(turn: Turn) -> int | None:
    options = turn.call.request.settings.get("options")
    return (as_count(options.get("num_ctx")) or None) if isinstance(options, dict) else None


def _stated_limit(error: Failure) -> int | None:
    found = _STATED_LIMIT.search(error.message[:2000])
    return int(next(filter(None, found.groups())).replace(",", "")) if found else None
