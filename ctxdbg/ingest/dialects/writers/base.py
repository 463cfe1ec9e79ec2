"""The types that a policy and a writer use to talk to each other."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeVar

from ctxdbg.ingest.dialects.writers.protection import Protection
from ctxdbg.model import Block, Message, Request

T_co = TypeVar("T_co", covariant=True)

Edits = Sequence[Block | None]
"""For each block of an original message, the block to send instead, or None to remove it."""


class Outgoing(NamedTuple):
    message: Message
    origin: int | None
    """Its position among the original messages, or None for a message that the policy added."""
    sources: tuple[int, ...]
    """For each of its blocks, the position of the original block that it was made from."""

    def edits(self, given: Message) -> Edits:
        sent = dict(zip(self.sources, self.message.blocks, strict=True))
        return [sent.get(position) for position in range(len(given.blocks))]


class Rewrite(NamedTuple):
    tools: tuple[Block, ...]
    messages: list[Outgoing]
    changing: int | None
    """The position of the first message that will be different in the next request, if that is known."""


class Writer(Protocol[T_co]):
    """Gives a policy access to one request, in the form that an application or a framework uses."""

    @property
    def request(self) -> Request:
        """The request's model, tools and settings."""

    @property
    def messages(self) -> Sequence[Message]:
        """The request's instructions and history."""

    @property
    def protections(self) -> Sequence[Protection]:
        """The limits on what a policy may do with each message."""

    @property
    def may_be_stored(self) -> bool:
        """True if the server may store the messages. A message that is added then stays permanently."""

    def write(self, rewrite: Rewrite) -> T_co:
        """Return the rewritten request. Anything that the policy did not change stays exactly as it was."""
