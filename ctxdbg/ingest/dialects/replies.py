"""Reads response bodies, streamed responses and errors."""

from typing import Any

from ctxdbg.ingest.dialects import langchain
from ctxdbg.ingest.dialects.blocks import text_blocks
from ctxdbg.ingest.dialects.messages import read_message
from ctxdbg.ingest.dialects.streams import assemble, parse_events, without_wrapper
from ctxdbg.ingest.dialects.usage import read_usage
from ctxdbg.model import Block, Failure, Reply, Role, Stop, Store, replace
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, dicts, dig, first, unwrap

_NORMAL = {"stop", "tool_calls", "function_call", "completed", "end_turn", "tool_use", "stop_sequence"}
_NORMAL |= {"pause_turn", "compaction", "eos", "requires_action", "tool_call", "tool-calls", "tooluse"}
_LENGTH = {"length", "max_output_tokens", "max_tokens", "model_context_window_exceeded", "continuation"}
_UNFINISHED = {"", "in_progress", "queued"}
_DIAGNOSTICS = ("context_management", "diagnostics", "prompt_cache_diagnostics", "input_transformations")
_STREAM_STARTS = ("data:", "event:", "id:", ":", '{"model"')

_Items = list[tuple[str, list[Block]]]


def read_stop(reason: str) -> Stop:
    reason = reason.lower().removeprefix("finishreason.")
    if reason in _UNFINISHED:
        return Stop.UNKNOWN
    return Stop.NORMAL if reason in _NORMAL else Stop.LENGTH if reason in _LENGTH else Stop.OTHER


def read_reply(raw: Any, store: Store, status: int | None = None) -> Reply:
    """Read a response body, a stream (as text or as events), a bare message, or an answer in plain text."""
    body = _body(raw)
    if status is not None and status >= 400:
        return Reply(error=read_error(body or raw, status) or Failure(f"HTTP {status}", status=status))
    items = _items(body)
    blocks, reason = _answer(body, items)
    return build_reply(body, None if blocks is None else store.blocks(blocks), as_text(reason), items)


def build_reply(
    body: Json, blocks: tuple[Block, ...] | None, reason: str, items: _Items | None = None
) -> Reply:
    """Make a reply from blocks that are already read. Its usage, error and ids come from `body`."""
    error = read_error(body) if body.get("error") or body.get("type") == "error" else None
    usage = read_usage(first(body, "usage", "usageMetadata", "usage_metadata") or body)
    # In Anthropic's API, this is the usage from the start of a stream.
    if body.get("stop_reason", "") is None:
        usage = replace(usage, partial_output=True)
    if tier := body.get("service_tier"):
        usage = replace(usage, tier=as_text(tier))
    return Reply(
        blocks=None if error and not blocks else blocks,
        usage=usage,
        stop=read_stop(reason),
        stop_reason=reason,
        error=error,
        id=as_text(first(body, "id", "responseId", "response_id")),
        model=as_text(first(body, "model", "modelVersion", "model_version")),
        diagnostics={key: body[key] for key in _DIAGNOSTICS if body.get(key)},
        items=tuple((item_id, len(item_blocks)) for item_id, item_blocks in items) if items else (),
    )


def read_error(raw: Any, status: int | None = None) -> Failure | None:
    """Read an error object from any provider, or the text of an exception."""
    if not raw:
        return None
    outer = as_dict(unwrap(raw))
    error = as_dict(first(outer, "error", "Error", "body")) or outer
    error = as_dict(error.get("error")) or error
    message = first(error, "message", "Message", "detail", "error") or error or raw
    codes = (error.get("code"), error.get("type"), error.get("status"), error.get("Code"))
    statuses = (status, outer.get("status"), outer.get("status_code"), error.get("code"))
    return Failure(
        message=as_text(message),
        type=next((code for code in codes if isinstance(code, str) and code), ""),
        status=next(filter(None, map(as_count, statuses)), None),
    )


def _body(raw: Any) -> Json:
    raw = unwrap(raw)
    if isinstance(raw, str):
        if raw.lstrip().startswith(_STREAM_STARTS):
            return assemble(parse_events(raw))
        return {"role": "assistant", "content": raw}
    if isinstance(raw, list):
        return assemble(dicts(raw)) or {"output": raw}
    return langchain.plain_reply(as_dict(raw)) or without_wrapper(as_dict(raw))


def _items(body: Json) -> _Items | None:
    """Read the answer of the Responses API or of Gemini's Interactions, with the id of each item."""
    listed = body.get("output")
    if listed is None and "status" in body:
        listed = first(body, "steps", "outputs")
    if not isinstance(listed, list):
        return None
    outputs = (item for item in listed if dig(item, "type") not in ("user_input", "system_input"))
    return [(as_text(dig(item, "id")), _blocks(item) or []) for item in outputs]


def _answer(body: Json, items: _Items | None) -> tuple[list[Block] | None, Any]:
    """Return the answer's blocks and the stop reason. The blocks are None if the body has no answer."""
    if choice := as_dict(dig(body, "choices", 0)):
        return _blocks(first(choice, "message", "delta", "text")), choice.get("finish_reason")
    if candidate := as_dict(dig(body, "candidates", 0)):
        return _blocks(candidate.get("content") or {}), first(candidate, "finishReason", "finish_reason")
    if items is not None:
        reason = dig(body, "incomplete_details", "reason") or body.get("status")
        is_pending = not items and reason in ("queued", "in_progress")  # This is a background call.
        return None if is_pending else [block for _, item_blocks in items for block in item_blocks], reason
    if blocked := dig(body, "promptFeedback", "blockReason"):
        return [], blocked
    reason = first(body, "stop_reason", "stopReason", "done_reason", "finish_reason")
    if message := as_dict(dig(body, "output", "message") or body.get("message")):
        return _blocks(message), reason
    if "done" in body and "response" in body:  # Ollama's /api/generate
        return _blocks({"content": body["response"], "thinking": body.get("thinking")}), reason
    if body.keys() & {"content", "tool_calls", "parts"}:
        return _blocks(body | {"type": "message"}), reason
    text = first(body, "output_text", "text")
    return (text_blocks(Role.ASSISTANT, text) if isinstance(text, str) else None), reason


def _blocks(message: Any) -> list[Block] | None:
    return None if message is None else list(read_message(message, Role.ASSISTANT).blocks)
