"""How much room a turn had."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.config import Config
from ctxdbg.model import Failure, Trace, Turn
from ctxdbg.text.json import as_count
from ctxdbg.tokens.models import configured_for, output_room, window_of

_OVERFLOW = re.compile(
    r"maximum context length|context_length_exceeded|prompt is too long|input is too long"
    r"|exceeds? (?:the )?(?:available )?context (?:window|limit|size)|input token count .{0,30}exceeds"
    r"|longer than the (?:maximum model|context) length|range of input length should be"
    r"|maximum prompt length|exceeded model token limit|reduce the length of the messages"
    r"|max_new_tokens` must be <=|超过.{0,12}(?:最大|上下文)长度",
    re.IGNORECASE,
)
_NUMBER = r"(\d[\d,]{2,12})"
_STATED_LIMIT = re.compile(
    rf"maximum (?:context|model|prompt) length (?:is|of) {_NUMBER}|(?:>|must be <=) {_NUMBER}"
    rf"|tokens allowed \(?{_NUMBER}"
    rf"|context size \({_NUMBER}|should be \[1, ?{_NUMBER}|(?:token limit:|configured limit of) {_NUMBER}",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Window:
    size: int
    effective: int
    """Where quality is known to fall; `size` unless the configuration sets less."""
    reserve: int
    """Kept free for the reply, out of `size`. Room that the model has beside its input limit is not in it."""

    @property
    def usable(self) -> int:
        return max(self.size - self.reserve, 0)


class _Limit(NamedTuple):
    size: int | None
    output_room: int = 0


def is_overflow(error: Failure | None) -> bool:
    return error is not None and _OVERFLOW.search(f"{error.type} {error.message[:2000]}") is not None


class Windows:
    """The configuration comes first, then what an overflow error in the trace says, then the tables."""

    def __init__(self, trace: Trace, config: Config) -> None:
        self._config = config
        self._stated: dict[str, int] = {}
        self._largest_answered: defaultdict[str, int] = defaultdict(int)
        self._limits: dict[str, _Limit] = {}
        for turn in trace.turns():
            reply = turn.call.reply
            if reply.error and is_overflow(reply.error) and (limit := _stated_limit(reply.error)):
                self._stated[turn.model] = limit
            self._largest_answered[turn.model] = max(
                self._largest_answered[turn.model], reply.usage.input or 0
            )

    def of(self, turn: Turn) -> Window | None:
        config = self._config
        given = config.window or _requested(turn)
        if not given and turn.model not in self._limits:
            self._limits[turn.model] = self._limit_of(turn.model)
        size, beside = (given, 0) if given else self._limits[turn.model]
        if size is None:
            # The effective window is then all that we know; the reply's room lies somewhere above it.
            if config.effective_window is None:
                return None
            return Window(config.effective_window, config.effective_window, config.output_reserve or 0)
        reserve = config.output_reserve
        if reserve is None:
            asked = turn.call.request.output_limit or 0
            # Clients that want no limit ask for the whole window, and servers then give what is left.
            reserve = max(asked - beside, 0) if asked < size else 0
        return Window(size, min(size, config.effective_window or size), reserve)

    def _limit_of(self, model: str) -> _Limit:
        if size := configured_for(model, self._config.windows):
            return _Limit(size)
        if stated := self._stated.get(model):
            beside = output_room(model)
            return _Limit(stated, beside if beside and stated == window_of(model, {}) else 0)
        size = window_of(model, {})
        # A model that answered more than its listed window ran with a larger one, of a size we don't know.
        return _Limit(size if size and size >= self._largest_answered[model] else None, output_room(model))


def _requested(turn: Turn) -> int | None:
    options = turn.call.request.settings.get("options")
    return (as_count(options.get("num_ctx")) or None) if isinstance(options, dict) else None


def _stated_limit(error: Failure) -> int | None:
    found = _STATED_LIMIT.search(error.message[:2000])
    return int(next(filter(None, found.groups())).replace(",", "")) if found else None
