"""The user's own words, to put back into an agent whose compaction we cannot replace."""

from collections.abc import Container, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.facts import Note, ledger
from ctxdbg.analysis.facts.weight import LIKELY, weigh
from ctxdbg.analysis.origins import Origins
from ctxdbg.analysis.parts import Splitter
from ctxdbg.model import Message, Thread
from ctxdbg.model.facts import Status
from ctxdbg.rewrite.policies.revisions import Revisions, weight_with

_SHORTEST_LIGHT = 16
"""Bytes. "Yes, go on" says nothing away from its place."""


class Reminder(NamedTuple):
    text: str
    when: int
    """Its turn, or else the number of its message."""
    weight: float
    changes: str
    """What to add to it about values that the user has changed since."""


def dropped_words(analysis: Analysis, thread: Thread) -> list[Reminder]:
    """What the last turn lacks, or may lack behind an encrypted summary."""
    facts, last = ledger(analysis, thread), thread.turns[-1]
    homes = {fact: home for fact in facts.said if (home := facts.home(fact, last))}
    by_turn = groupby(homes, lambda fact: fact.stated.number)
    gone = {fact.text for fact, home in homes.items() if home.status in (Status.LOST, Status.UNKNOWN)}
    return _reminders(((number, [fact.text for fact in said]) for number, said in by_turn), gone)


def all_words(messages: Iterable[Message]) -> list[Reminder]:
    """For when the summary is not known, so that any of them may be gone."""
    splitter = Splitter({})
    origins = Origins()
    parts = [placed.part for placed in splitter.place_messages(messages, 0)]
    origins.add(parts)
    return _reminders(enumerate(filter(None, map(origins.typed_sentences, parts)), 1))


def _reminders(
    messages: Iterable[tuple[int, Sequence[str]]], only: Container[str] | None = None
) -> list[Reminder]:
    """Return each sentence once, the heaviest first, and of equals the newest."""
    revisions = Revisions()
    said: dict[str, tuple[int, list[Note]]] = {}
    for when, sentences in messages:
        stated = revisions.hear("\n".join(sentences))
        said |= {text: (when, [note for note, value in stated if value in text]) for text in sentences}
    found = (
        Reminder(text, when, weight_with(weigh(text), notes), revisions.marks(notes))
        for text, (when, notes) in said.items()
        if only is None or text in only
    )
    telling = (one for one in found if one.weight >= LIKELY or len(one.text.encode()) >= _SHORTEST_LIGHT)
    return sorted(telling, key=lambda one: (-one.weight, -one.when))
