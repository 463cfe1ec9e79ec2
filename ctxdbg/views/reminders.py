"""`remind`: the user's words that fit a budget."""

from collections.abc import Sequence

from msgspec import Struct

from ctxdbg.rewrite.policies.reminders import Reminder

_BYTES_IN_A_TOKEN = 3
"""A cautious estimate for English and Chinese. Loading a tokenizer would take most of a hook's time."""
_FRAME_BYTES = 330
_LINE_BYTES = 10


class RemindersView(Struct, frozen=True):
    sentences: list[Reminder]
    """The most important come first."""
    left_out: int

    @property
    def instructions(self) -> list[Reminder]:
        return [sentence for sentence in self.sentences if sentence.is_instruction]

    @property
    def background(self) -> list[Reminder]:
        """These are in the order in which they were said, since each one builds on those before it."""
        others = (sentence for sentence in self.sentences if not sentence.is_instruction)
        return sorted(others, key=lambda sentence: (sentence.when, sentence.order))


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
