"""`remind`: the user's words that fit a budget."""

from collections.abc import Sequence
from dataclasses import dataclass

from ctxdbg.rewrite.policies.reminders import Reminder

_BYTES_IN_A_TOKEN = 3
"""On the safe side for English and Chinese. Loading a vocabulary would take most of a hook's time."""
_FRAME_BYTES = 330
_LINE_BYTES = 10


@dataclass(frozen=True)
class RemindersView:
    sentences: list[Reminder]
    left_out: int


def reminders_view(
    reminders: Sequence[Reminder], tokens: int, most_bytes: int | None = None
) -> RemindersView:
    room = min(_BYTES_IN_A_TOKEN * tokens, most_bytes or _BYTES_IN_A_TOKEN * tokens) - _FRAME_BYTES
    sentences = []
    for reminder in reminders:
        if (size := _LINE_BYTES + len((reminder.text + reminder.later).encode())) <= room:
            room -= size
            sentences.append(reminder)
    return RemindersView(sentences, len(reminders) - len(sentences))
