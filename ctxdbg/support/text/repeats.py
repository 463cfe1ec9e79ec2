"""Finds text that contains a second copy of itself, escaped as a JSON string."""

from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import common_end, common_start

_ESCAPES_AND_SPACES = lazy_regex(r"\\+[ntr]|[\\\"\s]")
_PROBE_LENGTH = 80
_MIN_SHARE = 0.3


def escaped_copy(text: str) -> float:
    """Return the share of a text that is an escaped copy of another part of it, or 0."""
    if 4 * text.count("\\") <= text.count("\n"):  # A copy would have an escape for each of its lines.
        return 0
    eighth = len(text) // 8 + 1
    escapes = [text.count("\\", start, start + eighth) for start in range(0, 8 * eighth, eighth)]
    if max(escapes) <= 1.5 * min(escapes):  # The whole text is escaped in the same way.
        return 0
    bare = _ESCAPES_AND_SPACES.sub("", unescape(text))
    for start in (len(bare) // 8, len(bare) // 4, len(bare) // 3):
        again = bare.rfind(bare[start : start + _PROBE_LENGTH], start + _PROBE_LENGTH)
        if again > 0:
            ahead = common_start(bare[start:], bare[again:])
            behind = common_end(bare[:start], bare[:again])
            share = min(ahead + behind, again - start) / len(bare)
            if share >= _MIN_SHARE:
                return share
    return 0
