"""Splits a text into the sentences and lines that can be cut from it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sentences import Span, sentences

_LONGEST = 280
_IN_JSON = lazy_regex(r'\\n|[}\]"\'],')
"""Matches the end of a value, or an escaped line break, in single-line JSON."""
_WEAKER_BREAKS = (lazy_regex(r"[;；]|[}\]],"), lazy_regex(r"[,，、]"), lazy_regex(r"\s"))
_LIST_NUMBER = lazy_regex(r"\d{1,3}\.")


def split(text: str) -> list[Span]:
    """Return spans without the white space around them. None is longer than a long sentence."""
    ends = {end for start, end in sentences(text) if not _LIST_NUMBER.fullmatch(text[start:end].strip())}
    if text.lstrip().startswith(("{", "[{", '["', "['")):
        ends.update(match.end() for match in _IN_JSON.finditer(text))
    spans = (span for whole in pairwise(sorted({0, len(text), *ends})) for span in _shortened(text, *whole))
    return [trimmed for span in spans if (trimmed := _trimmed(text, *span))]


def without_spans(text: str, spans: Iterable[Span]) -> str:
    """Cut these spans, which are in order. Of the gaps around each, the one with more line breaks stays."""
    ends = [0, *(edge for span in spans for edge in span), len(text)]
    kept: list[str] = []
    gap = ""
    for start, end in zip(ends[::2], ends[1::2], strict=True):
        stretch = text[start:end]
        words = stretch.strip()
        gap = max(stretch[: len(stretch) - len(stretch.lstrip())], gap, key=_strength)
        if words:
            kept += [gap if kept or not start else "", words]
            gap = stretch[len(stretch.rstrip()) :]
    return "".join(kept) + (gap if kept and ends[-2] < len(text) else "")


def _strength(gap: str) -> tuple[int, bool]:
    return gap.count("\n"), bool(gap)


def _shortened(text: str, start: int, end: int) -> Iterator[Span]:
    while end - start > _LONGEST:
        limit = start + _LONGEST
        breaks = ([*pattern.finditer(text, start + _LONGEST // 3, limit)] for pattern in _WEAKER_BREAKS)
        cut = next((matches[-1].end() for matches in breaks if matches), limit)
        yield start, cut
        start = cut
    yield start, end


def _trimmed(text: str, start: int, end: int) -> Span | None:
    stretch = text[start:end]
    start += len(stretch) - len(stretch.lstrip())
    return (start, start + len(stretch.strip())) if stretch.strip() else None
