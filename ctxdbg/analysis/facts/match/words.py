"""Measures how many of a sentence's words the closest line of another text has."""

from collections import defaultdict
from functools import lru_cache
from math import log
from typing import NamedTuple

from ctxdbg.analysis.facts.lexicon import FUNCTION_WORDS, LIGHT_WORDS, NEGATION, stem
from ctxdbg.analysis.facts.values.scan import plain
from ctxdbg.support.text.lines import by_line
from ctxdbg.support.text.regex import lazy_regex

# Chinese is compared by characters, which survive rewording better than its words do.
_WORD = lazy_regex(
    r"[A-Za-z][^\W_\u3040-\u9fff]*(?:'[A-Za-z]+)?|\d+(?:,\d{3})*|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+"
)
_LINE = lazy_regex(r"""(?:[^\n.!?。！？'"]|[.!?](?!\s)|['"](?!, ['"])){1,600}""")
_cut = by_line(_LINE.findall)
_LETTERS_AND_DIGITS = lazy_regex(r"[a-z0-9]{5,}")
_DIGITS_IN_AN_ID = 3
ECHOED = 0.75
"""The share of words that is needed outside a summary, where a few shared words may be chance."""
_ROOT = 6
_LIGHT, _SHORT, _ACRONYM = 0.5, 0.6, 2.5
_COMMONNESS = 0.05
"""A word that is on many lines of the text loses weight at this rate."""
_WITHOUT_NEGATION = 0.5
"""The factor for a match between a prohibition and a line that has no negation."""
_ENOUGH = 0.75
_LENGTH_RELIEF = 0.35
"""A long sentence needs a smaller share, as its words are less likely to meet by chance."""


class Words(NamedTuple):
    weights: dict[str, float]
    negated: bool
    ids: frozenset[str]
    """The words that number one thing, such as an order or a ticket."""


class Match(NamedTuple):
    share: float = 0
    """The share of the sentence's words that the line has. Rare words count most."""
    needed: float = _ENOUGH
    line: str = ""

    @property
    def strength(self) -> float:
        """At 1 or more, the line counts as a restatement of the sentence."""
        return self.share / self.needed


@lru_cache(maxsize=1 << 14)  # by line, so that a prompt which changes in one place is read once
def words_of(line: str) -> Words:
    text, weights = plain(line), {}
    for token in _WORD.findall(text.lower() if text.isupper() else text):
        word = token.partition("'")[0].replace(",", "")
        if word.lower() not in FUNCTION_WORDS and not token.lower().endswith("n't"):
            weights[word if word.isdigit() else stem(word.lower())[:_ROOT]] = _rarity(word)
    ids = frozenset(filter(_is_id, _LETTERS_AND_DIGITS.findall(text.lower())))
    return Words(weights, NEGATION.search(text.lower()) is not None, ids)


def _is_id(word: str) -> bool:
    return sum(map(str.isdigit, word)) >= _DIGITS_IN_AN_ID


def _rarity(word: str) -> float:
    """Estimate how informative a word is. Short words are common, and an acronym survives any rewording."""
    if word.lower() in LIGHT_WORDS or word.isdigit():
        return _LIGHT
    if not (word.isascii() and word.isalpha()) or len(word) > 4:
        return 1
    return _ACRONYM if word.isupper() and len(word) > 2 else _SHORT


def content_words(line: str) -> set[str]:
    """Return the numbers of a line, and the words that do more than ask or wish."""
    return {word for word, weight in words_of(line).weights.items() if weight > _LIGHT or word.isdigit()}


def lines_in(text: str) -> list[str]:
    """Return the distinct lines and sentences of a text."""
    return list(dict.fromkeys(line.strip() for _, line in _cut(text)))


class Lines:
    """The lines and sentences of a text, indexed by their words."""

    def __init__(self, text: str) -> None:
        self._by_word: defaultdict[str, list[str]] = defaultdict(list)
        self.all = lines_in(text)
        for line in self.all:
            for word in words_of(line).weights:
                self._by_word[word].append(line)

    def closest(self, sentence: str) -> Match:
        wanted = words_of(sentence)
        shared: defaultdict[str, float] = defaultdict(float)
        whole = 0.0
        for word, weight in wanted.weights.items():
            lines = self._by_word.get(word, ())
            worth = weight / (1 + _COMMONNESS * log(len(lines) or 1))
            whole += worth
            for line in lines:
                shared[line] += worth
        for line in shared if wanted.negated else ():
            shared[line] *= 1 if words_of(line).negated or _is_free_of(sentence, line) else _WITHOUT_NEGATION
        for line in list(shared) if wanted.ids else ():
            if _has_only_other_ids(line, wanted.ids):
                del shared[line]
        if not shared:
            return Match()
        line = max(shared, key=shared.__getitem__)
        return Match(shared[line] / whole, _ENOUGH / max(whole, 1) ** _LENGTH_RELIEF, line)


def _has_only_other_ids(line: str, wanted: frozenset[str]) -> bool:
    """The same words about another order restate nothing. A line may shorten an id, as git does."""
    ids = words_of(line).ids
    return bool(ids) and not any(one in other or other in one for one in ids for other in wanted)


def _is_free_of(sentence: str, line: str) -> bool:
    """Without its hyphen, "gluten free" still rules something out."""
    return "-free" in sentence and " free" in line
