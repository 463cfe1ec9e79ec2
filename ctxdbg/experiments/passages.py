"""Lists what can be cut from a request, and what could be put back into it."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.facts.weight import LIKELY, weigh
from ctxdbg.analysis.layout import layout
from ctxdbg.analysis.origins.threads import origins_in
from ctxdbg.analysis.parts import BY_ROLE
from ctxdbg.experiments.splitting import split
from ctxdbg.ingest.dialects.writers.base import Outgoing, Rewrite
from ctxdbg.ingest.dialects.writers.body import BodyWriter
from ctxdbg.model import TOOLS, Api, Block, Entry, Kind, Partition, Role, Turn
from ctxdbg.support.text.json import Json, as_dict, unescape
from ctxdbg.support.text.sentences import Span

TOOL_KEYS = ("tools", "functions")
_MOST_QUESTION_SENTENCES = 3
"""A user message with more sentences than this may contain both the question and the cause."""
_MOST_RESTORED = 200
_PROBE = "\0"
"""It is appended to every text, to see which texts a writer lets us change."""


class RequestPassage(NamedTuple):
    """A sentence, a line, or a block that can only be cut whole."""

    text: str
    partition: Partition
    tokens: int
    message: int
    """Its message's position in the writer, or `TOOLS` for a tool's description."""
    block: int
    """Its block's position in the message, or the number of the description."""
    span: Span | None = None
    """None for a whole block."""
    address: str = ""
    """As `inspect` shows it, such as `messages[3]`."""
    tool: str = ""


class DroppedSentence(NamedTuple):
    text: str
    turn: int
    weight: float


class SplitRequest:
    """A request, split into the `question`, which is never cut, and all other `passages`.

    The passages are in the order in which the model reads them.
    """

    def __init__(self, analysis: Analysis, turn: Turn, writer: BodyWriter) -> None:
        self.writer = writer
        self._api = turn.call.request.api
        self._meter = analysis.meter(turn)
        self._entries = _entries_by_block(analysis, turn, writer)
        self.editable = _editable_blocks(writer)
        self.user_texts = self._user_texts()
        """The message and block of each text in which the user speaks. The last holds the question."""
        self.descriptions: list[str] = []
        self.question: list[RequestPassage] = []
        self.passages = list(self._in_tools())
        for position in range(len(writer.messages)):
            passages = list(self._in_message(position))
            if self.user_texts and position == self.user_texts[-1][0]:
                self.question = self._question_among(passages)
                asked = set(self.question)
                passages = [passage for passage in passages if passage not in asked]
            self.passages += passages

    def _user_texts(self) -> list[tuple[int, int]]:
        texts = sorted(
            (message, block)
            for message, block in self.editable
            if self.writer.messages[message].blocks[block].role is Role.USER
        )
        typed = [place for place in texts if any(entry.part.typed for entry in self._entries[place])]
        return typed or texts[-1:]

    def _question_among(self, passages: list[RequestPassage]) -> list[RequestPassage]:
        blocks = {block for message, block in self.user_texts if message == self.user_texts[-1][0]}
        in_text = [passage for passage in passages if passage.block in blocks]
        typed = [passage for passage in in_text if passage.partition is Partition.CURRENT_INPUT] or in_text
        if len(typed) <= _MOST_QUESTION_SENTENCES:
            return typed
        questions = [passage for passage in typed if passage.text.endswith(("?", "？"))]
        return questions[-1:] or [typed[0], typed[-1]]

    def _in_tools(self) -> Iterator[RequestPassage]:
        places = {tool.name: place for place, tool in enumerate(self.writer.request.snapshot.tools)}
        described = (pair for key in TOOL_KEYS for pair in _descriptions(self.writer.body.get(key), ""))
        for text, tool in dict(described).items():
            address = f"tools[{places[tool]}]" if tool in places else ""
            whole = RequestPassage(
                text, Partition.TOOLS, 0, TOOLS, len(self.descriptions), None, address, tool
            )
            self.descriptions.append(text)
            yield from _sentences_of(whole, 0, self._meter.block(Block(Kind.TEXT, Role.SYSTEM, text)))

    def _in_message(self, position: int) -> Iterator[RequestPassage]:
        blocks = self.writer.messages[position].blocks
        for number, block in enumerate(blocks):
            entries, start = self._entries[position, number], 0
            whole = RequestPassage(
                block.text, BY_ROLE[block.role], self._meter.block(block), position, number
            )
            sections = [
                whole._replace(
                    text=entry.part.text,
                    partition=entry.partition,
                    tokens=entry.tokens,
                    address=entry.placed.address(self._api),
                    tool=entry.tool,
                )
                for entry in entries
            ] or [whole]
            if (position, number) in self.editable:
                for section in sections:
                    yield from _sentences_of(section, start, section.tokens)
                    start += len(section.text)
            elif self._can_be_cut(block, position):
                text = f"{block.name}({block.text})" if block.kind is Kind.TOOL_CALL else block.text
                yield sections[0]._replace(text=text or f"[encrypted {block.name}]", tokens=whole.tokens)

    def _can_be_cut(self, block: Block, position: int) -> bool:
        """Say whether the API lets us cut this block alone. Others are cut with their whole exchange."""
        if block.kind is Kind.REASONING:
            answered = bool(self.user_texts) and position < self.user_texts[-1][0]
            return answered and self.writer.request.api is not Api.RESPONSES
        return block.kind in (Kind.TEXT, Kind.MEDIA, Kind.TOOL_CALL) and block.role is not Role.TOOL


