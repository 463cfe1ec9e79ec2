"""Removes the secrets from a short text that the user will paste. A stand-in would look like a real value."""

import re
from collections.abc import Sequence

from ctxdbg.rewrite.redaction.detection import find_secrets


def strip_secrets(text: str, patterns: Sequence[re.Pattern[str]] = (), source: str = "") -> str:
    """`source` is the text that `text` was cut from. It may have the label of a secret in `text`."""
    secrets = {
        whole[span.start : span.end] for whole in (text, source) for span in find_secrets(whole, patterns)
    }
    for secret in sorted(secrets, key=len, reverse=True):
        text = re.sub(re.escape(secret), "<removed>", text, flags=re.IGNORECASE)
    return text
