"""Snapshots. Text that is resent is stored once, so memory grows only with new text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from ctxdbg.model.blocks import Block, Message, Role

T = TypeVar("T")


class History:
    """An immutable linked list of messages. It shares its prefix with the histories that it extends.

    Within one `Store`, histories with the same messages are the same object. So a history can be a dictionary
    key, and is compared by identity.
    """

    __slots__ = ("before", "last", "length")

    def __init__(self, before: History | None, last: Message) -> None:
        self.before: History = self if before is None else before
        self.last = last
        self.length: int = 0 if before is None else before.length + 1

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Message]:
        return iter(self.since(0))

    def __reversed__(self) -> Iterator[Message]:
        return (prefix.last for prefix in self.prefixes())

    def __repr__(self) -> str:
        return f"<History of {self.length} messages>"

    def prefixes(self) -> Iterator[History]:
        """Yield this history, then each shorter prefix, down to one message."""
        prefix = self
        while prefix.length:
            yield prefix
            prefix = prefix.before

    def since(self, start: int) -> list[Message]:
        """Return the messages from position `start` on. Earlier messages are not visited."""
        messages = []
        prefix = self
        while prefix.length > start:
            messages.append(prefix.last)
            prefix = prefix.before
        messages.reverse()
        return messages

    def fold(self, known: dict[History, T], extend: Callable[[T, History, list[Message]], T]) -> T:
        """Compute a value for this history incrementally, and store it in the cache `known`.

        `known` must have a value for the empty history. `extend` receives the value of the longest cached
        prefix, that prefix, and the messages after it.
        """
        start = next((prefix for prefix in self.prefixes() if prefix in known), EMPTY_HISTORY)
        if start is not self:
            known[self] = extend(known[start], start, self.since(len(start)))
        return known[self]

    def shared_length(self, other: History) -> int:
        """Return the length of the common prefix. The time depends only on the messages that differ."""
        ours, theirs = self, other
        while ours.length > theirs.length:
            ours = ours.before
        while theirs.length > ours.length:
            theirs = theirs.before
        shared = ours.length
        while ours is not theirs and ours.length:
            if ours.last != theirs.last:
                shared = ours.length - 1
            ours, theirs = ours.before, theirs.before
        return shared


EMPTY_HISTORY = History(None, Message(Role.SYSTEM, ()))


class Snapshot(NamedTuple):
    """Everything that the model saw on a turn, as far as the log recorded it."""

    tools: tuple[Block, ...] = ()
    instructions: tuple[Block, ...] = ()
    """System text that is sent outside the messages. System *messages* stay in `history`."""
    history: History = EMPTY_HISTORY

    def blocks(self) -> Iterator[Block]:
        yield from self.tools
        yield from self.instructions
        for message in self.history:
            yield from message.blocks


class Store:
    """Keeps one copy of each distinct text, message and history."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._blocks: dict[tuple[Block, ...], tuple[Block, ...]] = {}
        self._messages: dict[Message, Message] = {}
        self._histories: dict[tuple[History, int], History] = {}
        self.parsed: dict[int, tuple[Block, ...] | Message] = {}
        """The parsed form of raw JSON, by its hash, so that resent JSON is parsed only once."""

    def blocks(self, blocks: Iterable[Block]) -> tuple[Block, ...]:
        wanted = tuple(blocks)
        if (stored := self._blocks.get(wanted)) is None:
            stored = tuple(map(self._with_stored_text, wanted))
            self._blocks[stored] = stored
        return stored

    def message(self, message: Message) -> Message:
        if (stored := self._messages.get(message)) is None:
            stored = Message(message.role, self.blocks(message.blocks), message.name, message.empty_parts)
            self._messages[stored] = stored
        return stored

    def extend(self, history: History, messages: Iterable[Message]) -> History:
        for message in map(self.message, messages):
            key = (history, id(message))
            if (longer := self._histories.get(key)) is None:
                longer = self._histories[key] = History(history, message)
            history = longer
        return history

    def history(self, messages: Iterable[Message]) -> History:
        return self.extend(EMPTY_HISTORY, messages)

    def _with_stored_text(self, block: Block) -> Block:
        text = self._texts.setdefault(block.text, block.text)
        return block if text is block.text else block._replace(text=text)
