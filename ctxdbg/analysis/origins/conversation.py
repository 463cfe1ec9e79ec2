"""What the user said in one conversation."""

import copy
from collections.abc import Iterable, Sequence
from typing import Self

from ctxdbg.analysis.origins.answers import user_words_in
from ctxdbg.analysis.origins.pastes import typed_sentences
from ctxdbg.model import Kind, Part


class Origins:
    """Is given a conversation's parts in order, and then says what the user typed in any of them."""

    def __init__(self) -> None:
        self._tools: dict[str, str] = {}
        """The tool's name for each call id."""
        self._answers: dict[Part, str] = {}

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._tools, twin._answers = self._tools.copy(), self._answers.copy()
        return twin

    def add(self, parts: Iterable[Part]) -> None:
        """Take in the parts that are new: one message, one turn or a whole history."""
        for part in parts:
            block = part.block
            if block.kind is Kind.TOOL_CALL:
                self._tools[block.call_id] = block.name
            elif block.kind is Kind.TOOL_RESULT:
                tool = block.name or (self._tools.get(block.call_id, "") if block.call_id else "")
                if answer := user_words_in(block, tool):
                    self._answers[part] = answer

    def user_text(self, part: Part) -> str:
        """Return the text that the user gave in a part. It may still hold code or logs that they pasted."""
        if part.block.kind is Kind.TOOL_RESULT:
            return self._answers.get(part, "")
        return part.text if part.typed and part.block.kind is Kind.TEXT else ""

    def typed_sentences(self, part: Part) -> Sequence[str]:
        """Return the sentences that the user typed in a part."""
        text = self.user_text(part)
        return typed_sentences(text) if text else ()
