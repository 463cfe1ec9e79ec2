"""The features of a sentence. After any change here, train the model again."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ctxdbg.analysis.facts.weight.words import CLAUSE_BREAKS, CUES, FILLERS, GRAMMAR, MEANING
from ctxdbg.support.text.regex import lazy_regex

_MOST_READ = 600
_HAN = "\u3400-\u9fff"
_CODE = lazy_regex(r"`[^`]*`|https?://\S+|\b[a-z0-9]*(?:[_/]|\.(?=[a-z])|[a-z](?=[A-Z]))[\w./-]+", re.ASCII)
_NUMBER = lazy_regex(r"\d+(?:[.,]\d+)*")
_TOKEN = lazy_regex(rf"[{_HAN}]|[^\W{_HAN}]+|[?,:;(]|\.\.\.| - ")
_MARKS = str.maketrans("？，：；（、", "?,:;(,", "'’")
_CUE_VALUE = 0.4


def features(sentence: str) -> dict[str, float]:
    plain = _CODE.sub(" _ ", sentence[:_MOST_READ]).translate(_MARKS).lower()
    words = _TOKEN.findall(_NUMBER.sub(" 0 ", plain))
    meant = [word for word in words if word not in FILLERS]
    values = dict.fromkeys([*_cues(meant), *_shape(sentence, meant)], _CUE_VALUE)
    # A long sentence has more of these, so each counts for less.
    for group in map(set, (_wording(words), _spelling(words), _grammar(meant), _openings(meant))):
        values.update(dict.fromkeys(group, (len(group) + 4) ** -0.5))
    return values


def _wording(words: list[str]) -> Iterator[str]:
    yield from words
    yield from map(" ".join, pairwise(words))


def _spelling(words: list[str]) -> Iterator[str]:
    """Yield pieces of words, which still match after a typo or another ending."""
    for word in words:
        padded = f"<{word}>"
        for start in range(len(padded) - 3):
            yield f"s|{padded[start : start + 4]}"


def _grammar(words: list[str]) -> Iterator[str]:
    classes = ["^", *(GRAMMAR.get(word, word) for word in words), "$"]
    for width in (1, 2, 3):
        for start in range(len(classes) - width + 1):
            yield "g|" + " ".join(classes[start : start + width])


def _openings(words: list[str]) -> Iterator[str]:
    """Yield the first words of each clause. They differ between an order and a report."""
    clause: list[str] = []
    for word in words:
        if word in CLAUSE_BREAKS:
            clause = []
        elif len(clause) < 3:
            clause.append(word)
            yield "o|" + " ".join(clause)


def _cues(words: list[str]) -> Iterator[str]:
    """Yield the class of each cue word, alone and with the classes of the words before it."""
    classes = ["^", *(MEANING.get(word) or GRAMMAR.get(word, "_") for word in words)]
    asks = "?" if "?" in words else ""
    for at, name in enumerate(classes):
        if name in CUES:
            yield f"c|{name}{asks}"
            for reach in (1, 2):
                yield "c|" + " ".join(classes[max(0, at - reach) : at + 1])


def _shape(sentence: str, words: list[str]) -> Iterator[str]:
    """Yield features of length and style. A tidy, impersonal sentence about code is often pasted."""
    tidy = sentence[:1].isupper() and sentence.endswith(".")
    personal = any(GRAMMAR.get(word) in ("I", "WE") or word == "you" for word in words)
    yield f"f|length {len(words).bit_length()}"
    yield f"f|ends {sentence[-1:] in '?？':d}{sentence[-1:] in ':：':d}"
    yield f"f|code {'_' in words:d}{tidy:d}"
    yield f"f|voice {tidy:d}{personal:d} {GRAMMAR.get(words[0], '_') if words else ''}"
