"""Counts a request the way that its provider does."""

from collections.abc import Iterable
from functools import cache

import toktok

from ctxdbg.model import Api, Block, Message, Request


class Meter:
    """A request costs `request` + `block` for each block + `message` for each message of its history."""

    exact = True
    """The counts are the provider's own, or nearly. Otherwise they are shown as estimates."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def prepare(self, blocks: Iterable[Block]) -> None:
        """Count many blocks at once, on all cores, ahead of being asked for them."""
        texts = list({block.text for block in blocks} - self._counts.keys())
        self._counts.update(zip(texts, toktok.batch_count(texts, "o200k_base"), strict=True))

    def text(self, text: str) -> int:
        if text not in self._counts:
            self._counts[text] = toktok.batch_count([text], "o200k_base", 1)[0]
        return self._counts[text]

    def block(self, block: Block) -> int:
        """The block with the framing that it has wherever it stands."""
        return self.text(block.text)

    def message(self, message: Message, previous: Message | None) -> int:
        """The framing of a message beyond its blocks. It may be negative, but never outweighs them."""
        return 4

    def request(self, request: Request) -> int:
        """What a request costs once: its frame, the tool preamble, a response schema."""
        return 3

    def keeps_old_reasoning(self, block: Block) -> bool:
        """Whether the model still sees this reasoning once the user has spoken again."""
        return True


@cache
def meter_for(model: str, api: Api, url: str = "", encoding: str | None = None) -> Meter:
    """Return the meter of a model. Models that count alike get the same object."""
    return Meter()
