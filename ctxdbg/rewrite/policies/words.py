"""The record of what the user said, from which a policy's summary and `remind` both quote.

Nothing here rewords the user. Where a value seems to have changed, the later sentence is quoted beside
the earlier one, so a wrong guess can never put words into the user's mouth.
"""

from __future__ import annotations

import copy
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple

from ctxdbg.analysis.facts import CurrentFacts, Note
from ctxdbg.analysis.facts.weight import LIKELY, weigh
from ctxdbg.analysis.origins.pastes import typed_sentences
from ctxdbg.support.text.display import excerpt, plural
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sentences import sentences

_LONGEST_ATTACHED = 400
"""Up to this length, what is pasted belongs to the sentence before it: a path, a link, a command."""
_LONGEST_WHOLE = 1_500
_PASTE_END = 120
_MAX_SEARCHED = 100_000
_LONGEST_BULLET = 5
_PASTED_SHARE = 0.5
"""Pasted text gets this share of the weight that it would have if the user had typed it."""
_WORD = lazy_regex(r"\S+")
_CUT_WORD = lazy_regex(r"(?<![!-~])[!-~]+\Z")
"""Never cut inside a number or an identifier: half of it would be a wrong value."""


class UserPassage(NamedTuple):
    """A typed sentence, or what was pasted between two. A message's passages, joined, are its text."""

    text: str
    weight: float
    sentence: str = ""
    """The sentence on one line. It is empty for pasted text."""
    notes: tuple[Note, ...] = ()
    """The values that the sentence states."""
    sets_limit: bool = False


class UserWords:
    """Reads a conversation in order, and remembers which sentence changed which value."""

    def __init__(self) -> None:
        self._facts = CurrentFacts()
        self._first_values: dict[Note, Note] = {}
        """For each value that changed another, the value with which that series of changes began."""
        self._last_changes: dict[Note, tuple[Note, str]] = {}
        """For each first value, the newest value of its series and the sentence that gave it."""
        self.changes = 0

    def copy(self) -> UserWords:
        clone = copy.copy(self)
        clone._facts = self._facts.copy()
        clone._first_values, clone._last_changes = self._first_values.copy(), self._last_changes.copy()
        return clone

    def add_reply(self, text: str) -> None:
        self._facts.add_reply(text)

    def add_message(self, text: str) -> list[UserPassage]:
        stated = self._facts.add_user_message(text)
        passages = []
        for passage in _passages(text):
            notes = tuple(
                note
                for note, statement in stated
                if statement.text in passage.sentence and not statement.tentative
            )
            changes = [note for note in notes if self._record_change(note, passage.sentence)]
            sets_limit = any(note.statement.force for note in notes)
            weight = max(passage.weight, LIKELY) if sets_limit or changes else passage.weight
            passages.append(passage._replace(notes=notes, weight=weight, sets_limit=sets_limit))
        return passages

    def later_sentences(self, passage: UserPassage) -> list[str]:
        """Return the newest sentence that seems to change each value of a passage."""
        changes = (
            (note, self._last_changes.get(self._first_values.get(note, note))) for note in passage.notes
        )
        return list(dict.fromkeys(change[1] for note, change in changes if change and change[0] is not note))

    def _record_change(self, note: Note, sentence: str) -> bool:
        """A number that continues a sequence, such as the next day or page, does not replace a value."""
        if not (note.replaces and note.surely_replaces and (note.statement.force or note.statement.corrects)):
            return False
        if note not in self._first_values:
            first = self._first_values[note] = self._first_values.get(note.replaces, note.replaces)
            self._last_changes[first] = (note, sentence)
            self.changes += 1
        return True


def clipped(text: str, length: int) -> str:
    line = excerpt(text, length)
    return _CUT_WORD.sub("", line[:-1]) + "…" if line.endswith("…") else line


def attached(text: str, sentence_weight: float) -> UserPassage:
    """Return a passage that means something only beside a sentence, and so is dropped before it."""
    return UserPassage(text, _PASTED_SHARE * sentence_weight)


@lru_cache(maxsize=4_096)  # `simulate` reads each message once for each policy that it tries
def _passages(text: str) -> Sequence[UserPassage]:
    passages: list[UserPassage] = []
    done, weight = 0, 0.0
    # A message of one word, such as a number or a path, counts as typed although it is not a sentence.
    is_lone_value = len(text) <= _PASTE_END and len(text.split()) == 1
    typed = typed_sentences(text) or (text.split() if is_lone_value else [])
    for sentence, start, end in _located(typed, text):
        if len(text[done:start].strip()) > _LONGEST_BULLET:
            passages += _pasted(text[done:start], weight)
            done = start
        weight = weigh(sentence)
        passages.append(UserPassage(text[done:end], weight, sentence))
        done = end
    return [*passages, *_pasted(text[done:], weight)] if text[done:].strip() else passages


def _located(typed: Sequence[str], text: str) -> Iterator[tuple[str, int, int]]:
    """Find sentences, whose spacing has been evened out, in their text. Each ends with the space after it."""
    words = list(_WORD.finditer(text))
    flat = " ".join(word[0] for word in words)
    starts = [0, *accumulate(len(word[0]) + 1 for word in words)]

    def in_text(offset: int) -> int:
        n = bisect_right(starts, offset) - 1
        return words[n].start() + offset - starts[n] if n < len(words) and offset < len(flat) else len(text)

    done = 0
    for sentence in typed:
        if (start := flat.find(sentence, done)) >= 0:
            done = start + len(sentence)
            yield sentence, in_text(start), in_text(done + flat.startswith(" ", done))


def _pasted(text: str, lead_weight: float) -> Iterator[UserPassage]:
    """Only code and output are shortened. Prose that looks pasted may be a long brief that was typed."""
    if len(text) <= _LONGEST_ATTACHED:
        yield attached(text, lead_weight)
        return
    lines = text[:_MAX_SEARCHED].splitlines(keepends=True)
    for is_prose, run in groupby(lines, lambda line: bool(typed_sentences(line[:_LONGEST_WHOLE]))):
        stretch = "".join(run)
        if is_prose:
            yield from _prose(stretch)
        else:
            yield UserPassage(stretch if len(stretch) <= _LONGEST_WHOLE else _shortened(stretch), 0.0)
    if rest := text[_MAX_SEARCHED:]:
        yield UserPassage(rest, 0.0)


def _prose(text: str) -> Iterator[UserPassage]:
    """Give each likely instruction a passage of its own, so that it outlasts the text around it."""
    stretches = (text[start:end] for start, end in sentences(text))
    for weight, run in groupby(stretches, _weight_if_likely):
        yield attached("".join(run), weight)


def _weight_if_likely(sentence: str) -> float:
    weight = weigh(sentence.strip()) if sentence.strip() else 0.0
    return weight if weight >= LIKELY else 0.0


def _shortened(output: str) -> str:
    head, tail = _CUT_WORD.sub("", output[:_PASTE_END]), _CUT_WORD.sub("", output[::-1][:_PASTE_END])[::-1]
    return f"{head} [… shortened from {plural(len(output), 'character')} …] {tail}"
