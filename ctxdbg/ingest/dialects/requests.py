"""Reads request bodies: detects their API, and builds the snapshot of what they contain."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects.blocks import CACHE_KEYS, without
from ctxdbg.ingest.dialects.clients import client_of
from ctxdbg.ingest.dialects.content import read_content
from ctxdbg.ingest.dialects.histories import read_history, read_once
from ctxdbg.ingest.dialects.tools import loaded_tools, read_tools
from ctxdbg.model import Api, Block, CacheMark, Missing, Request, Role, Snapshot, Store
from ctxdbg.support.text.json import Json, as_count, as_dict, as_list, as_text, dicts, dig, first, unwrap
from ctxdbg.support.text.regex import lazy_regex

_HISTORY_KEYS = ("messages", "contents", "input", "prompt")
_INSTRUCTION_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")
_TOOL_KEYS = ("tools", "functions")
_OUTPUT_LIMITS = ("max_completion_tokens", "max_tokens", "max_output_tokens", "maxOutputTokens", "maxTokens")
_SERVER_STATE = ("cachedContent", "cached_content")
_CONTINUING = ("previous_response_id", "previous_interaction_id")
_ENDPOINTS = (
    (lazy_regex(r"/chat/completions/?$|/api/chat$"), Api.CHAT),
    (lazy_regex(r"/responses(/compact)?/?$|/v1\w*/interactions/?$"), Api.RESPONSES),
    (lazy_regex(r"/v1/messages/?$|:(stream)?rawPredict$", re.IGNORECASE), Api.ANTHROPIC),
    (lazy_regex(r":(stream)?generateContent$", re.IGNORECASE), Api.GEMINI),
    (lazy_regex(r"/converse(-stream)?$"), Api.BEDROCK),
)
_MODEL_IN_URL = lazy_regex(r"/models/([^/:]+):|/model/(.+)/(?:converse|invoke)|/deployments/([^/]+)/")
_USER_INFO = lazy_regex(r"(?<=//)[^/]*@")


def clean_url(url: Any) -> str:
    """Remove the user info, query and fragment from a URL, because they may contain keys."""
    return _USER_INFO.sub("", as_text(url).partition("?")[0].partition("#")[0])


def api_of_url(url: str) -> Api | None:
    path = clean_url(url)
    return next((api for endpoint, api in _ENDPOINTS if endpoint.search(path)), None)


def is_request(body: Any) -> bool:
    if not isinstance(body, dict):
        return False
    if isinstance(unwrap(body.get("messages")), list) or body.get("contents"):
        return True
    if isinstance(items := body.get("input"), list) and items:
        return isinstance(items[0], dict)
    if "embed" in as_text(body.get("model")):
        return False
    if isinstance(body.get("prompt"), str) and body.get("model"):  # This is a legacy text completion.
        return True
    beside_input = {"model", "instructions", "tools", *_CONTINUING}
    return isinstance(items, str | list) and not beside_input.isdisjoint(body)


def read_request(body: Json, store: Store, url: str = "", api: Api | None = None) -> Request:
    body = _with_sdk_config(body)
    entries = unwrap(body["messages"]) if "messages" in body else first(body, *_HISTORY_KEYS)
    if entries is None:
        raise RecordError("the request has no messages, input or contents")
    entries = entries if isinstance(entries, list) else [entries]
    raw_tools = first(body, *_TOOL_KEYS) or dig(body, "toolConfig", "tools")
    raw_instructions = first(body, *_INSTRUCTION_KEYS)
    history = read_history(entries, store)
    snapshot = Snapshot(
        tools=read_once(loaded_tools(raw_tools, history), read_tools, store),
        instructions=read_once(raw_instructions, _instructions, store),
        history=history,
    )
    api = api or api_of_url(url) or _api_of_body(body, entries)
    may_have_marks = api in (Api.ANTHROPIC, Api.BEDROCK) or "gpt" not in as_text(body.get("model"))
    may_have_marks |= "prompt_cache_options" in body
    marks = _cache_marks(body, raw_tools, raw_instructions, entries) if may_have_marks else ()
    return Request(
        snapshot=snapshot,
        api=api,
        model=as_text(first(body, "model", "modelId")) or _model_in_url(url),
        settings=_settings(body),
        output_limit=_output_limit(body),
        cache_marks=marks,
        plain_system=_plain_system(entries) if marks else (),
        continues=as_text(first(body, *_CONTINUING) or dig(body, "thread", "previous_message_id")),
        conversation=_conversation(body),
        missing=_missing(body),
        client=client_of(snapshot, dig(entries, 0)),
    )


def _with_sdk_config(body: Json) -> Json:
    """Move the fields of `config` to the top level. Google's SDK puts the instructions and tools there."""
    return as_dict(body.get("config")) | without(body, "config") if "contents" in body else body


