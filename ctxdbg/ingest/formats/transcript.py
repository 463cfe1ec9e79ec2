"""Rebuilds calls from a log that has each message once. Each answer saw all the messages before it."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, field

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import read_tools
from ctxdbg.ingest.dialects.blocks import change_blocks
from ctxdbg.ingest.dialects.content import read_content
from ctxdbg.ingest.formats.base import Source
from ctxdbg.ingest.formats.input_lines import lines_of
from ctxdbg.ingest.records import Record
from ctxdbg.model import (
    EMPTY_HISTORY,
    MAIN,
    Api,
    Block,
    Call,
    Client,
    Compaction,
    Event,
    History,
    Kind,
    Labels,
    Message,
    Missing,
    Pass,
    Reply,
    Request,
    Role,
    Snapshot,
    replace,
)
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.json import Json, as_list, as_text, dig

PROMPT_AND_TOOLS = Missing.INSTRUCTIONS | Missing.TOOLS
_EMPTY_REPLY = Reply()
CLEARED_RESULT = "[Old tool result content cleared]"
"""The text that coding agents send in place of a tool result that they have dropped."""
_SUFFIXES = (".gz", ".zst", ".bz2", ".xz", ".jsonl", ".json", ".traj")


class Transcript(Struct):
    """One conversation, as far as it has been read."""

    source: Source
    labels: Labels
    api: Api = Api.CHAT
    missing: Missing = Missing.NOTHING
    model: str = ""
    tools: tuple[Block, ...] = ()
    instructions: tuple[Block, ...] = ()
    history: History = EMPTY_HISTORY
    events: frozenset[Event] = frozenset()
    """The events that the log has recorded since the last call."""
    time: float | None = None
    """The time of the newest message, which is the earliest time when the next request could be sent."""
    client: Client | None = None
    window: int | None = None
    compaction: Compaction | None = None
    """Like `events`, this is attached to the next call."""
    input_lines: dict[int, int] = field(default_factory=dict)

    def add(self, *messages: Message, time: float | None = None) -> None:
        self.history = self.source.store.extend(self.history, messages)
        if self.source.line:
            self.input_lines.update(lines_of(messages, self.source.line))
        self.time = max(filter(None, (self.time, time)), default=None)

    def set_prompt(self, prompt: Any) -> None:
        """Set the system prompt, if the log has one."""
        if prompt:
            self.instructions = self.source.store.blocks(read_content(prompt, Role.SYSTEM))
            self.missing &= ~Missing.INSTRUCTIONS

    def set_tools(self, definitions: Any) -> None:
        self.tools = self.source.store.blocks(read_tools(definitions))

    def clear_results(self, is_chosen: Callable[[int, Block], bool]) -> None:
        """Replace a tool result with a placeholder if `is_chosen(position of its message, block)`."""

        def is_cleared(at: int, block: Block) -> bool:
            return block.kind is Kind.TOOL_RESULT and is_chosen(at, block)

        before = list(self.history)
        after = [
            change_blocks(old, partial(is_cleared, at), text=CLEARED_RESULT) for at, old in enumerate(before)
        ]
        if after != before:
            self.restart(after, Event.TRIMMED)

    def restart(self, messages: Iterable[Message], event: Event) -> None:
        self.history = self.source.store.history(messages)
        self.events |= {event}

    def call(self, line: int, reply: Reply = _EMPTY_REPLY, time: float | None = None) -> Call:
        """Return a call whose input is the conversation so far, and whose answer arrived at `time`."""
        snapshot = Snapshot(self.tools, self.instructions, self.history)
        model = self.model or reply.model
        request = Request(
            snapshot,
            self.api,
            model,
            missing=self.missing,
            rebuilt=True,
            client=self.client,
            window=self.window,
        )
        latency = (time - self.time) * 1000 if time and self.time and time >= self.time else None
        started, lines = self.time or time, self.input_lines
        call = Call(self.source.path, line, request, reply, self.labels, started, latency, input_lines=lines)
        if self.events:
            call = replace(call, events=self.events, compaction=self.compaction)
        self.events, self.compaction, self.input_lines = frozenset(), None, {}
        return call

    def answer(
        self, line: int, messages: Sequence[Message], reply: Reply = _EMPTY_REPLY, time: float | None = None
    ) -> Call:
        """Return a call that has these messages as its answer, and add them to the conversation."""
        blocks = self.source.store.blocks(block for message in messages for block in message.blocks)
        call = self.call(line, replace(reply, blocks=blocks), time)
        self.add(*messages, time=time)
        return call


def coding_agent(source: Source, session: Any, agent: Any = "", api: Api = Api.CHAT) -> Transcript:
    """Start the transcript of a coding agent, or of one of its sub-agents."""
    labels = Labels(as_text(session)) if session else RunNames(source).next()
    labels = replace(labels, agent=as_text(agent) or MAIN, parent_agent=MAIN if agent else "")
    return Transcript(source, labels, api, PROMPT_AND_TOOLS, client=Client.OTHER)


def with_extra_usage(calls: list[Call], extra: Iterable[tuple[int, Pass]]) -> list[Call]:
    """Add the cost of requests for which the log has only a line and usage, such as summary requests.

    Each is billed with the last call before its line.
    """
    lines = [call.line for call in calls]
    passes: defaultdict[int, list[Pass]] = defaultdict(list)
    for line, billed in extra:
        passes[max(bisect(lines, line) - 1, 0)].append(billed)
    calls = list(calls)
    for at in passes if calls else ():
        reply = calls[at].reply
        usage = replace(reply.usage, passes=tuple(passes[at]))
        calls[at] = replace(calls[at], reply=replace(reply, usage=usage))
    return calls


class RunNames:
    """Gives each run in a file a unique name."""

    def __init__(self, source: Source) -> None:
        self._file = Path(source.path).name
        for suffix in _SUFFIXES:
            self._file = self._file.removesuffix(suffix)
        self._uses: Counter[str] = Counter()

    def next(self, name: str = "") -> Labels:
        """Return the labels for the next run. A run without a name is named after the file."""
        name = name or self._file.strip("-") or "run"
        self._uses[name] += 1
        return Labels(group=name if self._uses[name] == 1 else f"{name}.{self._uses[name]}")


def runs_in(source: Source, key: str) -> Iterator[tuple[Transcript, Json, list[Record]]]:
    """Yield a new transcript, the record and the entries of each run. A run has its entries under `key`.

    The records without that key are the entries of one more run.
    """
    names, bare = RunNames(source), []
    for record in source.records:
        if key in record.value:
            labels = names.next(as_text(record.value.get("instance_id")))
            yield Transcript(source, labels), record.value, list(list_items(source, record, key))
        else:
            bare.append(record)
    yield Transcript(source, names.next()), {}, bare


def list_items(source: Source, record: Record, *keys: str) -> Iterator[Record]:
    """Yield the objects in a record's list, and report any item that is not an object."""
    items = dig(record.value, *keys)
    if items is not None and not isinstance(items, list):
        source.skip(record.line, f"{keys[-1]} is not a list")
    for position, item in enumerate(as_list(items)):
        if not isinstance(item, dict):
            source.skip(record.line, f"{keys[-1]}[{position}] is not an object")
    return record.children(*keys)


