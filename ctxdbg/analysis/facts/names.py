"""Names of people, places and things in English text."""

import re
from collections.abc import Iterator

from ctxdbg.analysis.facts.prose import Span
from ctxdbg.analysis.facts.words import is_stop_word

_CAPITALISED = r"[A-ZÀ-Þ][\w'-]{0,40}"
_RUN = re.compile(rf"(?<![\w'-]){_CAPITALISED}(?:(?: (?:of|the|de|la|del|&|of the))? {_CAPITALISED}){{0,7}}")
_WORD = re.compile(r"[\w'&-]+")
_PLEASANTRIES = frozenset(
    ["good", "great", "perfect", "awesome", "cool", "nice", "excellent", "wonderful", "right", "correct", "bye", "goodbye"]
)
_PLACE = re.compile(r"\b(?:in|near|from|around|called|named) ((?:[a-z][\w'-]+ ?){1,3})")
_ASKS_FOR_NAME = re.compile(r"\b(?:which|what|where|who)\b[^.?!]*\?", re.IGNORECASE)
_SHORT_ANSWER = 4


def capitalised(sentence: str) -> Iterator[Span]:
    """Yield the runs of capitalised words, without an opening word that only grammar capitalises."""
    if sentence.isupper() and len(sentence.split()) > 2:
        return
    opening = _WORD.search(sentence)
    for run in _RUN.finditer(sentence):
        words = list(_WORD.finditer(sentence, *run.span()))
        if opening and run.start() == opening.start() and len(words) == 1:
            continue
        if span := _trimmed(words):
            yield span


def english_names(sentence: str, known: set[str], question: str) -> Iterator[Span]:
    """Yield the names of a sentence. `known` holds those that the assistant has used, in lower case."""
    yield from capitalised(sentence)
    words = list(_WORD.finditer(sentence))
    for length in (4, 3, 2, 1):
        for first, last in zip(words, words[length - 1 :], strict=False):
            if sentence[first.start() : last.end()].lower() in known:
                yield first.start(), last.end()
    if len(words) <= _SHORT_ANSWER and _ASKS_FOR_NAME.search(question) and (span := _trimmed(words)):
        yield span


def _trimmed(words: list[re.Match[str]]) -> Span | None:
    meant = [word for word in words if not is_stop_word(word[0]) and word[0].lower() not in _PLEASANTRIES]
    return (meant[0].start(), meant[-1].end()) if meant and meant[-1].end() - meant[0].start() > 1 else None