def _instructions(raw: Any) -> list[Block]:
    return read_content(as_dict(raw).get("parts", raw), Role.SYSTEM)


def _api_of_body(body: Json, entries: list[Any]) -> Api:
    if "contents" in body:
        return Api.GEMINI
    if "messages" not in body:
        return Api.RESPONSES if "input" in body else Api.CHAT
    recent = dicts(entries[:1] + entries[-3:])
    parts = [part for message in recent for part in dicts(message.get("content"))]
    if body.keys() & {"inferenceConfig", "toolConfig", "modelId"} or any(
        "type" not in part for part in parts
    ):
        return Api.BEDROCK
    if "system" in body or "anthropic_version" in body or dig(body, "tools", 0, "input_schema"):
        return Api.ANTHROPIC
    if any(part["type"] in ("tool_use", "tool_result") for part in parts):
        return Api.ANTHROPIC
    has_chat_role = any(message.get("role") in ("system", "tool") for message in recent)
    chat_only = has_chat_role or dig(body, "tools", 0, "function")
    return Api.ANTHROPIC if as_text(body.get("model")).startswith("claude") and not chat_only else Api.CHAT


def _model_in_url(url: str) -> str:
    match = _MODEL_IN_URL.search(clean_url(url))
    return unquote(next(filter(None, match.groups()))) if match else ""


@lru_cache(maxsize=1024)
def is_secret_field(name: str) -> bool:
    # Importing this loads the whole recorder, which the logs of coding agents never need.
    from ctxdbg.capture.recorder.secret_names import holds_secrets

    return holds_secrets(name)


def _settings(body: Json) -> Json:
    settings = without(body, *_HISTORY_KEYS, *_INSTRUCTION_KEYS, *_TOOL_KEYS, "model")
    settings = without(settings, "http_options", *filter(is_secret_field, settings))
    if isinstance(tool_config := settings.get("toolConfig"), dict):
        settings["toolConfig"] = without(tool_config, "tools")
    return settings


def _output_limit(body: Json) -> int | None:
    nested = as_dict(first(body, "generationConfig", "generation_config", "inferenceConfig", "options"))
    return as_count(first(body, *_OUTPUT_LIMITS) or first(nested, *_OUTPUT_LIMITS, "num_predict"))


def _conversation(body: Json) -> str:
    named = body.get("conversation")
    return as_text(named if isinstance(named, str) else dig(named, "id"))


def _missing(body: Json) -> Missing:
    # No API accepts an empty list, so the log must have left the messages out.
    if body.get("messages") == []:
        return ~Missing.NOTHING
    missing = Missing.INSTRUCTIONS if dig(body, "prompt", "id") else Missing.NOTHING
    # Ollama's /api/generate sends the history as token ids.
    has_token_history = "prompt" in body and body.get("context")
    return missing | Missing.HISTORY if has_token_history or first(body, *_SERVER_STATE) else missing


def _cache_marks(body: Json, tools: Any, instructions: Any, entries: list[Any]) -> tuple[CacheMark, ...]:
    holders = [(-2, tools), (-1, instructions), (len(entries) - 1, [body])]
    for position, entry in enumerate(entries):
        if isinstance(entry, dict) and (isinstance(entry.get("content"), list) or "cache_control" in entry):
            holders.append((position, [entry, *as_list(entry.get("content"))]))
    marks = {
        CacheMark(position, as_text(dig(part[key], "ttl")), part is not dicts(parts)[-1])
        for position, parts in holders
        for part in dicts(parts)
        for key in CACHE_KEYS
        if part.get(key)
    }
    return tuple(sorted(marks))


def _plain_system(entries: list[Any]) -> tuple[int, ...]:
    return tuple(
        position
        for position, entry in enumerate(entries[1:], 1)
        if isinstance(entry, dict) and entry.get("role") == "system" and isinstance(entry.get("content"), str)
    )
