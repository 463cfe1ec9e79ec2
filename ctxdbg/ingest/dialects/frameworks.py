"""Converts the input and output that frameworks and tracing tools log into provider bodies.

In these names, "plain" means in the shape of a provider's API, usually OpenAI Chat Completions.
"""

import re
from collections import OrderedDict
from itertools import pairwise
from typing import Any

from ctxdbg.ingest.dialects import langchain
from ctxdbg.ingest.dialects.blocks import without
from ctxdbg.ingest.dialects.streams import assemble
from ctxdbg.support.text.json import Json, as_dict, as_list, as_text, dicts, dig, first, structure, unwrap
from ctxdbg.support.text.regex import lazy_regex

_SPEAKER = lazy_regex(r"^(system|developer|user|human|assistant|ai|tool): ", re.MULTILINE | re.IGNORECASE)
_REPR_START = lazy_regex(r"(?:id='[\w-]*+' )?role=['\"]")
_REPR_TOKEN = lazy_regex(
    r"""'(?:[^'\\]++|\\.)*+'?|"(?:[^"\\]++|\\.)*+"?|(?P<open>[(\[{])|(?P<close>[)\]}])|(?<!\S)(?P<field>\w++)="""
)
_MESSAGE_FIELDS = ("role", "content", "name", "tool_call_id", "tool_calls", "reasoning_content")

_CALLS = ("tool_call", "tool-call")
_RESULTS = ("tool_call_response", "tool-result")
_MEDIA = ("blob", "uri", "file", "binary")
_RESPONSES_ITEM_ID = "fc_"

_MESSAGE_KEYS = frozenset({"role", "type", "lc", "parts"})
_REPLY_KEYS = frozenset({"choices", "candidates", "stop_reason", "stopReason", "done_reason"})
_ANSWER_ROLES = ("assistant", "model", "ai", None)


def transcript_messages(text: str) -> list[Json]:
    """Split lines such as `user: …` into messages. Any other text is one user message."""
    if not _SPEAKER.match(text):
        return [{"role": "user", "content": text}]
    pieces = _SPEAKER.split(text)[1:]
    pairs = zip(pieces[::2], pieces[1::2], strict=True)
    return [{"role": role, "content": content.removesuffix("\n")} for role, content in pairs]


def repr_message(text: str) -> Json | None:
    """Read a printed Pydantic model: `role='user' content='Hi' name=None …`."""
    if not _REPR_START.match(text):
        return None
    depth = 0
    fields = []
    for token in _REPR_TOKEN.finditer(text):
        depth += {"open": 1, "close": -1}.get(token.lastgroup or "", 0)
        if token["field"] and not depth:
            fields.append((token["field"], token.start(), token.end()))
    message = {}
    for (name, _, start), (_, end, _) in pairwise([*fields, ("", len(text), 0)]):
        if name in _MESSAGE_FIELDS:
            literal = structure(f"[{text[start:end]}]")
            message[name] = dig(literal, 0) if literal else text[start:end].strip()
    return message


def has_typed_parts(message: Json) -> bool:
    if "parts" in message:
        return all("type" in part for part in dicts(message["parts"]))
    return any(part.get("type") in _CALLS + _RESULTS for part in dicts(message.get("content")))


def plain_messages(message: Json) -> list[Json]:
    """Convert a message with typed parts.

    Each tool result becomes a message, and the rest becomes one more.
    """
    results, calls, content = [], [], []
    for part in as_list(first(message, "parts", "content")):
        kind = as_dict(part).get("type")
        if kind in _RESULTS:
            results.append(_result(part))
        elif kind in _CALLS:
            calls.append(plain_call(part))
        else:
            content.append(_content(part))
    rest = {"role": message.get("role"), "name": message.get("name"), "content": content, "tool_calls": calls}
    return [*results, rest] if content or calls or not results else results


def plain_call(part: Json) -> Json:
    # Vercel logs the arguments as text in a reply, but as an object when it sends them back.
    arguments = unwrap(first(part, "arguments", "input", "args"))
    function = {"name": first(part, "name", "toolName"), "arguments": {} if arguments is None else arguments}
    return {"id": first(part, "id", "toolCallId"), "function": function}


def pair_ids(messages: list[Any]) -> None:
    """Repair the tool call ids in OpenLLMetry's logs. It logs a resent call with its item id instead."""
    waiting: OrderedDict[str, Json] = OrderedDict()
    for message in dicts(messages):
        waiting |= {as_text(call.get("id")): call for call in dicts(message.get("tool_calls"))}
        answered = as_text(message.get("tool_call_id"))
        if not answered or waiting.pop(answered, None) is not None:
            continue
        if (oldest := next(iter(waiting), "")).startswith(_RESPONSES_ITEM_ID):
            waiting.pop(oldest)["id"] = answered


def _result(part: Json) -> Json:
    content = first(part, "response", "result", "output")
    outcome = as_text(dig(part, "output", "type"))
    if outcome and "value" in as_dict(content):
        content = content["value"]
    return {
        "role": "tool",
        "tool_call_id": first(part, "id", "toolCallId"),
        "name": first(part, "name", "toolName"),
        "content": content,
        "is_error": outcome.startswith("error") or part.get("isError") is True,
    }


