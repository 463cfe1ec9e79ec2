"""The user's own words, to put back into an agent whose compaction we cannot replace."""

from collections.abc import Container, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.facts import ledger
from ctxdbg.analysis.facts.weight import LIKELY, weigh
from ctxdbg.analysis.origins import Origins
from ctxdbg.analysis.parts import Splitter
from ctxdbg.model import Message, Thread
from ctxdbg.model.facts import Status
from ctxdbg.rewrite.policies.summaries import ENGLISH
from ctxdbg.rewrite.policies.words import UserPassage, UserWords

_SHORTEST_BACKGROUND = 16
"""A sentence of fewer bytes, such as "Yes, go on", means nothing out of context."""


class Reminder(NamedTuple):
    text: str
    when: int
    """Its turn, or else the number of its message."""
    order: int
    """Its place among all the sentences."""
    weight: float
    later: str
    """A quotation of the later sentences that seem to change it, to print after it."""

    @property
    def is_instruction(self) -> bool:
        return self.weight >= LIKELY


def dropped_words(analysis: Analysis, thread: Thread) -> list[Reminder]:
    """Return what the last turn lacks, or may lack behind an encrypted summary."""
    facts, last = ledger(analysis, thread), thread.turns[-1]
    homes = {fact: home for fact in facts.said if (home := facts.home(fact, last))}
    by_turn = groupby(homes, lambda fact: fact.stated.number)
    gone = {fact.text for fact, home in homes.items() if home.status in (Status.LOST, Status.UNKNOWN)}
    return _reminders(((number, [fact.text for fact in said]) for number, said in by_turn), gone)


def all_words(messages: Iterable[Message]) -> list[Reminder]:
    """Return all that the user typed. While the summary is not known, any of it may be gone."""
    origins = Origins()
    parts = [placed.part for placed in Splitter({}).place_messages(messages, 0)]
    origins.add(parts)
    return _reminders(enumerate(filter(None, map(origins.typed_sentences, parts)), 1))


def _reminders(
    messages: Iterable[tuple[int, Sequence[str]]], only: Container[str] | None = None
) -> list[Reminder]:
    """Return each sentence once. The most important come first, and of equals the newest."""
    words = UserWords()
    said: dict[str, tuple[int, UserPassage]] = {}
    for when, sentences in messages:
        read = {passage.sentence: passage for passage in words.add_message("\n".join(sentences))}
        for text in sentences:
            said.pop(text, None)  # a repeated sentence takes the place of its last use
            said[text] = when, read.get(text) or UserPassage(text, weigh(text))
    reminders = (
        Reminder(text, when, order, passage.weight, ENGLISH.quote_later(words.later_sentences(passage)))
        for order, (text, (when, passage)) in enumerate(said.items())
        if only is None or text in only
    )
    useful = (r for r in reminders if r.is_instruction or len(r.text.encode()) >= _SHORTEST_BACKGROUND)
    return sorted(useful, key=lambda reminder: (-reminder.weight, -reminder.when))
