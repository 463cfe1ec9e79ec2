"""What the user said in one conversation."""

import copy
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple, Self

from ctxdbg.analysis.origins.answers import message_after_echo, user_words_in
from ctxdbg.analysis.origins.copies import without_copies
from ctxdbg.analysis.origins.pastes import typed_sentences
from ctxdbg.analysis.origins.templates import Template
from ctxdbg.analysis.origins.voice import is_first_person
from ctxdbg.model import Kind, Origin, Part, Partition, Role
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sections import section_content

_RECENT = 20
"""How many earlier outputs and messages are searched for the source of a copy."""
_LONGEST_OUTPUT = 50_000
_LABELLED = (Partition.RETRIEVAL, Partition.KEY_FACTS)
_SHORT_PROSE = lazy_regex(r"[^\n\[\]{}<>|=]{1,300}")
_EXPANDED_COMMAND = lazy_regex(r"\s*<command-message>")
_LABEL = lazy_regex(r"[^\n]{2,30}[:：]\n")
_SKILL_TOOL = "Skill"


class _Earlier(NamedTuple):
    """The latest texts before a message, from which it may have been copied."""

    outputs: tuple[str, ...] = ()
    messages: tuple[str, ...] = ()


class Origins:
    """Reads a conversation's parts in order, and then answers what the user typed in any of them.

    `has_user` is False for the calls of a program that writes each prompt itself.
    """

    def __init__(self, *, has_user: bool = True) -> None:
        self._has_user = has_user
        self._tools: dict[str, str] = {}
        """The tool's name for each call id."""
        self._answers: dict[Part, str] = {}
        self._program_parts: set[Part] = set()
        """Parts that look typed but are the program's, such as the text behind a slash command."""
        self._labelled: set[Part] = set()
        """Sections such as `Context: …` that a person seems to have typed."""
        self._template = Template()
        self._user_label = ""
        """The line that opens the first message, if it is a label such as "New task:"."""
        self._last_reply = ""
        self._latest = _Earlier()
        self._earlier: dict[Part, _Earlier] = {}

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._tools, twin._answers, twin._earlier = (
            self._tools.copy(),
            self._answers.copy(),
            self._earlier.copy(),
        )
        twin._program_parts, twin._labelled = self._program_parts.copy(), self._labelled.copy()
        twin._template = self._template.copy()
        return twin

    def add(self, parts: Iterable[Part]) -> None:
        """Read new parts: either all that is new since the last model call, or a whole history."""
        for is_reply, run in groupby(parts, lambda part: part.block.role is Role.ASSISTANT):
            if is_reply:
                self._add_reply(list(run))
            else:
                self._add_input(list(run))

    def add_program_text(self, parts: Iterable[Part]) -> None:
        """Record that the program wrote these parts, unless the user has typed the same before."""
        self._program_parts.update(part for part in parts if part not in self._earlier)

    def user_text(self, part: Part) -> str:
        """Return the text that the user gave in a part. It may still hold code or logs that they pasted."""
        if part.block.kind is Kind.TOOL_RESULT or part in self._answers:
            return self._answers.get(part, "")
        if not self._has_user or part.block.kind is not Kind.TEXT or part in self._program_parts:
            return ""
        if part in self._labelled:
            return "" if self._template.opens(part.text) else section_content(part.text)
        if not part.typed:
            return ""
        return without_copies(self._template.slot(part.text), *self._earlier.get(part, _Earlier()))

    def typed_sentences(self, part: Part) -> Sequence[str]:
        """Return the sentences that the user typed in a part."""
        text = self.user_text(part)
        return typed_sentences(text) if text else ()

    def _add_reply(self, parts: list[Part]) -> None:
        for part in parts:
            if part.block.kind is Kind.TOOL_CALL:
                self._tools[part.block.call_id] = part.block.name
            elif part.block.kind is Kind.TEXT:
                self._last_reply = part.text
                self._add_output(part.text)

    def _add_input(self, parts: list[Part]) -> None:
        """Read all that was sent between two replies."""
        texts = []
        awaits_expansion = False
        for part in parts:
            block = part.block
            if block.kind is Kind.TOOL_RESULT:
                tool = block.name or (self._tools.get(block.call_id, "") if block.call_id else "")
                self._add_result(part, tool)
                awaits_expansion |= tool == _SKILL_TOOL and not block.failed
            elif block.injected:  # a log that marks the client's text has marked the expansion too
                awaits_expansion = False
            elif block.kind is Kind.TEXT and block.role is Role.USER:
                if _EXPANDED_COMMAND.match(block.text):
                    awaits_expansion = True
                elif awaits_expansion and (part.typed or part.source):
                    self._program_parts.add(part)
                    awaits_expansion = False
                elif part.typed or (part.partition in _LABELLED and not block.partition):
                    texts.append(part)
                elif words := message_after_echo(part.text, self._last_reply, self._user_label):
                    self._answers[part] = words
                elif part.origin is Origin.TOOL:
                    self._add_output(part.text)
        if texts:
            self._add_message(texts)

    def _add_result(self, result: Part, tool: str) -> None:
        if answer := user_words_in(result.block, tool):
            self._answers[result] = answer
        else:
            self._add_output(result.text)

    def _add_output(self, text: str) -> None:
        outputs, messages = self._latest
        self._latest = _Earlier((*outputs[1 - _RECENT :], text[:_LONGEST_OUTPUT]), messages)

    def _add_message(self, parts: list[Part]) -> None:
        typed = [part for part in parts if part.typed]
        for part in typed:
            self._earlier.setdefault(part, self._latest)
        self._labelled.update(part for part in parts if not part.typed and _seems_typed(part, typed))
        message = "\n".join(part.text for part in parts)
        self._template.add(message)
        if not self._latest.messages and (label := _LABEL.match(message)):
            self._user_label = label[0]
        outputs, messages = self._latest
        self._latest = _Earlier(outputs, (*messages[1 - _RECENT :], message))


def _seems_typed(section: Part, typed: list[Part]) -> bool:
    """People also write `Context:`. A program's section is long, structured or in a separate message."""
    content = section_content(section.text)
    if not _SHORT_PROSE.fullmatch(content) or any(part.block != section.block for part in typed):
        return False
    # The model answers something that the user said, so a section on its own is the user's.
    return not typed or is_first_person(content)
