"""Removes the secrets from short texts that the user will paste. A stand-in would look like a real value."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from ctxdbg.rewrite.redaction.detection import find_secrets
from ctxdbg.rewrite.redaction.texts import TextRedactor


def secret_remover(sources: Iterable[str], patterns: Sequence[re.Pattern[str]]) -> Callable[[str], str]:
    """A secret may be labelled in one of the `sources`, and appear without its label in another text."""
    texts = TextRedactor(partial(find_secrets, patterns=patterns))
    for source in sources:
        texts.learn(source)
    return lambda text: texts.remove(texts.learn(text))
