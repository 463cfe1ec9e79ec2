"""The messages that a policy works on, split into partitions and counted."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from ctxdbg.analysis.parts import Splitter
from ctxdbg.ingest.dialects.writers.protection import Protection
from ctxdbg.model import HISTORY, Block, Kind, Message, Part, Partition, Role
from ctxdbg.support.text.similarity import common_start
from ctxdbg.tokens.meter import Meter

T = TypeVar("T")


class DraftMessage(NamedTuple):
    message: Message
    origin: int | None
    """Its position in the conversation, counted back from 0 in the head. None if the policy wrote it."""
    sources: tuple[int, ...]
    """For each block, its position in the message as that was given."""
    parts: tuple[Part, ...]
    tokens: int
    is_reply: bool
    is_input: bool
    """True if the message contains input from the user."""
    protection: Protection = Protection.NONE

    @property
    def is_frozen(self) -> bool:
        return self.protection is not Protection.NONE and bool(
            self.protection & (Protection.UNKNOWN | Protection.VERBATIM)
        )

    @property
    def is_question(self) -> bool:
        """True if the user speaks here, which ends the model's run of tool calls."""
        return self.is_input and not self.blocks(Kind.TOOL_RESULT)

    def blocks(self, kind: Kind) -> list[Block]:
        return [block for block in self.message.blocks if block.kind is kind]


def is_history(part: Part) -> bool:
    return part.partition in HISTORY or part.partition is Partition.CURRENT_INPUT or bool(part.block.call_id)


class DraftEditor:
    """Creates and edits draft messages for one model, and caches its results."""

    def __init__(self, meter: Meter, splitter: Splitter) -> None:
        self.meter = meter
        self.splitter = splitter
        self._results: dict[Hashable, Any] = {}

    def cached(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        key = (compute, arguments)
        if key not in self._results:
            self._results[key] = compute(*arguments)
        result: T = self._results[key]
        return result

    def entry(
        self, message: Message, origin: int | None, protection: Protection = Protection.NONE
    ) -> DraftMessage:
        entry = DraftMessage(message, origin, *self.cached(self._examine, message), protection)
        is_unseen = (
            protection is not Protection.NONE and Protection.FOR_SCRIPT in protection and not entry.is_reply
        )
        return entry._replace(tokens=0) if is_unseen else entry

    def written(self, text: str, role: Role = Role.USER) -> DraftMessage:
        return self.entry(Message(role, (Block(Kind.TEXT, role, text),)), None)

    def with_blocks(
        self, entry: DraftMessage, blocks: Iterable[Block | None], *, even_if_frozen: bool = False
    ) -> DraftMessage:
        """Replace each of an entry's blocks. None removes a block.

        Every step edits through this method, so none can change a message that must be left alone.
        """
        if entry.is_frozen and not even_if_frozen:
            return entry
        kept = {source: block for source, block in zip(entry.sources, blocks, strict=True) if block}
        edited = self.entry(
            entry.message._replace(blocks=tuple(kept.values())), entry.origin, entry.protection
        )
        return edited._replace(sources=tuple(kept))

    def with_texts(self, entry: DraftMessage, texts: Iterable[str]) -> DraftMessage:
        """Give each of an entry's parts a new text. A text block that is left blank goes."""
        pieces = iter(texts)
        blocks = []
        for block in entry.message.blocks:
            text = "".join(next(pieces) for _ in self.splitter.parts(block))
            if block.speakers:  # the parts of a dialogue in one string do not join back to its text
                text = block.text
            stays = text == block.text or text.strip() or block.kind is not Kind.TEXT
            blocks.append(block._replace(text=text) if stays else None)
        return self.with_blocks(entry, blocks)

    def _examine(self, message: Message) -> tuple[tuple[int, ...], tuple[Part, ...], int, bool, bool]:
        parts = tuple(part for block in message.blocks for part in self.splitter.parts(block))
        tokens = sum(map(self.meter.block, message.blocks)) + self.meter.message(message, None)
        is_input = message.role is Role.USER and any(
            p.typed and p.block.kind is not Kind.OTHER for p in parts
        )
        return tuple(range(len(message.blocks))), parts, tokens, message.role is Role.ASSISTANT, is_input


def newest_input(entries: Sequence[DraftMessage]) -> DraftMessage | None:
    """The last message in which the user speaks. No step alters what they gave in it."""
    return next((entry for entry in reversed(entries) if entry.is_input), None)


def catch_up(old: list[DraftMessage], new: list[DraftMessage]) -> int:
    """Make `old` a copy of `new`, and return how many entries both started with."""
    shared = len(old)
    old += new[shared:]
    if old != new:  # most turns only append, and comparing whole lists is much faster than slicing them
        shared = common_start(old, new)
        old[shared:] = new[shared:]
    return shared


def size(entries: Iterable[DraftMessage]) -> int:
    return sum(entry.tokens for entry in entries)
