"""Finds the secrets in a text, by their shape or by the label before them."""

import base64
import re
from collections.abc import Iterator, Sequence

from ctxdbg.rewrite.redaction.columns import secret_cells
from ctxdbg.rewrite.redaction.keys import KEY_SHAPES, NO_PORT
from ctxdbg.rewrite.redaction.labelled import LABEL_HINT, labelled_secrets
from ctxdbg.rewrite.redaction.personal import PERSONAL_SHAPES
from ctxdbg.rewrite.redaction.shapes import Hint, Secret, SecretSpan, Shape, Span
from ctxdbg.rewrite.redaction.vendors import vendor_keys
from ctxdbg.support.text.regex import lazy_regex

_BEFORE_HOST = lazy_regex(
    rf"://(?:[\w.~+-]{{1,300}}+|[\w.@+-]{{0,100}}+:{NO_PORT}(?:[!#-.0-~]{{1,200}}|[!#-?A-~]{{1,100}}))@",
    re.ASCII,
)
"""A URL's user and password, which look like an e-mail address together with the host."""
_BASE64 = lazy_regex(r"(?<![\w+/])[A-Za-z0-9+/]{20,}+={0,2}")
_CONTACT_SHAPES = [shape for shape in PERSONAL_SHAPES if shape.kind in (Secret.EMAIL, Secret.PHONE)]


def find_secrets(text: str, patterns: Sequence[re.Pattern[str]]) -> Iterator[SecretSpan]:
    """Yield what looks like a secret. The spans may overlap."""
    lowered = _lowered(text)
    yield from _by_shape(text, lowered, (*KEY_SHAPES, *PERSONAL_SHAPES))
    keys = [*vendor_keys(text)]
    if LABEL_HINT.search(lowered):
        keys += [*labelled_secrets(text, lowered), *secret_cells(text)]
    keys += (run.span() for run in _BASE64.finditer(text) if _encodes_a_secret(run[0], patterns))
    yield from (SecretSpan(start, end, Secret.KEY) for start, end in keys if end > start)
    for pattern in patterns:
        yield from (SecretSpan(*match.span(), Secret.PATTERN) for match in pattern.finditer(text) if match[0])


def find_contacts(text: str) -> Iterator[SecretSpan]:
    """Yield only e-mail addresses and phone numbers."""
    return _by_shape(text, _lowered(text), _CONTACT_SHAPES)


def _encodes_a_secret(run: str, patterns: Sequence[re.Pattern[str]]) -> bool:
    try:
        decoded = base64.b64decode(run + "==").decode()
    except ValueError:  # It is a long word, a path or binary data.
        return False
    return any(find_secrets(decoded, patterns))


def _by_shape(text: str, lowered: str, shapes: Sequence[Shape]) -> Iterator[SecretSpan]:
    hosts = {match.end() for match in _BEFORE_HOST.finditer(text)}
    windows: dict[Hint, list[Span]] = {}
    for shape in shapes:
        if shape.hint not in windows:
            windows[shape.hint] = shape.hint.windows(lowered)
        for window in windows[shape.hint]:
            for span in shape.find(text, window):
                if span.kind is not Secret.EMAIL or text.find("@", span.start, span.end) + 1 not in hosts:
                    yield span


def _lowered(text: str) -> str:
    """Keep every position: "İ" is the only letter that is two characters in lower case."""
    return text.replace("İ", "i").lower()
