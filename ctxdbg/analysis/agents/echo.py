"""Estimates how much of its background an agent used, by what it repeats of it."""

from collections import Counter
from typing import NamedTuple

from ctxdbg.analysis.agents.background import Background, sentences
from ctxdbg.analysis.agents.intake import output
from ctxdbg.analysis.core import Analysis
from ctxdbg.jsonish import unescape
from ctxdbg.model import Thread
from ctxdbg.text import terms

_ECHOED_FROM = 1 / 3
_COMMON_FROM = 0.2
_STEM = 6


class Echo(NamedTuple):
    share: float
    unused: str
    """The longest sentence of which the agent repeats too little."""


def echo(analysis: Analysis, agent: Thread, background: list[Background]) -> Echo:
    """A sentence is echoed if a third of the words that set it apart recur in the agent's output."""
    said: set[str] = set().union(*(_stems(part.text) for _, part in output(analysis, agent)))
    stems = {sentence: _stems(sentence) for one in background for sentence in sentences(one.text)}
    spread = Counter(stem for own in stems.values() for stem in own)
    common = {stem for stem, count in spread.items() if count > max(2, _COMMON_FROM * len(stems))}
    telling = {sentence: own - common or own for sentence, own in stems.items() if own}
    unused = [sentence for sentence, own in telling.items() if len(own & said) < _ECHOED_FROM * len(own)]
    share = 1 - sum(map(len, unused)) / sum(map(len, telling)) if telling else 1
    return Echo(share, max(unused, key=len, default=""))


def _stems(text: str) -> set[str]:
    """Short English words are in every text, and endings change when a sentence is retold."""
    words = terms(unescape(text).replace("\\n", " "))
    plain = {word for word in words if word.isascii() and word.isalpha()}
    return (words - plain) | {word.removesuffix("s")[:_STEM] for word in plain if len(word) > 3}