def _sentences_of(whole: RequestPassage, offset: int, tokens: int) -> Iterator[RequestPassage]:
    for start, end in split(whole.text):
        share = max(round(tokens * (end - start) / len(whole.text)), 1)
        yield whole._replace(text=whole.text[start:end], tokens=share, span=(offset + start, offset + end))


def _descriptions(value: Any, tool: str) -> Iterator[tuple[str, str]]:
    """Yield each description in some tool definitions, also those of parameters, with its tool's name."""
    name = as_dict(value).get("name")
    tool = name if isinstance(name, str) and not tool else tool
    for key, inner in _members(value):
        if key == "description" and isinstance(inner, str):
            yield inner, tool
        else:
            yield from _descriptions(inner, tool)


def _members(value: Any) -> list[tuple[Any, Any]]:
    return list(enumerate(value) if isinstance(value, list) else as_dict(value).items())


def _entries_by_block(
    analysis: Analysis, turn: Turn, writer: BodyWriter
) -> defaultdict[tuple[int, int], list[Entry]]:
    """Find each of the body's blocks in the snapshot, which knows its partition, its origin and its tool."""
    waiting: defaultdict[tuple[Kind, str], deque[list[Entry]]] = defaultdict(deque)
    length_left = 0
    for entry in layout(analysis, turn):
        block = entry.part.block
        if length_left <= 0:
            waiting[_identity(block)].append([])
            length_left = len(block.text)
        waiting[_identity(block)][-1].append(entry)
        length_left -= len(entry.part.text)
    entries = defaultdict[tuple[int, int], list[Entry]](list)
    for position, message in enumerate(writer.messages):
        for number, block in enumerate(message.blocks):
            if queue := waiting[_identity(block)]:
                entries[position, number] = queue.popleft()
    return entries


def _identity(block: Block) -> tuple[Kind, str]:
    return block.kind, block.name if block.kind is Kind.TOOL_CALL else block.text


def _editable_blocks(writer: BodyWriter) -> set[tuple[int, int]]:
    """Try an edit on every text. A writer leaves some as they are, such as a document with citations."""

    def marked(block: Block) -> Block:
        is_text = block.kind in (Kind.TEXT, Kind.TOOL_RESULT) and block.text.strip()
        return block._replace(text=block.text + _PROBE) if is_text else block

    edited = [
        Outgoing(
            message._replace(blocks=tuple(map(marked, message.blocks))),
            position,
            positions_of(message.blocks),
        )
        for position, message in enumerate(writer.messages)
    ]
    body: Json = writer.write(Rewrite(writer.request.snapshot.tools, edited, None))
    written = type(writer)(body, writer.request).messages
    return {
        (position, number)
        for position, (given, message) in enumerate(zip(writer.messages, written, strict=True))
        for number, (old, new) in enumerate(zip(given.blocks, message.blocks, strict=False))
        if new.text != old.text
    }


def positions_of(blocks: tuple[Block, ...]) -> tuple[int, ...]:
    return tuple(range(len(blocks)))


def dropped_sentences(analysis: Analysis, turn: Turn) -> list[DroppedSentence]:
    """Return, oldest first, what the user typed and this turn no longer holds word for word."""
    origins = origins_in(analysis, turn.thread)
    held = " ".join(unescape(" ".join(block.text for block in turn.snapshot.blocks())).split())
    said: dict[str, int] = {}
    for earlier in turn.lineage():
        for part in analysis.step(earlier).arrived:
            for text in origins.typed_sentences(part):
                said.setdefault(text, earlier.number)
    dropped = [
        DroppedSentence(text, number, weigh(text)) for text, number in said.items() if text not in held
    ]
    # A model would answer an old question again, unless that is a request such as "Can you keep it short?".
    dropped = [entry for entry in dropped if entry.weight >= LIKELY or not entry.text.endswith(("?", "？"))]
    important = set(sorted(dropped, key=lambda entry: (-entry.weight, -entry.turn))[:_MOST_RESTORED])
    return [entry for entry in dropped if entry in important]
