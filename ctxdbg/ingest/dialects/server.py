"""Rebuilds what the model saw when the server adds messages to a request, or removes some."""

from collections.abc import Iterable
from itertools import islice, takewhile
from typing import NamedTuple

from ctxdbg.ingest.dialects.content import server_summary_at
from ctxdbg.ingest.dialects.context_edits import with_edits
from ctxdbg.ingest.dialects.responses import REFERENCE
from ctxdbg.model import (
    EMPTY_HISTORY,
    Api,
    Block,
    Call,
    History,
    Message,
    Missing,
    Request,
    Role,
    Store,
    replace,
)
from ctxdbg.support.text.json import dig


def apply_server_state(calls: Iterable[Call], store: Store) -> list[Call]:
    """Apply the server's changes to calls that are in time order. Exported calls already have them."""
    server = _Server(store)
    return [with_edits(server.resolve(call), store) for call in calls]


class _Resolved(NamedTuple):
    history: History
    is_complete: bool = True
    """True if every referenced item was found."""


class _Server:
    """Simulates the state that the provider keeps between calls."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._responses: dict[str, Call] = {}
        self._conversations: dict[str, Call] = {}
        self._items: dict[str, tuple[Block, ...]] = {}
        self._standalone: dict[str, bool] = {}
        """For each encrypted summary, True if the client asked for it in a separate call."""
        self._resolved = {EMPTY_HISTORY: _Resolved(EMPTY_HISTORY)}

    def resolve(self, call: Call) -> Call:
        request, reply = call.request, call.reply
        if request.rebuilt and not request.continues:
            return call
        if request.continues:
            request = self._after_earlier_call(self._responses.get(request.continues), request)
        elif request.conversation:
            request = self._after_earlier_call(self._conversations.get(request.conversation), request)
        if request.api is Api.RESPONSES or request.continues:
            request = self._with_items(request)
        if request is not call.request:
            labels = replace(call.labels, session=call.labels.session or request.conversation)
            call = replace(call, request=request, labels=labels)
        self._remember(call)
        if reply.blocks == () and dig(request.settings, "prompt_cache_options", "prewarm"):
            return replace(call, reply=replace(reply, blocks=None))  # A prewarm request asks for no answer.
        return call

    def _remember(self, call: Call) -> None:
        reply = call.reply
        if reply.id:
            self._responses[reply.id] = call
        if call.request.conversation and not reply.error:
            self._conversations[call.request.conversation] = call
        blocks = iter(reply.blocks or ())
        for item_id, length in reply.items:
            self._items[item_id] = tuple(islice(blocks, length))
        for block in (block for block in reply.blocks or () if server_summary_at([block]) is not None):
            last_message = call.request.snapshot.history.last
            triggered = any(sent.name == "compaction_trigger" for sent in last_message.blocks)
            self._standalone[block.signature] = triggered or call.url.rstrip("/").endswith("/compact")

    def _after_earlier_call(self, earlier: Call | None, request: Request) -> Request:
        if earlier is None:
            return replace(request, missing=request.missing | Missing.HISTORY)
        answer = _as_messages(earlier.reply.blocks or (), request.api)
        history = self._store.extend(earlier.request.snapshot.history, [*answer, *request.snapshot.history])
        is_complete = earlier.reply.blocks is not None and Missing.HISTORY not in earlier.request.missing
        return _with_history(request, _Resolved(history, is_complete))

    def _with_items(self, request: Request) -> Request:
        def extended(resolved: _Resolved, _start: History, added: list[Message]) -> _Resolved:
            history, is_complete = resolved
            for message in added:
                if message.blocks and message.blocks[0].name == REFERENCE:
                    item = self._items.get(message.blocks[0].call_id)
                    message = Message(Role.ASSISTANT, item) if item else message
                    is_complete = is_complete and bool(item)
                at = server_summary_at(message.blocks)
                if at is not None and self._replaces_history(message.blocks[at], history, request):
                    prompt = takewhile(lambda earlier: earlier.role is Role.SYSTEM, history)
                    history, is_complete = self._store.history(prompt), True
                    message = Message(message.blocks[at].role, message.blocks[at:])
                history = self._store.extend(history, [message])
            return _Resolved(history, is_complete)

        resolved = request.snapshot.history.fold(self._resolved, extended)
        unchanged = resolved.is_complete and resolved.history is request.snapshot.history
        return request if unchanged else _with_history(request, resolved)

    def _replaces_history(self, summary: Block, before: History, request: Request) -> bool:
        """True if the summary replaces all earlier messages. It does not if the client asked for it."""
        if (standalone := self._standalone.get(summary.signature)) is not None:
            return not standalone
        answered = any(message.role is Role.ASSISTANT for message in before)
        return answered or bool(request.settings.get("context_management"))


def _as_messages(blocks: tuple[Block, ...], api: Api) -> list[Message]:
    if api is Api.RESPONSES:
        return [Message(Role.ASSISTANT, (block,)) for block in blocks]
    return [Message(Role.ASSISTANT, blocks)] if blocks else []


def _with_history(request: Request, resolved: _Resolved) -> Request:
    shift = len(resolved.history) - len(request.snapshot.history)
    marks = (
        mark if mark.position < 0 else mark._replace(position=mark.position + shift)
        for mark in request.cache_marks
        if mark.position < 0 or mark.position + shift >= 0
    )
    return replace(
        request,
        snapshot=request.snapshot._replace(history=resolved.history),
        cache_marks=tuple(marks),
        missing=request.missing if resolved.is_complete else request.missing | Missing.HISTORY,
    )
