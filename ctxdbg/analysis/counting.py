"""Counts a request's tokens by partition. Only the messages that are new in the request are visited."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct, field

from ctxdbg.analysis.parts import BY_ROLE, Splitter
from ctxdbg.model import EMPTY_HISTORY, Block, History, Kind, Message, Part, Partition, Request
from ctxdbg.tokens.meter import Meter

_IN_ORDER = tuple(Partition)
# A request's framing tokens go to the first of these that is not empty. Most of them introduce the tools.
_FRAME_OWNERS = (Partition.TOOLS, Partition.SYSTEM, Partition.CURRENT_INPUT, *Partition)


def part_tokens(part: Part, meter: Meter) -> int:
    """Count a part on its own, so that its count does not depend on its neighbours."""
    return meter.block(part.block) if len(part.text) == len(part.block.text) else meter.text(part.text)


def _after_last_answer(parts: list[Part]) -> int:
    """Return the position after the model's last line, for a message that holds a whole dialogue."""
    return max((n + 1 for n, part in enumerate(parts) if part.partition is Partition.ASSISTANT), default=0)


class TokenTally(Struct):
    tokens: defaultdict[Partition, int] = field(default_factory=lambda: defaultdict(int))
    newest_input: int = 0
    """The tokens of the newest user message. In `tokens` they are part of `USER`."""
    temporary_reasoning: int = 0
    """The reasoning tokens that the server drops when the next user message arrives."""
    opaque: bool = False
    """True if there is media or encrypted content, whose tokens we can only guess."""

    def copy(self) -> "TokenTally":
        return TokenTally(self.tokens.copy(), self.newest_input, self.temporary_reasoning, self.opaque)


class Counting:
    """Counts requests with one meter."""

    def __init__(self, meter: Meter, splitter: Splitter) -> None:
        self._meter = meter
        self._splitter = splitter
        self._heads: dict[tuple[Block, ...], TokenTally] = {}
        self._histories: dict[History, TokenTally] = {EMPTY_HISTORY: TokenTally()}

    def request(self, request: Request) -> TokenTally:
        snapshot = request.snapshot
        tally = snapshot.history.fold(self._histories, self._extended).copy()
        for head in map(self._head, (snapshot.tools, snapshot.instructions)):
            for partition, count in head.tokens.items():
                tally.tokens[partition] += count
            tally.opaque |= head.opaque
        tokens = tally.tokens
        tokens[Partition.USER] -= tally.newest_input
        tokens[Partition.CURRENT_INPUT] += tally.newest_input
        if owner := next((partition for partition in _FRAME_OWNERS if tokens.get(partition, 0) > 0), None):
            tokens[owner] += self._meter.request(request)
        tally.tokens = defaultdict(int, {name: tokens[name] for name in _IN_ORDER if tokens.get(name, 0) > 0})
        return tally

    def _head(self, blocks: tuple[Block, ...]) -> TokenTally:
        if (tally := self._heads.get(blocks)) is None:
            tally = self._heads[blocks] = TokenTally()
            self._add_blocks(tally, blocks)
        return tally

    def _extended(self, tally: TokenTally, start: History, added: list[Message]) -> TokenTally:
        tally = tally.copy()
        for message, previous in zip(added, [start.last if start else None, *added], strict=False):
            self._add_message(tally, message, previous)
        return tally

    def _add_message(self, tally: TokenTally, message: Message, previous: Message | None) -> None:
        user_before = tally.tokens[Partition.USER]
        parts = self._add_blocks(tally, message.blocks)
        owner = parts[-1].partition if parts else BY_ROLE[message.role]
        tally.tokens[owner] += self._meter.message(message, previous)
        if any(part.typed for part in parts):
            answered = (
                part for part in parts[: _after_last_answer(parts)] if part.partition is Partition.USER
            )
            user_before += sum(part_tokens(part, self._meter) for part in answered)
            tally.newest_input = max(tally.tokens[Partition.USER] - user_before, 0)
            tally.tokens[Partition.REASONING] -= tally.temporary_reasoning
            tally.temporary_reasoning = 0

    def _add_blocks(self, tally: TokenTally, blocks: Iterable[Block]) -> list[Part]:
        added: list[Part] = []
        for block in blocks:
            parts, remaining = self._splitter.parts(block), self._meter.block(block)
            if parts[0].partition is Partition.REASONING and not self._meter.keeps_old_reasoning(block):
                tally.temporary_reasoning += remaining
            for part in parts[:-1]:
                count = min(part_tokens(part, self._meter), remaining)
                tally.tokens[part.partition] += count
                remaining -= count
            tally.tokens[parts[-1].partition] += remaining
            tally.opaque |= block.kind is Kind.MEDIA or block.encrypted
            added += parts
        return added
