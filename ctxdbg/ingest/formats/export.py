"""Writes calls in ctxdbg's trace format, as OpenAI chat bodies, and restores them without loss."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

from ctxdbg.ingest.dialects import read_usage
from ctxdbg.ingest.dialects.histories import read_once
from ctxdbg.ingest.dialects.writers.chat import chat_tools
from ctxdbg.ingest.formats.export_notes import (
    enum_member,
    noted_messages,
    read_noted_blocks,
    read_noted_history,
)
from ctxdbg.model import (
    EMPTY_HISTORY,
    Api,
    CacheMark,
    Call,
    Client,
    Compaction,
    History,
    Identity,
    Message,
    Missing,
    Pass,
    Reply,
    Request,
    Role,
    Snapshot,
    Stop,
    Store,
    Turn,
    Usage,
    replace,
)
from ctxdbg.support.text.json import Json, as_count, as_dict, as_list, as_text, dicts, dig, dumps

VERSION = 1
COMPACT_VERSION = 2
EARLIER = "earlier"
"""In a compact export, this key says which earlier line contains a request's first messages."""
MOST_BYTES_IN_FULL = 128 << 20
"""Above this size, use the compact export: whole requests grow with the square of the turn count."""
UNLOGGED = {"instructions": Missing.INSTRUCTIONS, "tools": Missing.TOOLS, "history": Missing.HISTORY}
ORIGINAL = "original"
"""This key contains the details of the original request that a chat body cannot express."""
_SHARED_FIELDS = ("version", "service.name", "service.version", "deployment.environment")
"""Only these fields of a log are exported. The others may contain private data, and are not context."""


def labelled_call(turn: Turn, *, inferred_too: bool = False) -> Call:
    """Return a turn's call, labelled with its session and turn number so that an export keeps them.

    A session that was inferred is not labelled, because it can be inferred again. Pass `inferred_too` if the
    exported requests will no longer be enough for that.
    """
    session, labels = turn.session, replace(turn.call.labels, turn=turn.number)
    if session.identity is Identity.RECORDED:
        labels = replace(labels, session=session.id)
    elif session.identity is Identity.LAYOUT or inferred_too:
        labels = replace(labels, group=session.id)
    return replace(turn.call, labels=labels)


def trace_lines(calls: Sequence[Call]) -> Iterator[bytes]:
    """Yield a line for each call. Each message is serialised only once, however often it is resent."""
    to_json = cache(lambda message: dumps(noted_messages(message))[1:-1].encode())
    tools_of = cache(chat_tools)
    is_compact = _bytes_in_full(calls, to_json) > MOST_BYTES_IN_FULL
    first_written: dict[History, int] = {}
    for number, call in enumerate(calls, 1):
        snapshot, envelope, shared = call.request.snapshot, _envelope(call), 0
        if is_compact:
            earlier = _find_earlier_line(snapshot.history, number, first_written)
            envelope, shared = envelope | {"ctxdbg": COMPACT_VERSION, EARLIER: earlier}, earlier["messages"]
        opening = [Message(Role.SYSTEM, snapshot.instructions)] if snapshot.instructions else []
        messages = b",".join(map(to_json, [*opening, *snapshot.history.since(shared)]))
        rest = _nonempty({"model": call.request.model, "tools": tools_of(snapshot.tools)}) | _settings(
            call.request
        )
        yield b'%s,"request":{"messages":[%s]%s,%s\n' % (
            dumps(envelope)[:-1].encode(),
            messages,
            b"," + dumps(rest)[1:].encode() if rest else b"}",
            dumps(_outcome(call))[1:].encode(),
        )


def _bytes_in_full(calls: Sequence[Call], to_json: Callable[[Message], bytes]) -> int:
    def extended(size: int, _start: History, added: list[Message]) -> int:
        return size + sum(len(to_json(message)) for message in added)

    sizes = {EMPTY_HISTORY: 0}
    return sum(call.request.snapshot.history.fold(sizes, extended) for call in calls)


def _find_earlier_line(history: History, number: int, first_written: dict[History, int]) -> dict[str, int]:
    """Find the longest prefix of the history that an earlier line has. Note that this line has the rest."""
    for prefix in history.prefixes():
        if prefix in first_written:
            return {"id": number, "from": first_written[prefix], "messages": len(prefix)}
        first_written[prefix] = number
    return {"id": number, "messages": 0}


