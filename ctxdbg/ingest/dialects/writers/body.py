"""The base class of writers for a request body, which has instructions, a history and tools."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from ctxdbg.ingest.dialects.blocks import without
from ctxdbg.ingest.dialects.messages import read_message
from ctxdbg.ingest.dialects.tools import read_tools
from ctxdbg.ingest.dialects.writers.base import Edits, Outgoing, Rewrite
from ctxdbg.ingest.dialects.writers.cache_marks import MarkStyle, with_marks_placed
from ctxdbg.ingest.dialects.writers.parts import edited_content
from ctxdbg.ingest.dialects.writers.protection import find_protections
from ctxdbg.ingest.dialects.writers.tools import arranged_tools
from ctxdbg.model import Block, Message, Request, Role, replace
from ctxdbg.support.text.json import Json, dicts


class BodyWriter(ABC):
    """`body` must be a private copy made of plain data. The instructions are treated as the first message."""

    history_key: ClassVar[str] = "messages"
    content_key: ClassVar[str] = "content"
    instruction_keys: ClassVar[tuple[str, ...]] = ()
    marks: ClassVar[MarkStyle | None] = None

    def __init__(self, body: Json, request: Request) -> None:
        self.body, self.request = body, _without_deferred_tools(request, body)
        self.may_be_stored = bool(request.continues or request.conversation)
        self._instruction_key = next((key for key in self.instruction_keys if body.get(key)), None)
        history = body[self.history_key]
        self._entries: list[Any] = history if isinstance(history, list) else [history]
        if self._instruction_key:
            instructions = {"role": "system", self.content_key: body[self._instruction_key]}
            self._entries = [instructions, *self._entries]
        self.messages = [self.read(entry) for entry in self._entries]
        self.protections = find_protections(self._entries)

    def write(self, rewrite: Rewrite) -> Json:
        body = dict(self.body)
        sent = [self._entry(outgoing) for outgoing in rewrite.messages]
        if self.marks:
            sent = with_marks_placed(sent, self._entries, rewrite, self.marks, body)
        if key := self._instruction_key:
            if rewrite.messages and rewrite.messages[0].origin == 0:
                body[key] = sent.pop(0)[self.content_key]
            else:
                del body[key]
        if sent != [body[self.history_key]]:  # A single text may be sent without a list.
            body[self.history_key] = sent
        return body if rewrite.tools == self.request.snapshot.tools else self.with_tools(body, rewrite.tools)

    def read(self, entry: Any) -> Message:
        return read_message(entry)

    def new(self, role: Role, text: str) -> Json:
        return {"role": role.value, "content": text}

    def edited(self, entry: Json, given: Message, edits: Edits) -> Json:
        content = edited_content(entry.get(self.content_key), given, edits, self.with_result)
        return entry | {self.content_key: content}

    @abstractmethod
    def with_result(self, holder: Json, text: str) -> Json:
        """Return a copy of a tool result with its text replaced."""

    def with_tools(self, body: Json, tools: tuple[Block, ...]) -> Json:
        key = "tools" if body.get("tools") else "functions"
        return body | {key: arranged_tools(body[key], self.request.snapshot.tools, tools)}

    def _entry(self, outgoing: Outgoing) -> Any:
        message = outgoing.message
        if outgoing.origin is None:
            return self.new(message.role, message.blocks[0].text)
        entry, given = self._entries[outgoing.origin], self.messages[outgoing.origin]
        if not isinstance(entry, dict):
            return entry
        entry = without(entry, "partition")  # Only ctxdbg knows this key, so don't send it.
        return entry if message == given else self.edited(entry, given, outgoing.edits(given))


def _without_deferred_tools(request: Request, body: Json) -> Request:
    """Hide deferred tools from the policy. The history loads them by name, so they must not change."""
    deferred = set(read_tools([tool for tool in dicts(body.get("tools")) if tool.get("defer_loading")]))
    tools = tuple(tool for tool in request.snapshot.tools if tool not in deferred)
    return replace(request, snapshot=request.snapshot._replace(tools=tools)) if deferred else request
