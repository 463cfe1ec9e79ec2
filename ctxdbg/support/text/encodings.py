"""Bytes into text."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

# What editors and shells save in. Offered every encoding that it knows, the detector gets short texts wrong.
_USUAL = (
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"),
)


class Detected(NamedTuple):
    encoding: str | None
    """None for what is not text."""
    media_type: str


def is_utf8(sample: bytes) -> bool:
    """Stray bytes among well-formed characters are damage, and not another encoding."""
    if b"\0" in sample[:64]:
        return False
    with suppress(UnicodeDecodeError):
        codecs.utf_8_decode(sample)
        return True
    text = codecs.utf_8_decode(sample, "replace")[0]
    stray = text.count("\ufffd") - text.count("\ufffd\n") - sample.count("\ufffd".encode())
    return stray <= 0 or 2 * stray < len(text) - len(text.encode("ascii", "ignore"))


def detect(sample: bytes) -> Detected:
    """Say what a sample that is not UTF-8 is."""
    import chardet

    if b"\0" not in sample and sample.lstrip().startswith((b"{", b"[")):
        # JSON's own words are ASCII, and would outvote the few that tell one encoding from another.
        sample = b" ".join(dict.fromkeys(text for text in re.split(rb'["\n]', sample) if not text.isascii()))
    found = chardet.detect(sample, include_encodings=_USUAL, compat_names=False)
    return Detected(found["encoding"], found["mime_type"] or "")


def unicode_text(data: bytes) -> str:
    """Decode any form of Unicode. Anything else raises ValueError, where a guess could not be shown."""
    encoding = "" if is_utf8(data) else detect(data).encoding or ""
    return data.decode(encoding if encoding.startswith("utf") else "utf-8-sig")
