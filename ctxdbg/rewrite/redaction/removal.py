"""Takes the secrets out of a short text that the user will paste, where a stand-in would mislead."""

import re
from collections.abc import Sequence

from ctxdbg.rewrite.redaction.finding import find_secrets


def strip_secrets(text: str, patterns: Sequence[re.Pattern[str]] = (), source: str = "") -> str:
    """`source` is the text that it was cut from. A label there may show that a word here is a secret."""
    secrets = {
        whole[found.start : found.end] for whole in (text, source) for found in find_secrets(whole, patterns)
    }
    for secret in sorted(secrets, key=len, reverse=True):
        text = re.sub(re.escape(secret), "<removed>", text, flags=re.IGNORECASE)
    return text
