"""What an application remembers of a user between sessions, and the user's changes of mind."""

import re
from collections.abc import Iterator

from ctxdbg.analysis.facts.extract.cues import CHANGE
from ctxdbg.analysis.facts.extract.key_facts import split_entries
from ctxdbg.analysis.facts.extract.prose import clauses
from ctxdbg.analysis.facts.lexicon import NEGATION
from ctxdbg.analysis.facts.match.words import content_words, words_of
from ctxdbg.model import Part, Partition
from ctxdbg.support.text.regex import lazy_regex

_MEMORIES = lazy_regex(
    r"^[^\n.]{0,40}(?:memories|memory|记忆)[^\n.]{0,30}\n+((?:[^\n<]+(?:\n|$)){1,200})",
    re.IGNORECASE | re.MULTILINE,
)
_REPLACES = lazy_regex(r"\b(?:now|instead)\b|[改换]")
_OF_THE_PAST = lazy_regex(r"\b(?:was|were|previously|formerly|used to)\b|以前|曾|原[来先]")


def memories_in(part: Part) -> list[str]:
    """Return the entries of a block of key facts, or of a list that is headed as memories."""
    if part.partition is Partition.KEY_FACTS:
        return [entry.text for entry in split_entries(part.text)]
    if part.partition not in (Partition.SYSTEM, Partition.SUMMARY, Partition.RETRIEVAL):
        return []
    lists = _MEMORIES.findall(part.text) if _speaks_of_memory(part.text) else []
    return [line.strip("-*• \t\r") for lines in lists for line in lines.splitlines() if line.strip()]


def is_change(sentence: str) -> bool:
    return bool(CHANGE.search(sentence)) and not sentence.endswith(("?", "？"))


def outdates(change: str, memory: str) -> bool:
    """True if a sentence gives a new value for something that a memory states as current.

    A person can like two things at once. So the sentence must name the old value, swap one number for
    another, or say that it is a replacement.
    """
    remembered, lowered = content_words(memory), memory.lower()
    if words_of(memory).negated or _OF_THE_PAST.search(lowered) or CHANGE.search(memory):
        return False
    for clause in _affirmed(change):
        said = content_words(CHANGE.sub(" ", clause))
        subject, old, new = remembered & said, remembered - said, said - remembered
        if old and new and len(subject) >= len(old):
            swaps_numbers = all(word.isdigit() for word in old | new)
            if (
                swaps_numbers
                or old <= content_words(change)
                or (len(subject) > 1 and _REPLACES.search(clause))
            ):
                return True
    return False


def confirms(change: str, memory: str) -> bool:
    """True if a sentence goes back to what a memory says."""
    return any(content_words(memory) <= content_words(clause) for clause in _affirmed(change))


def _affirmed(sentence: str) -> Iterator[str]:
    """Yield each clause up to where it rules something out: "6000" of "6000 instead of 5000"."""
    for start, end in clauses(sentence, (0, len(sentence))):
        yield NEGATION.split(sentence[start:end].lower())[0]


def _speaks_of_memory(text: str) -> bool:
    return "emor" in text or "EMOR" in text or "记忆" in text
