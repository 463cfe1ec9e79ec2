"""`remind`: the user's words that fit a budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis.facts.weight import LIKELY
from ctxdbg.rewrite.policies.reminders import Reminder

_BYTES_IN_A_TOKEN = 3
"""On the safe side for English and Chinese. Loading a vocabulary would take most of a hook's time."""
_FRAME_BYTES = 330
_LINE_BYTES = 10


class SentenceView(NamedTuple):
    text: str
    when: int
    weight: float
    changes: str
    instruction: bool


@dataclass(frozen=True)
class RemindersView:
    sentences: list[SentenceView]
    left_out: int


def reminders_view(
    reminders: Sequence[Reminder], tokens: int, most_bytes: int | None = None
) -> RemindersView:
    room = min(_BYTES_IN_A_TOKEN * tokens, most_bytes or _BYTES_IN_A_TOKEN * tokens) - _FRAME_BYTES
    sentences = []
    for one in reminders:
        if (size := _LINE_BYTES + len((one.text + one.changes).encode())) <= room:
            room -= size
            sentences.append(SentenceView(*one, instruction=one.weight >= LIKELY))
    return RemindersView(sentences, len(reminders) - len(sentences))
