"""The one way for a trace's text onto the page, so that `--no-excerpts` cannot miss any."""

from bisect import bisect_right
from dataclasses import dataclass, field

from ctxdbg.support.text.display import excerpt, safe, without_quotes
from ctxdbg.support.text.json import unescape

_SHORTEST, _LONGEST = 120, 20_000
_OWN_WORDS_FACTOR = 8
"""What the user typed and what a summary says matter most, so they may be this much longer."""


@dataclass
class Excerpts:
    shown: bool
    _places: dict[str, int] = field(default_factory=dict)
    _factors: list[int] = field(default_factory=list)

    def line(self, text: str, limit: int = 200) -> str:
        return safe(excerpt(text, limit)) if self.shown else ""

    def words(self, text: str, limit: int) -> str:
        return _shortened(text, limit) if self.shown else ""

    def sentence(self, ours: str) -> str:
        """Our own words, with trace text between quotation marks."""
        return safe(ours if self.shown else without_quotes(ours))

    def place_of(self, text: str, *, important: bool = False) -> int | None:
        """Store a text once, and return its place in `texts`."""
        if not self.shown:
            return None
        if (place := self._places.setdefault(text, len(self._places))) == len(self._factors):
            self._factors.append(_OWN_WORDS_FACTOR if important else 1)
        return place

    def texts(self, most_bytes: int) -> list[str]:
        """Shorten the longest alike, until all fit."""
        sizes = [
            (len(text), len(text[:500].encode(errors="replace")) / (len(text[:500]) or 1))
            for text in self._places
        ]

        def bytes_at(limit: int) -> int:
            pairs = zip(sizes, self._factors, strict=True)
            return round(sum(min(length, limit * factor) * width for (length, width), factor in pairs))

        limits = range(_SHORTEST, _LONGEST + 1, 20)
        limit = limits[max(bisect_right(limits, most_bytes, key=bytes_at) - 1, 0)]
        pairs = zip(self._places, self._factors, strict=True)
        return [_shortened(unescape(text), limit * factor) for text, factor in pairs]


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit + _SHORTEST // 2:
        return safe(text)
    tail = limit // 4
    return safe(f"{text[: limit - tail]}\n⋯ {len(text) - limit:,} characters left out ⋯\n{text[-tail:]}")
