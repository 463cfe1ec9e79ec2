"""What was said before a message, and helps to read it."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from ctxdbg.analysis.facts.prose import capitalised, sentences
from ctxdbg.analysis.facts.scanning import plain

_REPLY_READ = 1_500
_REPLIES_KEPT = 8


@dataclass(frozen=True, slots=True)
class Setting:
    today: date | None = None
    replies: tuple[str, ...] = ()
    """The ends of the assistant's latest replies, from which users copy names."""

    def after(self, reply: str) -> "Setting":
        return Setting(self.today, (*self.replies, plain(reply[-_REPLY_READ:]))[-_REPLIES_KEPT:])

    @property
    def question(self) -> str:
        """The last reply, if it asks something."""
        return (
            self.replies[-1] if self.replies and ("?" in self.replies[-1] or "？" in self.replies[-1]) else ""
        )

    def names(self) -> frozenset[str]:
        """Return the names that the assistant has used, in lower case."""
        return frozenset().union(*map(_names_in, self.replies))


@lru_cache(maxsize=1024)
def _names_in(reply: str) -> frozenset[str]:
    said = (reply[start:end] for start, end in sentences(reply))
    return frozenset(one[start:end].lower() for one in said for start, end in capitalised(one))