def _content(part: Any) -> Any:
    kind = as_dict(part).get("type")
    if kind in ("reasoning", "thinking"):
        return part | {"text": first(part, "content", "text")}
    if kind not in _MEDIA:
        return part
    family = as_text(first(part, "modality", "mime_type", "media_type", "mediaType")).partition("/")[0]
    wire_type = {"image": "image", "audio": "audio", "video": "video_url"}.get(family, "file")
    return {"type": wire_type, "data": first(part, "content", "uri", "file_id", "data")}


def plain_request(logged: Any) -> Json | None:
    """Return a body with `messages`, `input` or `contents`, or None if no messages were logged."""
    logged = unwrap(logged)
    body = logged if isinstance(logged, dict) and "role" not in logged else {"messages": logged}
    body = as_dict(body.get("kwargs")) | body  # A tracing decorator logs the function's arguments.
    if body.get("contents"):
        return body
    key = next((key for key in ("messages", "input", "prompt") if body.get(key)), "")
    entries = unwrap(body.get(key))
    if key != "messages" and isinstance(body.get(key), str):
        entries = {"role": "user", "content": body[key]}
    entries = [entries] if isinstance(entries, dict) else as_list(entries)
    if len(entries) == 1 and isinstance(entries[0], list):  # LangChain logs a batch of conversations.
        entries = entries[0]
    entries = [repr_message(entry) or entry if isinstance(entry, str) else entry for entry in entries]
    if not any(_MESSAGE_KEYS & entry.keys() for entry in dicts(entries)):
        return None
    tools = [entry["content"] for entry in entries if _is_tool_definition(entry)]
    messages = [plain for entry in entries if not _is_tool_definition(entry) for plain in _plain(entry)]
    body = without(body, "messages", key) | ({"tools": tools} if tools else {})
    items = key == "input" or any(map(_is_responses_item, dicts(messages)))
    pair_ids(messages)
    return body | {"input" if items else "messages": messages}


def plain_reply(logged: Any) -> Json | None:
    """Return a response body, or None if the logged output has an unknown shape."""
    logged = unwrap(logged)
    if isinstance(logged, list):
        return _reply_of_list(dicts(logged))
    body = as_dict(logged)
    if completion := langchain.plain_reply(body):
        return completion
    if body.keys() & _REPLY_KEYS or (body.keys() & {"id", "usage"} and isinstance(body.get("output"), list)):
        return body
    if dig(body, "content", "parts"):  # Google ADK logs only the candidate.
        return body | {"candidates": [body]}
    if _is_answer(body):
        return body | (_reply_of_list([body]) or {})
    return _reply_of_list(dicts(body.get("messages") or [body.get("message")]))


def plain_tools(logged: Any) -> list[Json]:
    tools = filter(None, (as_dict(unwrap(tool)) for tool in as_list(unwrap(logged))))
    # Vercel calls the schema `inputSchema`. Bedrock uses the same key, but one level deeper.
    return [tool | {"parameters": tool["inputSchema"]} if "inputSchema" in tool else tool for tool in tools]


def _plain(entry: Any) -> list[Any]:
    if not isinstance(entry, dict):
        return [entry]
    if langchain.is_message(entry):
        return [langchain.plain_message(entry)]
    return plain_messages(entry) if has_typed_parts(entry) else [entry]


def _reply_of_list(items: list[Json]) -> Json | None:
    if not items:
        return None
    if any("choices" in item for item in items):
        return assemble(items)
    if all("toolName" in item for item in items):
        items = [{"role": "assistant", "tool_calls": list(map(plain_call, items))}]
    if not all(_is_answer(item) or langchain.is_message(item) or _is_responses_item(item) for item in items):
        return None
    reason = first(items[-1], "finish_reason", "finishReason")
    if len(items) > 1 and all("finish_reason" in item for item in items) and not _has_call(items):
        items = items[:1]  # These are alternative answers. Applications continue with the first.
    return {"output": [plain for item in items for plain in _plain(item)], "status": reason}


def _is_answer(value: Json) -> bool:
    """True for a model's message. A `role` key is not enough: structured output can have one too."""
    has_content = bool(value.keys() & {"content", "parts", "tool_calls"})
    return has_content and bool(value.keys() & {"role", "tool_calls"}) and value.get("role") in _ANSWER_ROLES


def _has_call(messages: list[Json]) -> bool:
    parts = (part for message in messages for part in dicts(message.get("parts")))
    return any(part.get("type") in ("tool_call", "reasoning") for part in parts)


def _is_responses_item(entry: Json) -> bool:
    kind = as_text(entry.get("type"))
    return "role" not in entry and (kind == "reasoning" or kind.endswith(("_call", "_output")))


def _is_tool_definition(entry: Any) -> bool:
    """Langfuse's LangChain handler logs tool definitions as extra messages with the role `tool`."""
    if dig(entry, "role") != "tool" or entry.get("tool_call_id"):
        return False
    content = as_dict(entry.get("content"))
    has_schema = "name" in content and bool(content.keys() & {"input_schema", "parameters"})
    return has_schema or bool(dig(content, "function", "name"))