def read_choice(record: Json, key: str, known: Collection[str]) -> str:
    """Return a field's value in lower case. Raise `RecordError` if it is not one of `known`."""
    word = as_text(record.get(key)).strip().lower()
    if word not in known:
        raise RecordError(f"its {key} is {quote(word, 20)}, not one of: {', '.join(known)}")
    return word


def as_tool_output(message: Message) -> Message:
    """Mark a user message as a tool result. Use it when the model wrote its tool call as plain text."""
    return change_blocks(
        message, lambda block: block.kind is Kind.TEXT, kind=Kind.TOOL_RESULT, role=Role.TOOL
    )


def as_failed(message: Message) -> Message:
    return change_blocks(message, lambda block: block.kind is Kind.TOOL_RESULT, failed=True)


def text_of(message: Message) -> str:
    return "".join(block.text for block in message.blocks)


def calls_tools(message: Message) -> bool:
    return any(block.kind is Kind.TOOL_CALL for block in message.blocks)


class _BranchState(NamedTuple):
    history: History
    events: frozenset[Event]
    answers: int
    """The number of the last answer on the path to this entry."""


class Branches:
    """Follows a log in which each entry names its parent, so that the conversation can rewind and branch."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self._states = {"": _BranchState(transcript.history, frozenset(), 0)}
        self._current = self._states[""]
        self._answers = 0

    def go_to(self, entry: dict[str, Any], key: str) -> None:
        """Restore the conversation to its state after the entry's parent, if the parent is in the log."""
        state = self._states.get(as_text(entry.get(key))) if key in entry else None
        if state is not None and state is not self._current:
            went_back = {Event.BRANCHED} if state.answers != self._answers else set()
            self.transcript.history, self.transcript.events = state.history, state.events | went_back
            self._current = state

    def mark(self, entry_id: Any) -> None:
        """Remember the state of the conversation after an entry."""
        history, answers = self.transcript.history, self._current.answers
        if history is not self._current.history and history.last.role is Role.ASSISTANT:
            answers = self._answers = self._answers + 1
        self._current = _BranchState(history, self.transcript.events, answers)
        if entry_id:
            self._states[as_text(entry_id)] = self._current
