"""Detects the encoding of bytes and decodes them."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

# These are the encodings that editors and shells use. With more choices, chardet gets short texts wrong.
_USUAL = (
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"),
)


class Detected(NamedTuple):
    encoding: str | None
    """None if the data is not text."""
    media_type: str


def is_utf8(sample: bytes) -> bool:
    """Return True for UTF-8, also if it is damaged by a few invalid bytes."""
    if b"\0" in sample[:64]:
        return False
    with suppress(UnicodeDecodeError):
        codecs.utf_8_decode(sample)
        return True
    text = codecs.utf_8_decode(sample, "replace")[0]
    stray = text.count("\ufffd") - text.count("\ufffd\n") - sample.count("\ufffd".encode())
    return stray <= 0 or 2 * stray < len(text) - len(text.encode("ascii", "ignore"))


def detect(sample: bytes) -> Detected:
    """Guess the encoding and media type of a sample that is not UTF-8."""
    import chardet

    if b"\0" not in sample and sample.lstrip().startswith((b"{", b"[")):
        # Keep only the non-ASCII strings of JSON. The ASCII around them would dominate the guess.
        sample = b" ".join(dict.fromkeys(text for text in re.split(rb'["\n]', sample) if not text.isascii()))
    guess = chardet.detect(sample, include_encodings=_USUAL, compat_names=False)
    return Detected(guess["encoding"], guess["mime_type"] or "")


def unicode_text(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, or raise ValueError. Use it where you cannot warn about a guess."""
    encoding = "" if is_utf8(data) else detect(data).encoding or ""
    return data.decode(encoding if encoding.startswith("utf") else "utf-8-sig")
