"""Cuts a sentence into clauses, and finds its capitalised words."""

import re
from collections.abc import Iterator

from ctxdbg.analysis.facts.lexicon import is_stop_word
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sentences import Span

_CLAUSE_END = lazy_regex(
    r",(?! not |\d{3})|[;，；]|\s[-–—]\s|\b(?:(?<!thing )(?<!where )(?<!anyone )but|because|since)\b"
    r"|\bso(?= (?:the|it|no|nothing|please|don't|everything)\b)"
    r"|\band(?= (?:i|we|it|please|never|always|do|don't|no)\b)",
    re.IGNORECASE,
)

_CAPITALISED = r"(?:[A-Z]\. ?){0,2}[A-ZÀ-Þ][\w'-]{0,40}"
_RUN = lazy_regex(rf"(?<![\w'-]){_CAPITALISED}(?:(?: (?:of|the|de|la|del|&|of the))? {_CAPITALISED}){{0,7}}")
WORD = lazy_regex(r"[\w'&-]+")


def clauses(text: str, sentence: Span) -> Iterator[Span]:
    start, stop = sentence
    for end in _CLAUSE_END.finditer(text, start, stop):
        yield start, end.start()
        start = end.end()
    yield start, stop


def tidy(clause: str) -> str:
    return " ".join(clause.split()).lstrip("-*•、 ").rstrip(".!?。！？:、 ")


def capitalised(sentence: str) -> Iterator[Span]:
    """Yield the runs of capitalised words, leaving out a word that is capitalised only as the first."""
    if sentence.isupper() and len(sentence.split()) > 2:
        return
    opening = WORD.search(sentence)
    for run in _RUN.finditer(sentence):
        words = list(WORD.finditer(sentence, *run.span()))
        if opening and run.start() == opening.start() and (len(words) == 1 or _is_verb(words)):
            words = words[1:]
        if span := trimmed(words):
            yield span


def _is_verb(words: list[re.Match[str]]) -> bool:
    return words[0][0].endswith("ing") or words[1][0] == "the"


def trimmed(words: list[re.Match[str]]) -> Span | None:
    """Return the stretch from the first word that carries meaning to the last."""
    meant = [word for word in words if not is_stop_word(word[0])]
    return (meant[0].start(), meant[-1].end()) if meant and meant[-1].end() - meant[0].start() > 1 else None
