"""Where the secrets in a text are."""

import re
from collections.abc import Iterator, Sequence

from ctxdbg.rewrite.redaction.columns import secret_cells
from ctxdbg.rewrite.redaction.keys import KEY_SHAPES, NO_PORT, is_given
from ctxdbg.rewrite.redaction.personal import PERSONAL_SHAPES
from ctxdbg.rewrite.redaction.shapes import Found, Secret
from ctxdbg.rewrite.redaction.vendors import vendor_keys

_BEFORE_HOST = re.compile(
    rf"://(?:[\w.~+-]{{1,300}}+|[\w.@+-]{{0,100}}+:{NO_PORT}[!#-.0-~]{{1,200}})@", re.ASCII
)
"""A URL's user and password, which with the host look like an e-mail address."""


def find_secrets(text: str, patterns: Sequence[re.Pattern[str]]) -> Iterator[Found]:
    """Yield what looks like a secret. The finds may overlap."""
    hosts = {match.end() for match in _BEFORE_HOST.finditer(text)}
    for kind, expression, confirms in (*KEY_SHAPES, *PERSONAL_SHAPES):
        for match in expression.finditer(text):
            start, end = match.span(match.lastindex or 0)
            value = text[start:end].rstrip(".")
            if confirms(value) and not (kind is Secret.EMAIL and start + value.index("@") + 1 in hosts):
                yield Found(start, start + len(value), kind)
    yield from (Found(*span, Secret.KEY) for span in vendor_keys(text))
    yield from (Found(*span, Secret.KEY) for span in secret_cells(text) if is_given(text[slice(*span)]))
    for pattern in patterns:
        yield from (Found(*match.span(), Secret.PATTERN) for match in pattern.finditer(text) if match[0])
