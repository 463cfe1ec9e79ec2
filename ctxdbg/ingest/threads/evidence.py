"""Reads the parts of a request that show which conversation and which agent it belongs to."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import chain

from ctxdbg.model import Block, History, Kind, Message, Partition, Reply, Role, Snapshot
from ctxdbg.support.text.json import as_dict, structure
from ctxdbg.support.text.sections import Section, section_content, split_sections
from ctxdbg.support.text.similarity import common_start, containment, terms

SHORTEST_UNIQUE_CALL_ID = 13
"""A shorter id, such as `call_0`, may be a counter that every conversation repeats."""

_OPENING_MESSAGES = 6
_PROMPT_SAMPLE = 4_000
_SAME_PROMPT = 0.7
_SHORTEST_TASK = 12
_LONGEST_TITLE = 80
_SHORTEST_TEMPLATE_BYTES = 30
_MEMORY = (Partition.SUMMARY, Partition.KEY_FACTS)


def _sections(block: Block) -> tuple[Section, ...]:
    if block.partition or block.kind is not Kind.TEXT:
        return (Section(block.partition, block.text),)
    return _split(block.text, block.role)


@lru_cache(maxsize=1024)
def _split(text: str, role: Role) -> tuple[Section, ...]:
    return tuple(split_sections(text, role))


def clues(blocks: Iterable[Block]) -> Iterator[str]:
    """Yield the texts that can identify a conversation.

    System prompts, retrieved text and empty markers cannot, because many conversations share them.
    """
    for block in blocks:
        if block.role in (Role.ASSISTANT, Role.TOOL):
            # A reply is often re-serialised before it is resent, but it keeps its call ids.
            if len(block.call_id) >= SHORTEST_UNIQUE_CALL_ID and block.kind is Kind.TOOL_CALL:
                yield block.call_id
            elif text := block.text.strip():
                yield text
        elif not block.injected or block.partition:
            for partition, text in _sections(block):
                personal = partition in _MEMORY or (partition is None and block.role is Role.USER)
                if personal and (content := section_content(text)):
                    yield content


def reply_text(reply: Reply) -> str:
    return "\n".join(block.text for block in reply.blocks or () if block.kind is Kind.TEXT).strip()


def argument_texts(reply: Reply) -> Iterator[str]:
    """Yield the arguments of a reply's tool calls that are long enough to be a task."""
    for block in reply.blocks or ():
        arguments = as_dict(structure(block.text)) if block.kind is Kind.TOOL_CALL else {}
        yield from (
            text.strip()
            for text in arguments.values()
            if isinstance(text, str) and len(text) >= _SHORTEST_TASK
        )


def output_text(reply: Reply) -> str:
    """Return what a helper wrote. With structured output, that is the arguments of a tool call."""
    calls = (block.text for block in reply.blocks or () if block.kind is Kind.TOOL_CALL)
    return reply_text(reply) or "\n".join(argument_texts(reply)) or "\n".join(calls)


def is_more_than_a_title(reply: str) -> bool:
    """Say whether a reply is prose, and not a title, a label or a JSON object."""
    return len(reply.encode(errors="replace")) > _LONGEST_TITLE and structure(reply) is None


def blocks_of(messages: Iterable[Message]) -> Iterator[Block]:
    return (block for message in messages for block in message.blocks)


def texts_of(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the system prompt and the text of each message, without tool calls and results."""
    return (b for b in chain(snapshot.instructions, blocks_of(snapshot.history)) if b.kind is Kind.TEXT)


def text_length(history: History) -> int:
    """Count a history's characters, without its system messages."""
    return sum(len(block.text) for block in blocks_of(history) if block.role is not Role.SYSTEM)


def same_template(ours: Snapshot, theirs: Snapshot) -> bool:
    """Say whether two requests open with the same words. It tells calls apart that have no system prompt."""
    opening = first_text(ours)
    shared = opening[: common_start(opening, first_text(theirs))]
    return len(shared.encode(errors="replace")) >= _SHORTEST_TEMPLATE_BYTES


def first_text(snapshot: Snapshot) -> str:
    return next((block.text for block in texts_of(snapshot)), "")


def newest_input(history: History) -> History:
    """Return the history up to its last message that is not a system message."""
    return next((prefix for prefix in history.prefixes() if prefix.last.role is not Role.SYSTEM), history)


def has_answers(history: History) -> bool:
    return any(map(_holds_answer, reversed(history)))


def _holds_answer(message: Message) -> bool:
    if message.role in (Role.ASSISTANT, Role.TOOL):
        return True
    return any(role is Role.ASSISTANT for block in message.blocks for _, role in block.speakers)


def summary_in(blocks: Iterable[Block]) -> str | None:
    """Return the summary among these blocks, if there is one with content."""
    for block in blocks:
        for partition, text in _sections(block):
            if partition is Partition.SUMMARY and (block.encrypted or section_content(text)):
                return text
    return None


def opening_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the instructions and the first few messages, where prompts and summaries are."""
    yield from snapshot.instructions
    start = next((prefix for prefix in snapshot.history.prefixes() if len(prefix) <= _OPENING_MESSAGES), ())
    yield from blocks_of(start)


class Setup:
    """A request's system prompt and tools: what makes it one agent's rather than another's."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._tools = frozenset(tool.name for tool in snapshot.tools)

    @cached_property
    def _prompt(self) -> str:
        system = (block for block in opening_blocks(self._snapshot) if block.role is Role.SYSTEM)
        return "\n".join(text for block in system for part, text in _sections(block) if part is None)

    @property
    def _words(self) -> set[str]:
        return _prompt_words(self._prompt[:_PROMPT_SAMPLE])

    @property
    def _first_line(self) -> str:
        return self._prompt.lstrip()[:_PROMPT_SAMPLE].partition("\n")[0]

    @property
    def is_bare(self) -> bool:
        """True if there is neither a system prompt nor a tool."""
        return not (self._tools or self._words)

    @property
    def key(self) -> Hashable:
        """Two setups have the same key if they match."""
        return self._tools, self._first_line

    def matches(self, other: "Setup") -> bool:
        """Say whether the tools and the prompt's first line are the same.

        It is stricter than `resembles`, which two agents can pass by sharing a framework's boilerplate.
        """
        return self.key == other.key

    def opens_like(self, other: "Setup") -> bool:
        """Like `resembles`, but it looks only at the first line, since the rest may quote a conversation."""
        if self.matches(other) or (self._tools and self._tools == other._tools):
            return True
        return containment(terms(self._first_line), terms(other._first_line)) > _SAME_PROMPT

    def resembles(self, other: "Setup") -> bool:
        """Say whether two setups could be the same agent's, whose prompt or tools have changed a little."""
        # What follows a prompt's first line may be an unmarked memory, which changes all the time.
        if self._tools == other._tools and (self._tools or self._first_line == other._first_line):
            return True
        if not self._words and not other._words:
            return not self._tools.isdisjoint(other._tools)
        return self._words is other._words or containment(self._words, other._words) > _SAME_PROMPT


_prompt_words = lru_cache(maxsize=256)(terms)
