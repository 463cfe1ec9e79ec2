"""Fits the user's messages into the tokens that a summary has for them."""

from collections.abc import Sequence
from typing import NamedTuple

from ctxdbg.rewrite.policies.words import UserPassage
from ctxdbg.tokens.meter import Meter

_UNKNOWN_WINDOW_BUDGET = 4_000
_SHARE_OF_WINDOW = 0.05
_LINE_TOKENS = 2


class Utterance(NamedTuple):
    """One message of the user's."""

    position: int
    speaker: str
    """The message's `name`, in a conversation with several users."""
    passages: tuple[UserPassage | None, ...]
    """None stands for a passage that was dropped."""
    tokens: int
    whole_text: str
    """It is empty once a passage has been dropped."""


class DroppedText(NamedTuple):
    text: str
    weight: float
    position: int
    """The position of its message in the conversation."""
    typed: bool


def default_budget(window: int | None) -> int:
    return int(_SHARE_OF_WINDOW * window) if window else _UNKNOWN_WINDOW_BUDGET


def utterance_of(
    position: int, speaker: str, passages: Sequence[UserPassage | None], meter: Meter
) -> Utterance:
    tokens = sum(meter.text(passage.text) for passage in passages if passage)
    text = "".join(passage.text for passage in passages if passage).strip() if all(passages) else ""
    return Utterance(position, speaker, tuple(passages), _LINE_TOKENS + tokens, text)


def fit_to_budget(
    utterances: Sequence[Utterance], budget: int, meter: Meter
) -> tuple[tuple[Utterance, ...], list[DroppedText]]:
    """Return what fits, and what does not. Repeats go first, then the least important and the oldest."""
    excess = sum(utterance.tokens for utterance in utterances) - budget
    if excess <= 0:
        return tuple(utterances), []
    places = [
        (number, index, passage)
        for number, utterance in enumerate(utterances)
        for index, passage in enumerate(utterance.passages)
        if passage
    ]
    last_copies = set({place[2].sentence or place[2].text: n for n, place in enumerate(places)}.values())
    cut: dict[int, list[UserPassage | None]] = {}
    gone = []
    for n in sorted(range(len(places)), key=lambda n: (n in last_copies, places[n][2].weight)):
        if excess <= 0:
            break
        number, index, passage = places[n]
        if number not in cut:
            cut[number] = list(utterances[number].passages)
        cut[number][index] = None
        excess -= meter.text(passage.text) + (0 if any(cut[number]) else _LINE_TOKENS)
        gone.append(n)
    kept = tuple(
        utterance_of(utterance.position, utterance.speaker, cut[number], meter)
        if number in cut
        else utterance
        for number, utterance in enumerate(utterances)
        if number not in cut or any(cut[number])
    )
    lost = (places[n] for n in sorted(last_copies.intersection(gone)))
    return kept, [
        DroppedText(text, passage.weight, utterances[number].position, typed=bool(passage.sentence))
        for number, _, passage in lost
        if (text := passage.sentence or passage.text.strip())
    ]
