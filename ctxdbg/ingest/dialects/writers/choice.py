"""Finds the writer for a request, as an application gives it."""

from collections.abc import Mapping
from typing import Any

from ctxdbg.errors import RecordError, UsageError
from ctxdbg.ingest.dialects.requests import read_request
from ctxdbg.ingest.dialects.writers.anthropic import AnthropicWriter
from ctxdbg.ingest.dialects.writers.bedrock import BedrockWriter
from ctxdbg.ingest.dialects.writers.body import BodyWriter
from ctxdbg.ingest.dialects.writers.chat import ChatWriter
from ctxdbg.ingest.dialects.writers.gemini import GeminiWriter
from ctxdbg.ingest.dialects.writers.responses import ResponsesWriter
from ctxdbg.model import Api, Store
from ctxdbg.support.text.json import Json, dicts

_WRITERS: dict[Api, type[BodyWriter]] = {
    Api.CHAT: ChatWriter,
    Api.RESPONSES: ResponsesWriter,
    Api.ANTHROPIC: AnthropicWriter,
    Api.GEMINI: GeminiWriter,
    Api.BEDROCK: BedrockWriter,
}
_CONVERSATION_KEYS = ("messages", "input", "contents", "system", "tools", "config", "toolConfig")
_GEMINI_KEYS = ("systemInstruction", "system_instruction")
_HOW = "Policy.apply takes a request of OpenAI Chat or Responses, Anthropic, Gemini or Bedrock Converse."


def writer_for(request: Any, api: Api | None = None) -> BodyWriter:
    if not isinstance(request, Mapping):
        raise UsageError(f"the request is a {type(request).__name__}, not a mapping", _HOW)
    try:
        body = {k: plain(v) if k in (*_CONVERSATION_KEYS, *_GEMINI_KEYS) else v for k, v in request.items()}
        read = read_request(body, Store(), api=api or _api_of(body))
        return _WRITERS[read.api](body, read)
    except (RecordError, RecursionError) as error:
        raise UsageError(f"the request cannot be read: {error}", _HOW) from None


def plain(value: Any) -> Any:
    """Copy a value, with the SDKs' own objects as data: people append replies to their history."""
    if isinstance(value, Mapping):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "model_dump") and not isinstance(value, type):
        fields = type(value).model_fields
        local = getattr(value, "__api_exclude__", ())
        # Not `model_dump`: it copies what it cannot spell, such as a client or a function given as a tool.
        return {
            (fields[name].alias or name) if name in fields else name: plain(inner)
            for name, inner in value
            if inner is not None and name not in local
        }
    return value


def _api_of(body: Json) -> Api | None:
    """Look at the whole history, since one tool call anywhere in it decides how it must be written."""
    if "messages" not in body and body.get("contents") is not None:
        return Api.GEMINI
    if "messages" not in body and isinstance(body.get("input"), str | list):
        return Api.RESPONSES
    if not isinstance(messages := body.get("messages"), list):
        raise UsageError("the request has no list of messages, input or contents", _HOW)
    for position, message in enumerate(messages):
        if not isinstance(message, dict) or "role" not in message:
            raise UsageError(f"messages[{position}] has no role", _HOW)
    if any(message["role"] in ("tool", "function") or "tool_calls" in message for message in messages):
        return Api.CHAT
    types = {part.get("type") for message in messages for part in dicts(message.get("content"))}
    if None in types:
        return Api.BEDROCK
    return Api.ANTHROPIC if types & {"tool_use", "tool_result"} else None
