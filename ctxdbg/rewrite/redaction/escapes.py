"""Decodes the escapes in a text for searching, and keeps them when the text is edited."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from ctxdbg.support.text.regex import lazy_regex

_COLOUR = r"(?:\x1b|(?<!\\)\\++(?:u001[bB]|x1[bB]|033|e))\[[\d;]{0,30}[mK]"
_ESCAPE = lazy_regex(
    rf"""(?P<colour>(?:{_COLOUR})++[^\\%&]?)|(?<!\\)\\++(?:u([0-9a-fA-F]{{4}})|([nrt"'/]))|%(40|2[0Bb]|3[ADad])|(&#64;)"""
)
_ENDS_IN_COLOUR = lazy_regex(rf"{_COLOUR}\Z")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_NARROW = str.maketrans("０１２３４５６７８９＠＋－", "0123456789@+-")


class Unescaped:
    r"""In `"\u7535\u8bdd13800138000"` the number starts after `\u8bdd`, however often it was encoded."""

    def __init__(self, raw: str) -> None:
        self._raw = raw
        self._places: list[int] = []
        """The position in `text` of each decoded character."""
        self._saved = [0]
        """How much shorter `text` is than the raw text, after each escape."""
        text = _ESCAPE.sub(self._decode, raw)
        self.text = text if text.isascii() else text.translate(_NARROW)

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> str:
        """Return the raw text with these stretches of `text`, given in order, replaced."""
        pieces, done = [], 0
        for start, end, new in edits:
            pieces.append(self._spelling(done, start))
            if len(new) == end - start:
                pieces += (self._respelled(at, character) for at, character in enumerate(new, start))
            else:
                pieces.append(new)
            done = end
        return "".join([*pieces, self._spelling(done, len(self.text))])

    def _decode(self, escape: re.Match[str]) -> str:
        self._places.append(escape.start() - self._saved[-1])
        self._saved.append(self._saved[-1] + len(escape[0]) - 1)
        if code := escape[2] or escape[4]:
            return chr(int(code, 16))
        if coloured := escape["colour"]:  # A colour code is read as the character after it.
            return " " if _ENDS_IN_COLOUR.search(coloured) else coloured[-1]
        return "@" if escape[5] else _CONTROLS.get(escape[3], escape[3])

    def _spelling(self, start: int, end: int) -> str:
        raw_start, raw_end = (at + self._saved[bisect_left(self._places, at)] for at in (start, end))
        return self._raw[raw_start:raw_end]

    def _respelled(self, at: int, character: str) -> str:
        old = self._spelling(at, at + 1)
        if character == self.text[at]:
            return old
        if "[" in old[:-1]:
            return old[:-1] + character
        return f"{old[:-4]}{ord(character):04x}" if old[-5:-4] == "u" else character
