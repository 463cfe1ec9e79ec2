"""Finds a program's template by repetition: the same text comes again and again around a changing slot."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Self

from ctxdbg.support.text.regex import lazy_regex

_PHRASE = lazy_regex(r"\S(?:[^\n.!?:。！？：]|[.!?:](?=\S))*[.!?:。！？：]?")
_EDGE = 1_500
"""Only this much of each end of a long prompt is searched for a template."""
_SHORTEST_PHRASE = 12  # bytes
_FEWEST_USES = 3
_USUAL = 0.8
"""A person may repeat a rule a few times, but not in this share of their messages."""


class Template:
    """The phrases that occur in nearly all of a conversation's user messages."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()
        self._messages = 0
        self._previous = ""

    def copy(self) -> Self:
        twin = type(self)()
        twin._uses, twin._messages, twin._previous = self._uses.copy(), self._messages, self._previous
        return twin

    def add(self, message: str) -> None:
        # Many programs wrap only the newest question, and send it bare once it is history.
        if message not in self._previous:
            self._uses.update(_phrases(message))
            self._messages += 1
            self._previous = message

    def opens(self, text: str) -> bool:
        """True if a text starts with one of the template's phrases."""
        opening = _PHRASE.search(text, 0, _EDGE)
        return opening is not None and self._holds(opening[0])

    def slot(self, message: str) -> str:
        """Return a message without the template's phrases."""
        if self._messages < _FEWEST_USES or not any(map(self._holds, _phrases(message))):
            return message
        return _PHRASE.sub(lambda phrase: "\n" if self._holds(phrase[0]) else phrase[0], message).strip()

    def _holds(self, phrase: str) -> bool:
        return self._uses[phrase] >= max(_FEWEST_USES, _USUAL * self._messages)


def share_templates(prompts: Sequence[str]) -> bool:
    """True if most of these prompts, in their order, were made from one template or from several in turn.

    A window of earlier messages also repeats text, but there a phrase stays for a while and never returns.
    """
    distinct = [_phrases(prompt) for prompt in dict.fromkeys(prompts)]
    places: dict[str, list[int]] = {}
    for at, phrases in enumerate(distinct):
        for phrase in phrases:
            places.setdefault(phrase, []).append(at)
    least = max(2, _USUAL * len(distinct))
    fixed = {phrase for phrase, at in places.items() if len(at) >= least or at[-1] - at[0] >= len(at)}
    return 2 * sum(not fixed.isdisjoint(phrases) for phrases in distinct) > len(distinct)


@lru_cache(maxsize=256)
def _phrases(message: str) -> frozenset[str]:
    """Return the sentences and the labels. Short ones, such as "Thanks.", repeat by chance."""
    ends = message if len(message) <= 2 * _EDGE else f"{message[:_EDGE]}\n{message[-_EDGE:]}"
    return frozenset(
        phrase
        for phrase in _PHRASE.findall(ends)
        if phrase.endswith((":", "：")) or len(phrase.encode(errors="replace")) >= _SHORTEST_PHRASE
    )
