"""The earlier parts of a dialogue that help to understand a message."""

from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import islice

from msgspec import Struct

from ctxdbg.analysis.facts.extract.prose import capitalised
from ctxdbg.analysis.facts.values.dates import stated_today
from ctxdbg.analysis.facts.values.scan import plain
from ctxdbg.model import Role, Turn
from ctxdbg.support.text.sentences import sentences

_REPLY_READ = 1_500
_REPLIES_KEPT = 8
_OPENING_BLOCKS = 4


class DialogueContext(Struct, frozen=True):
    today: date | None = None
    replies: tuple[str, ...] = ()
    """The ends of the assistant's latest replies, from which users copy names."""

    def after(self, reply: str) -> "DialogueContext":
        return DialogueContext(self.today, (*self.replies, plain(reply[-_REPLY_READ:]))[-_REPLIES_KEPT:])

    @property
    def question(self) -> str:
        """The last reply, if it asks something."""
        return (
            self.replies[-1] if self.replies and ("?" in self.replies[-1] or "？" in self.replies[-1]) else ""
        )

    def names(self) -> frozenset[str]:
        """Return the names that the assistant has used, in lower case."""
        return frozenset().union(*map(_names_in, self.replies))


def today_at(turn: Turn) -> date | None:
    """Return the date that the system prompt gives, or else that of the call."""
    for block in islice(turn.snapshot.blocks(), len(turn.snapshot.tools) + _OPENING_BLOCKS):
        if block.role is Role.SYSTEM and (stated := stated_today(block.text)):
            return stated[0]
    moment = turn.call.timestamp
    return datetime.fromtimestamp(moment, UTC).date() if moment else None


@lru_cache(maxsize=1024)
def _names_in(reply: str) -> frozenset[str]:
    if "\n" in reply:  # headings and lists capitalise common words
        return frozenset()
    said = (reply[start:end] for start, end in sentences(reply))
    return frozenset(
        sentence[start:end].lower()
        for sentence in said
        for start, end in capitalised(sentence)
        if sentence[end : end + 1] != ":"
    )
