"""Chinese text as tagged words. The segmenter is loaded by the first text that is mostly Chinese."""

import re
from functools import lru_cache
from typing import NamedTuple

from ctxdbg.analysis.facts.words import CHINESE_STOP_WORDS, concept, english_concepts
from ctxdbg.text import has_chinese, terms

_LATIN_WORD = re.compile("[A-Za-z]+")
_CHARACTER = re.compile("[\u3400-\u9fff]")
# Nouns, verbs, adjectives, idioms, abbreviations and places, in the segmenter's tag set.
_CONTENT_TAGS = tuple("nvabijlsz")


class Word(NamedTuple):
    text: str
    tag: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def meaningful(self) -> bool:
        return self.tag.startswith(_CONTENT_TAGS) and self.text not in CHINESE_STOP_WORDS


def mostly_chinese(text: str) -> bool:
    return has_chinese(text) and len(_CHARACTER.findall(text)) > len(_LATIN_WORD.findall(text))


@lru_cache(maxsize=1024)
def segment(text: str) -> tuple[Word, ...]:
    import rjieba

    words, start = [], 0
    for word, tag in rjieba.tag(text):
        words.append(Word(word, tag, start))
        start += len(word)
    return tuple(words)


def concepts(text: str, chinese: bool) -> list[str]:
    """Return what a short text is about. `chinese` says that its message is worth segmenting."""
    found = english_concepts(text)
    if not has_chinese(text):
        return found
    if not chinese:
        return found + sorted(concept(term) for term in terms(text) if has_chinese(term))
    return found + [concept(_bare(word.text)) for word in segment(text) if word.meaningful]


def _bare(word: str) -> str:
    """The segmenter glues modal verbs to short words: 要长, 别用."""
    word = word.removesuffix("的") or word
    return word[1:] if len(word) == 2 and word[0] in "要别不太很" else word
