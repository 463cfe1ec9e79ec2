"""What a policy and a writer agree on."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeVar

from ctxdbg.ingest.dialects.writers.care import Care
from ctxdbg.model import Block, Message, Request

T_co = TypeVar("T_co", covariant=True)

Edits = Sequence[Block | None]
"""For each block of a given message, what is sent in its place; None if it goes."""


class Outgoing(NamedTuple):
    message: Message
    origin: int | None
    """Its position among the given messages. None for a text that the policy wrote."""
    sources: tuple[int, ...]
    """For each of its blocks, the position of the given block that it was made from."""

    def edits(self, given: Message) -> Edits:
        sent = dict(zip(self.sources, self.message.blocks, strict=True))
        return [sent.get(position) for position in range(len(given.blocks))]


class Rewrite(NamedTuple):
    tools: tuple[Block, ...]
    messages: list[Outgoing]
    changing: int | None
    """The position of the first message that will be different in the next request, if one is known."""


class Writer(Protocol[T_co]):
    """One request, in the form in which an application or a framework holds it."""

    @property
    def request(self) -> Request:
        """Its model, tools and settings."""

    @property
    def messages(self) -> Sequence[Message]:
        """Its instructions and its history."""

    @property
    def care(self) -> Sequence[Care]:
        """The limits on what may be done with each of the messages."""

    @property
    def may_be_stored(self) -> bool:
        """True if a server may keep the messages, so that one that is added now would stay for good."""

    def write(self, rewrite: Rewrite) -> T_co:
        """Whatever the policy did not touch comes back as it was given."""