def restore_call(call: Call, envelope: Json, messages: list[Any], store: Store, start: History) -> Call:
    """Add the messages and the `original` details to a call that was read from an exported line."""
    original = as_dict(envelope.get(ORIGINAL))
    history = read_noted_history(messages, store)
    snapshot = call.request.snapshot._replace(history=history)
    if original.get("instructions") and history:
        opening, *later = history
        snapshot = snapshot._replace(instructions=opening.blocks, history=store.history(later))
    if start:
        snapshot = snapshot._replace(history=store.extend(start, snapshot.history))
    request = replace(
        call.request,
        snapshot=snapshot,
        api=enum_member(Api, original.get("api")) or Api.CHAT,
        settings=as_dict(original.get("settings")) or call.request.settings,
        output_limit=as_count(original.get("output_limit")),
        continues="",  # The messages already include what the server added.
        conversation="",
        missing=Missing.NOTHING,  # The `unlogged` key lists what is missing.
        client=enum_member(Client, original.get("client")),
        window=as_count(original.get("window")),
        plain_system=tuple(filter(None, map(as_count, as_list(original.get("plain_system"))))),
        cache_marks=tuple(
            _read_mark(mark, snapshot)
            for mark in dicts(original.get("cache_marks"))
            if type(mark.get("position")) is int and -2 <= mark["position"] < len(snapshot.history)
        ),
    )
    usage = replace(
        call.reply.usage,
        partial_output=original.get("partial_output") is True,
        passes=tuple(
            Pass(read_usage(billed.get("usage")), as_text(billed.get("model")))
            for billed in dicts(original.get("passes"))
        ),
        tier=as_text(original.get("tier")),
        speed=as_text(original.get("speed")),
        surcharged=original.get("surcharged") is True,
    )
    reply = replace(call.reply, usage=usage, stop=enum_member(Stop, original.get("stop")) or call.reply.stop)
    if answer := dig(envelope, "response", "choices", 0, "message"):
        reply = replace(reply, blocks=read_once(answer, read_noted_blocks, store))
    fields = tuple((name, as_text(value)) for name, value in as_dict(original.get("fields")).items())
    labels = replace(call.labels, task=as_text(original.get("task")), fields=fields)
    compaction = _compaction(as_dict(original.get("compaction")))
    return replace(call, request=request, reply=reply, labels=labels, compaction=compaction)


def _compaction(stored: Json) -> Compaction | None:
    automatic = stored.get("automatic")
    return Compaction(automatic, as_count(stored.get("tokens_before"))) if type(automatic) is bool else None


def _envelope(call: Call) -> Json:
    labels, request = call.labels, call.request
    moment = None if call.timestamp is None else datetime.fromtimestamp(call.timestamp, UTC).isoformat()
    return _nonempty(
        {
            "ctxdbg": VERSION,
            "session_id": labels.session,
            "group": labels.group,
            "run_id": labels.run,
            "user_id": labels.user,
            "agent": labels.agent,
            "parent_agent": labels.parent_agent,
            "turn": labels.turn,
            "step": labels.step,
            "timestamp": moment,
            "latency_ms": call.latency_ms,
            "url": call.url,
            "unlogged": [key for key, part in UNLOGGED.items() if part & request.missing],
            "rebuilt": request.rebuilt or None,
            "events": sorted(call.events),
        }
    )


def _settings(request: Request) -> Json:
    if request.api is Api.CHAT:
        return dict(request.settings)
    return _nonempty({"max_completion_tokens": request.output_limit})


def _outcome(call: Call) -> Json:
    request, error, usage = call.request, call.reply.error, call.reply.usage
    original = {
        "api": request.api,
        "instructions": bool(request.snapshot.instructions) or None,
        "settings": None if request.api is Api.CHAT else dict(request.settings),
        "output_limit": request.output_limit,
        "cache_marks": [_written_mark(mark, request.snapshot) for mark in request.cache_marks],
        "stop": None if call.reply.stop is Stop.UNKNOWN else call.reply.stop,
        "client": request.client,
        "window": request.window,
        "plain_system": list(request.plain_system),
        "fields": {name: value for name, value in call.labels.fields if name in _SHARED_FIELDS},
        "task": call.labels.task,
        "compaction": call.compaction
        and _nonempty(
            {"automatic": call.compaction.automatic, "tokens_before": call.compaction.tokens_before}
        ),
        "partial_output": usage.partial_output or None,
        "passes": [
            _nonempty({"usage": _usage(billed.usage), "model": billed.model}) for billed in usage.passes
        ],
        "tier": usage.tier,
        "speed": usage.speed,
        "surcharged": usage.surcharged or None,
    }
    failure = error and {"message": error.message, **_nonempty({"type": error.type, "status": error.status})}
    return _nonempty({"response": _response(call.reply), "error": failure, ORIGINAL: _nonempty(original)})


def _response(reply: Reply) -> Json:
    message = None if reply.blocks is None else noted_messages(Message(Role.ASSISTANT, reply.blocks))[0]
    choice = _nonempty({"message": message, "finish_reason": reply.stop_reason})
    body = {
        "id": reply.id,
        "model": reply.model,
        "choices": choice and [choice],
        "usage": _usage(reply.usage),
    }
    return _nonempty(body) | dict(reply.diagnostics)


def _usage(usage: Usage) -> Json:
    details = _nonempty({"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write})
    counts = {
        "prompt_tokens": usage.input,
        "completion_tokens": usage.output,
        "prompt_tokens_details": details,
        "cache_creation": _nonempty({"ephemeral_1h_input_tokens": usage.cache_write_1h}),
    }
    # The `prompt_tokens` key tells the reader which API this is. It reads zero as "not reported".
    return {"prompt_tokens": 0} | _nonempty(counts) if usage.input or usage.output else {}


def _read_mark(mark: Json, snapshot: Snapshot) -> CacheMark:
    """An older export does not say which block is marked, so it may be any of them."""
    unsaid = _has_several_blocks(snapshot, mark["position"])
    return CacheMark(mark["position"], as_text(mark.get("ttl")), mark.get("mid_message", unsaid) is True)


def _written_mark(mark: CacheMark, snapshot: Snapshot) -> Json:
    matters = mark.mid_message or _has_several_blocks(snapshot, mark.position)
    return _nonempty(mark._asdict() | {"mid_message": mark.mid_message if matters else None})


def _has_several_blocks(snapshot: Snapshot, position: int) -> bool:
    if position < 0:
        return len(snapshot.instructions if position == -1 else snapshot.tools) > 1
    return any(len(message.blocks) > 1 for message in snapshot.history.since(position)[:1])


def _nonempty(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}
