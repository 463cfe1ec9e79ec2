"""Converts LangChain's serialised messages and results to the shape of OpenAI Chat Completions."""

from typing import Any

from ctxdbg.ingest.dialects.usage import chat_usage
from ctxdbg.support.text.json import Json, as_dict, as_list, as_text, dicts, dig, first

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "system": "system",
    "tool": "tool",
    "function": "tool",
    "chat": "user",
}
_CALL_PARTS = ("tool_use", "tool_call", "tool_call_chunk", "function_call", "input_json_delta")
_STOP_KEYS = ("finish_reason", "stop_reason", "stopReason", "finishReason", "done_reason")


def is_message(raw: Json) -> bool:
    """True for a message that was written by `dumpd`, `messages_to_dict` or `model_dump`."""
    has_content = bool(raw.keys() & {"content", "data", "kwargs"})
    return "additional_kwargs" in raw or (has_content and _kind(raw) in _ROLES)


def plain_message(raw: Json) -> Json:
    fields = _fields(raw)
    extra = as_dict(fields.get("additional_kwargs"))
    message: Json = {
        key: extra[key] for key in ("reasoning_content", "function_call", "partition") if key in extra
    }
    message |= {key: value for key, value in fields.items() if key not in ("type", "additional_kwargs")}
    message["role"] = fields.get("role") or _ROLES.get(_kind(raw))
    content = fields.get("content")
    inline = [part for part in dicts(content) if part.get("type") in _CALL_PARTS]
    parsed = dicts(fields.get("tool_calls")) + dicts(fields.get("invalid_tool_calls"))
    # LangChain can store the same tool call in three places, but it sends the call only once.
    calls = (
        parsed or dicts(extra.get("tool_calls")) or [_inline_call(part) for part in inline if "name" in part]
    )
    if calls:
        message["tool_calls"] = calls
    if inline:
        parts = as_list(content)
        message["content"] = [part for part in parts if as_dict(part).get("type") not in _CALL_PARTS]
    return message


def plain_reply(raw: Json) -> Json | None:
    """Convert an `LLMResult` or a model's message to a chat completion. Return None for anything else."""
    generation = as_dict(dig(raw, "generations", 0, 0) or dig(raw, "generations", 0))
    if not generation and not is_message(raw):
        return None
    message = as_dict(generation.get("message") or {"content": generation.get("text")}) if generation else raw
    fields = _fields(message)
    details = as_dict(first(raw, "llm_output", "llmOutput")) | as_dict(generation.get("generation_info"))
    details |= as_dict(fields.get("response_metadata"))
    return {
        "id": details.get("id"),
        "model": first(details, "model_name", "model"),
        "choices": [{"message": plain_message(message), "finish_reason": first(details, *_STOP_KEYS)}],
        "usage": plain_usage(fields.get("usage_metadata")) or first(details, "token_usage", "usage"),
    }


def plain_usage(raw: Any) -> Json | None:
    """Convert LangChain's usage. Unlike Anthropic's, its `input_tokens` includes the cached tokens."""
    usage = as_dict(raw)
    cache = as_dict(usage.get("input_token_details"))
    cached = (cache.get("cache_read"), cache.get("cache_creation"))
    return chat_usage(usage.get("input_tokens"), usage.get("output_tokens"), *cached)


def _kind(raw: Json) -> str:
    name = dig(raw, "id", -1) if "lc" in raw else raw.get("type")
    return name.lower().removesuffix("chunk").removesuffix("message") if isinstance(name, str) else ""


def _fields(raw: Json) -> Json:
    return raw if "content" in raw else as_dict(first(raw, "kwargs", "data")) or raw


def _inline_call(part: Json) -> Json:
    return part | {"id": as_text(first(part, "call_id", "id"))}
