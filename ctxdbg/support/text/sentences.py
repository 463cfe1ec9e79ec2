"""Splits English and Chinese text into sentences."""

from collections.abc import Iterator

from ctxdbg.support.text.regex import lazy_regex

Span = tuple[int, int]

_SENTENCE_END = lazy_regex(
    r"[!?]+[\"')]?(?=\s|$|[^\0-\x7f])|[。！？]+[”」）]?|\n+|(?<=[\u3400-\u9fff])[!?]+"
    r"|(?<!\b(?:Dr|Mr|Ms|St|vs))(?<!\b[A-Z])(?<!\bMrs|e\.g|i\.e)(?<!\.)\.(?=\s|$)|\.{2,}(?=\s+[A-Z])"
)


def sentences(text: str) -> Iterator[Span]:
    """Yield the span of each sentence, including its final punctuation."""
    start = 0
    for end in _SENTENCE_END.finditer(text):
        yield start, end.end()
        start = end.end()
    yield start, len(text)
