"""Estimates token counts for a vocabulary that we don't have, from another vocabulary or from bytes."""

import string
from typing import NamedTuple

from ctxdbg.support.text.regex import lazy_regex

_DIGIT_GROUPS = lazy_regex("[0-9]{2,3}")
_CLASSES = {
    "a": string.ascii_lowercase,
    "A": string.ascii_uppercase,
    ".": string.punctuation,
    "_": "_",
    "'": "'",
    "\n": "\n",
    "0": string.digits,
    "C": "\xe4\xe5\xe6\xe7\xe8\xe9",  # the bytes with which Chinese characters begin in UTF-8
}
_CLASS_OF = {ord(member): ord(name) for name, members in _CLASSES.items() for member in members}
_SHAPE = bytes(_CLASS_OF.get(byte, ord(" ")) for byte in range(256))
_COARSE_SHAPE = bytes(
    ord("?") if shape == ord(" ") and byte >= 0x80 else ord(".") if chr(shape) in "_'" else shape
    for byte, shape in enumerate(_SHAPE)
)

_TOKENS_PER_BYTE = 0.361
_TOKENS_PER_SHAPE = (
    (b"a", -0.212),
    (b"A", 0.154),
    (b"0", 0.571),
    (b"\n", 1.306),
    (b".a", 1.147),
    (b"  ", -0.498),
)
_MAX_CHINESE_SHARE = 0.01


def tokens_by_bytes(text: str) -> float | None:
    """Estimate Claude 4.5's count of English or code without a vocabulary. None for Chinese text."""
    shape = text.encode(errors="replace").translate(_COARSE_SHAPE)
    if not text.isascii() and shape.count(b"C") > _MAX_CHINESE_SHARE * len(shape):
        return None
    return _TOKENS_PER_BYTE * len(shape) + sum(
        weight * shape.count(part) for part, weight in _TOKENS_PER_SHAPE
    )


class Conversion(NamedTuple):
    """Converts a count to another vocabulary: a scale, plus extra tokens for what it splits more finely."""

    scale: float = 1.0
    digit: float = 0.0
    """A digit that shares its token with the one before."""
    chinese: float = 0.0
    capitals: float = 0.0
    """Two capitals in a row."""
    newline: float = 0.0
    sign_at_line_end: float = 0.0
    sign_before_word: float = 0.0
    underscore: float = 0.0
    contraction: float = 0.0

    def of(self, text: str, tokens: int) -> float:
        shape = text.encode(errors="replace").translate(_SHAPE)
        surcharges = (
            (b"C", self.chinese),
            (b"AA", self.capitals),
            (b"\n", self.newline),
            (b".\n", self.sign_at_line_end),
            (b".a", self.sign_before_word),
            (b"_a", self.underscore),
            (b"a'a", self.contraction),
        )
        extra = sum(weight * shape.count(pattern) for pattern, weight in surcharges if weight)
        groups = _DIGIT_GROUPS.findall(text) if self.digit else []
        return self.scale * tokens + extra + self.digit * (sum(map(len, groups)) - len(groups))
