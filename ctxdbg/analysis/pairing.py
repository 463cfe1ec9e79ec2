"""Matches each tool result with its call."""

from collections.abc import Iterable
from copy import copy
from typing import Self

from ctxdbg.model import Block, Kind


class Pairing:
    """Pass a conversation's blocks to `see` in order.

    Ids can repeat, so a result belongs to the nearest earlier call with its id. Without ids, results are
    matched with the last reply's calls by name and order.
    """

    def __init__(self) -> None:
        self._by_id: dict[str, Block] = {}
        self._waiting: list[Block] = []
        self._replied: list[Block] = []
        self._answering = False

    def copy(self) -> Self:
        clone = copy(self)
        clone._by_id, clone._waiting, clone._replied = {**self._by_id}, [*self._waiting], [*self._replied]
        return clone

    def expect(self, calls: Iterable[Block]) -> None:
        """Register the calls of a recorded reply, because the history may leave them out."""
        self._waiting, self._replied = [], list(calls)
        self._by_id.update((call.call_id, call) for call in self._replied)

    def see(self, block: Block) -> Block | None:
        """Return the call that a tool result answers. Return None for other blocks, or if there is no
        call."""
        if block.kind is Kind.TOOL_CALL:
            if self._answering:
                self._waiting, self._answering = [], False
            self._by_id[block.call_id] = block
            self._waiting.append(block)
        elif block.kind is Kind.TOOL_RESULT:
            self._answering = True
            return self._by_id.get(block.call_id) if block.call_id else self._take(block.name)
        return None

    def _take(self, tool: str) -> Block | None:
        for calls in (self._waiting, self._replied):
            for position, call in enumerate(calls):
                if tool in ("", call.name):
                    return calls.pop(position)
        return None
