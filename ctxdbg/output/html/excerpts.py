"""All text from a trace reaches the page through this module, so `--no-excerpts` cannot miss any."""

from bisect import bisect_right
from enum import Enum, auto

from ctxdbg.support.text.display import excerpt, safe, without_quotes
from ctxdbg.support.text.json import unescape

_FEWEST_CHARACTERS = 120
_PROMPT_FACTOR = 8
_SHARE_FOR_FEATURED = 0.7


class Priority(Enum):
    """Decides which texts are shortened first when the page is full."""

    NORMAL = auto()
    PROMPT = auto()
    """The user's messages and the system prompt may be several times as long as other texts."""
    FEATURED = auto()
    """Summaries, and the blocks that a link opens, get their room before all others."""


class Excerpts:
    def __init__(self, *, shown: bool) -> None:
        self.shown = shown
        self._indexes: dict[str, int] = {}
        self._priorities: dict[str, Priority] = {}

    def line(self, text: str, limit: int = 200) -> str:
        return safe(excerpt(text, limit)) if self.shown else ""

    def passage(self, text: str, limit: int) -> str:
        return _shortened(text, limit) if self.shown else ""

    def sentence(self, message: str) -> str:
        """Prepare one of ctxdbg's messages for the page. Its trace text is between quotation marks."""
        return safe(message if self.shown else without_quotes(message))

    def store(self, text: str, priority: Priority) -> int | None:
        """Store a text once, and return its index in `texts`."""
        if not self.shown:
            return None
        self._priorities[text] = max(priority, self._priorities.get(text, priority), key=lambda p: p.value)
        return self._indexes.setdefault(text, len(self._indexes))

    def texts(self, most_bytes: int) -> list[str]:
        featured = {text: 1 for text, priority in self._priorities.items() if priority is Priority.FEATURED}
        others = {
            text: _PROMPT_FACTOR if priority is Priority.PROMPT else 1
            for text, priority in self._priorities.items()
            if text not in featured
        }
        room = max(most_bytes * _SHARE_FOR_FEATURED, most_bytes - sum(map(_size, others)))
        fitted = _fitted(featured, room)
        fitted |= _fitted(others, most_bytes - sum(map(_size, fitted.values())))
        return [fitted[text] for text in self._indexes]


def _fitted(factors: dict[str, int], most_bytes: float) -> dict[str, str]:
    """Find the highest limit at which all texts fit. A text may be as long as the limit times its factor."""
    sizes = [(len(text), _size(text), factor) for text, factor in factors.items() if text]

    def bytes_at(limit: int) -> float:
        return sum(size * min(limit * factor / length, 1) for length, size, factor in sizes)

    limits = range(_FEWEST_CHARACTERS, max(int(most_bytes), _FEWEST_CHARACTERS) + 1)
    limit = limits[max(bisect_right(limits, most_bytes, key=bytes_at) - 1, 0)]
    return {text: _shortened(unescape(text), limit * factor) for text, factor in factors.items()}


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit + _FEWEST_CHARACTERS // 2:
        return safe(text)
    tail = limit // 4
    return safe(f"{text[: limit - tail]}\n⋯ {len(text) - limit:,} characters left out ⋯\n{text[-tail:]}")
