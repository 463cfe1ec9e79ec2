"""The user's own words, as they are carried past a compaction: verbatim, in order, within a budget."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from ctxdbg.analysis.facts import Note
from ctxdbg.analysis.facts.weight import LIKELY, weigh
from ctxdbg.analysis.origins.pastes import typed_sentences
from ctxdbg.rewrite.policies.revisions import Stated, weight_with
from ctxdbg.support.text.display import excerpt, plural
from ctxdbg.support.text.sentences import sentences

_UNKNOWN_WINDOW_BUDGET = 4_000
_SHARE_OF_WINDOW = 0.05
_LONGEST_ATTACHED = 400
"""Up to here, what is pasted belongs to the sentence before it: a path, a link, a command."""
_LONGEST_WHOLE = 1_500
_MOST_RESCUED = 20
_PASTE_END = 120
_MOST_SEARCHED = 20_000
_LONGEST_BULLET = 5
_LINE_TOKENS = 2
_SECOND_HAND = 0.5
"""What the user did not type counts for this share of the sentence that it belongs to."""
_WORD = re.compile(r"\S+")
_CUT_WORD = re.compile(r"[!-~]+\Z")
"""Half of a number or an identifier would be one that nobody gave."""


class Passage(NamedTuple):
    """A sentence, or what was pasted between two. A message's pieces, joined, are its text."""

    text: str
    weight: float
    sentence: str = ""
    """Empty for pasted material."""
    notes: tuple[Note, ...] = ()
    """The values that it states."""
    tokens: int = 0


class Utterance(NamedTuple):
    origin: int
    pieces: tuple[Passage, ...]


class DroppedSentence(NamedTuple):
    text: str
    weight: float
    origin: int


def default_budget(window: int | None) -> int:
    return int(_SHARE_OF_WINDOW * window) if window else _UNKNOWN_WINDOW_BUDGET


def pieces_of(text: str) -> tuple[Passage, ...]:
    pieces: list[Passage] = []
    done, weight = 0, 0.0
    # A lone number or path is no sentence, but as a whole message it was typed.
    typed = typed_sentences(text) or [" ".join(text.split())] * (len(text) <= _PASTE_END)
    for sentence, start, end in _located(typed, text):
        if len(text[done:start].strip()) > _LONGEST_BULLET:
            pieces += _pasted(text[done:start], weight)
            done = start
        weight = weigh(sentence)
        pieces.append(Passage(text[done:end], weight, sentence))
        done = end
    return (*pieces, *_pasted(text[done:], weight)) if text[done:].strip() else tuple(pieces)


def with_notes(pieces: Sequence[Passage], stated: Stated) -> Iterator[Passage]:
    for piece in pieces:
        notes = tuple(note for note, value in stated if piece.sentence and value in piece.text)
        yield piece._replace(notes=notes, weight=weight_with(piece.weight, notes))


def clipped(text: str, length: int) -> str:
    line = excerpt(text, length)
    return _CUT_WORD.sub("", line[:-1]) + "…" if line.endswith("…") else line


def aside(text: str, about: Passage) -> Passage:
    return Passage(text, _SECOND_HAND * about.weight)


def within(utterances: Sequence[Utterance], budget: int) -> tuple[list[Utterance], list[DroppedSentence]]:
    """Return what fits, and the sentences that do not. Repeats go first, then the lightest and oldest."""
    excess = sum(_LINE_TOKENS + sum(piece.tokens for piece in one.pieces) for one in utterances) - budget
    if excess <= 0:
        return list(utterances), []
    pieces = {(n, m): piece for n, one in enumerate(utterances) for m, piece in enumerate(one.pieces)}
    newest = {piece.sentence or piece.text: place for place, piece in pieces.items()}
    last_copies = set(newest.values())
    left = Counter(n for n, _ in pieces)
    gone = set()
    for place in sorted(pieces, key=lambda place: (place in last_copies, pieces[place].weight)):
        if excess <= 0:
            break
        gone.add(place)
        left[place[0]] -= 1
        excess -= pieces[place].tokens + (0 if left[place[0]] else _LINE_TOKENS)
    kept = [
        one._replace(pieces=tuple(piece for m, piece in enumerate(one.pieces) if (n, m) not in gone))
        for n, one in enumerate(utterances)
        if left[n]
    ]
    lost = ((pieces[place], utterances[place[0]].origin) for place in sorted(gone & last_copies))
    return kept, [DroppedSentence(p.sentence, p.weight, origin) for p, origin in lost if p.sentence]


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


def _pasted(text: str, lead_weight: float) -> Iterator[Passage]:
    """A long text keeps its ends, and whatever reads like an instruction: it may be a typed brief."""
    if len(text) <= _LONGEST_ATTACHED:
        yield Passage(text, _SECOND_HAND * lead_weight)
        return
    stretches = (text[start:end] for start, end in sentences(text[:_MOST_SEARCHED]))
    pieces = (Passage(stretch, _weight_of_pasted(stretch)) for stretch in stretches)
    if len(text) <= _LONGEST_WHOLE:
        for weight, run in groupby(pieces, lambda piece: piece.weight):
            yield Passage("".join(piece.text for piece in run), weight)
        return
    head, tail = _CUT_WORD.sub("", text[:_PASTE_END]), _CUT_WORD.sub("", text[::-1][:_PASTE_END])[::-1]
    yield Passage(f"{head} [… shortened from {plural(len(text), 'character')} …]\n", 0.0)
    heavy = dict.fromkeys(piece._replace(text=f"{piece.text.strip()}\n") for piece in pieces if piece.weight)
    yield from list(heavy)[:_MOST_RESCUED]
    yield Passage(f"… {tail}", 0.0)


def _weight_of_pasted(text: str) -> float:
    weight = max(map(weigh, typed_sentences(text)), default=0.0)
    return _SECOND_HAND * weight if weight >= LIKELY else 0.0
