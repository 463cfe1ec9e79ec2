"""Turns what a client sent into what the model saw, where the server adds to a request or takes from it."""

from collections.abc import Iterable
from itertools import islice, takewhile
from typing import NamedTuple

from ctxdbg.ingest.dialects.content import COMPACTION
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


def as_the_model_saw(calls: Iterable[Call], store: Store) -> list[Call]:
    """Take calls in time order. One that was exported after this step passes through unchanged."""
    server = _Server(store)
    return [with_edits(server.take(call), store) for call in calls]


class _Resolved(NamedTuple):
    history: History
    whole: bool = True
    """Every reference in it was found."""


class _Server:
    """What the provider keeps between calls."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._responses: dict[str, Call] = {}
        self._conversations: dict[str, Call] = {}
        self._items: dict[str, tuple[Block, ...]] = {}
        self._standalone: dict[str, bool] = {}
        """For each encrypted summary: the client asked for it in a call of its own."""
        self._resolved = {EMPTY_HISTORY: _Resolved(EMPTY_HISTORY)}

    def take(self, call: Call) -> Call:
        request, reply = call.request, call.reply
        if request.rebuilt and not request.continues:
            return call
        if request.continues:
            request = self._behind(self._responses.get(request.continues), request)
        elif request.conversation:
            request = self._behind(self._conversations.get(request.conversation), request)
        if request.api is Api.RESPONSES or request.continues:
            request = self._with_items(request)
        if request is not call.request:
            labels = replace(call.labels, session=call.labels.session or request.conversation)
            call = replace(call, request=request, labels=labels)
        self._keep(call)
        if reply.blocks == () and dig(request.settings, "prompt_cache_options", "prewarm"):
            return replace(call, reply=replace(reply, blocks=None))  # no answer was asked for
        return call

    def _keep(self, call: Call) -> None:
        reply = call.reply
        if reply.id:
            self._responses[reply.id] = call
        if call.request.conversation and not reply.error:
            self._conversations[call.request.conversation] = call
        blocks = iter(reply.blocks or ())
        for identity, length in reply.items:
            self._items[identity] = tuple(islice(blocks, length))
        for block in filter(_is_summary, reply.blocks or ()):
            triggered = any(b.name == "compaction_trigger" for b in call.request.snapshot.history.last.blocks)
            self._standalone[block.signature] = triggered or call.url.rstrip("/").endswith("/compact")

    def _behind(self, earlier: Call | None, request: Request) -> Request:
        if earlier is None:
            return replace(request, missing=request.missing | Missing.HISTORY)
        answer = _as_messages(earlier.reply.blocks or (), request.api)
        history = self._store.extend(earlier.request.snapshot.history, [*answer, *request.snapshot.history])
        whole = earlier.reply.blocks is not None and Missing.HISTORY not in earlier.request.missing
        return _with_history(request, _Resolved(history, whole))

    def _with_items(self, request: Request) -> Request:
        def extended(resolved: _Resolved, _start: History, added: list[Message]) -> _Resolved:
            history, whole = resolved
            for message in added:
                if message.blocks and message.blocks[0].name == REFERENCE:
                    item = self._items.get(message.blocks[0].call_id)
                    message, whole = Message(Role.ASSISTANT, item) if item else message, whole and bool(item)
                at = next((at for at, block in enumerate(message.blocks) if _is_summary(block)), None)
                if at is not None and self._replaces(message.blocks[at], history, request):
                    prompt = takewhile(lambda earlier: earlier.role is Role.SYSTEM, history)
                    history, whole = self._store.history(prompt), True
                    message = Message(message.blocks[at].role, message.blocks[at:])
                history = self._store.extend(history, [message])
            return _Resolved(history, whole)

        resolved = request.snapshot.history.fold(self._resolved, extended)
        unchanged = resolved.whole and resolved.history is request.snapshot.history
        return request if unchanged else _with_history(request, resolved)

    def _replaces(self, summary: Block, before: History, request: Request) -> bool:
        """A client that asked for a summary keeps messages ahead of it. Any other replaces all before it."""
        if (standalone := self._standalone.get(summary.signature)) is not None:
            return not standalone
        answered = any(message.role is Role.ASSISTANT for message in before)
        return answered or bool(request.settings.get("context_management"))


def _is_summary(block: Block) -> bool:
    return block.name == COMPACTION and block.partition is not None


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
        missing=request.missing if resolved.whole else request.missing | Missing.HISTORY,
    )
