"""Chooses the writer for a request that an application passes in."""

from collections.abc import Mapping
from typing import Any

from ctxdbg.errors import RecordError, UsageError
from ctxdbg.ingest.dialects.requests import read_request
from ctxdbg.ingest.dialects.writers.body import BodyWriter
from ctxdbg.ingest.dialects.writers.chat import ChatWriter
from ctxdbg.ingest.dialects.writers.providers import (
    AnthropicWriter,
    BedrockWriter,
    GeminiWriter,
    ResponsesWriter,
)
from ctxdbg.model import Api, Store
from ctxdbg.support.text.json import Json, dicts

_WRITERS: dict[Api, type[BodyWriter]] = {
    Api.CHAT: ChatWriter,
    Api.RESPONSES: ResponsesWriter,
    Api.ANTHROPIC: AnthropicWriter,
    Api.GEMINI: GeminiWriter,
    Api.BEDROCK: BedrockWriter,
}
_CONTEXT_KEYS = {"messages", "input", "contents", "system", "tools", "config", "toolConfig"}
_CONTEXT_KEYS |= {*GeminiWriter.instruction_keys}
_HINT = "Policy.apply takes a request of OpenAI Chat or Responses, Anthropic, Gemini or Bedrock Converse."


def writer_for(request: Any, api: Api | None = None) -> BodyWriter:
    if not isinstance(request, Mapping):
        raise UsageError(f"the request is a {type(request).__name__}, not a mapping", _HINT)
    try:
        body = {
            key: to_plain_data(value) if key in _CONTEXT_KEYS else value for key, value in request.items()
        }
        parsed = read_request(body, Store(), api=api or _api_of(body))
        return _WRITERS[parsed.api](body, parsed)
    except (RecordError, RecursionError) as error:
        raise UsageError(f"the request cannot be read: {error}", _HINT) from None


def to_plain_data(value: Any) -> Any:
    """Copy a value, and convert SDK objects to dicts. Applications often append those to their history."""
    if isinstance(value, Mapping):
        return {key: to_plain_data(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain_data(item) for item in value]
    if hasattr(value, "model_dump") and not isinstance(value, type):
        fields = type(value).model_fields
        local = getattr(value, "__api_exclude__", ())
        # Don't call `model_dump`: it copies values that are not data, such as a client or a tool function.
        return {
            (fields[name].alias or name) if name in fields else name: to_plain_data(inner)
            for name, inner in value
            if inner is not None and name not in local
        }
    return value


def _api_of(body: Json) -> Api | None:
    """Detect the API. Check the whole history, because a single tool call anywhere can decide it."""
    if "messages" not in body and body.get("contents") is not None:
        return Api.GEMINI
    if "messages" not in body and isinstance(body.get("input"), str | list):
        return Api.RESPONSES
    if not isinstance(messages := body.get("messages"), list):
        raise UsageError("the request has no list of messages, input or contents", _HINT)
    for position, message in enumerate(messages):
        if not isinstance(message, dict) or "role" not in message:
            raise UsageError(f"messages[{position}] has no role", _HINT)
    if any(message["role"] in ("tool", "function") or "tool_calls" in message for message in messages):
        return Api.CHAT
    types = {part.get("type") for message in messages for part in dicts(message.get("content"))}
    if None in types:
        return Api.BEDROCK
    return Api.ANTHROPIC if types & {"tool_use", "tool_result"} else None
