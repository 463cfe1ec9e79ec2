"""Reads lists that were flattened into numbered attributes, such as `llm.input_messages.0.message.role`."""

from collections import defaultdict
from typing import Any

from ctxdbg.support.text.json import Json, as_text, dicts, first, unwrap

_LONGEST_INDEX = 9
_PART_TYPES = (
    "text",
    "image",
    "image_url",
    "tool_use",
    "tool_result",
    "thinking",
    "input_text",
    "output_text",
)


def numbered(attributes: Json, prefix: str) -> dict[int, Json]:
    """Collect the attributes `prefix.N.field` into a dict of fields for each N, sorted by N."""
    items: defaultdict[int, Json] = defaultdict(dict)
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, name = key.removeprefix(prefix).partition(".")
            if index.isdecimal() and len(index) <= _LONGEST_INDEX:
                items[int(index)][name] = value
    return dict(sorted(items.items()))


def messages(attributes: Json, *prefixes: str) -> tuple[list[Json], bool]:
    """Return the messages under the first prefix that has any, and True if their numbers have no gap."""
    items = next(filter(None, (numbered(attributes, prefix) for prefix in prefixes)), {})
    parsed = [_message(_without_prefix(fields, "message.")) for fields in items.values()]
    if not any(message["content"] or message["tool_calls"] for message in parsed):
        return [], True  # With content recording off, some libraries still log the roles.
    return parsed, max(items) == len(items) - 1


def system_text(attributes: Json) -> Any:
    """Return the system text. OpenInference logs separate instructions as the first message."""
    if attributes.get("llm.input_messages.0.message.role") == "system":
        return attributes.get("llm.input_messages.0.message.content")
    return None


def tools(attributes: Json) -> list[Any]:
    schemas = [fields.get("tool.json_schema") for fields in numbered(attributes, "llm.tools.").values()]
    return schemas or [
        fields | {"parameters": unwrap(first(fields, "parameters", "input_schema", "arguments"))}
        for fields in numbered(attributes, "llm.request.functions.").values()
    ]


def _without_prefix(fields: Json, prefix: str) -> Json:
    return {name.removeprefix(prefix): value for name, value in fields.items()}


def _message(fields: Json) -> Json:
    calls = [_call(call) for call in numbered(fields, "tool_calls.").values()]
    if name := first(fields, "function_call_name", "function_call.name"):
        arguments = first(fields, "function_call_arguments_json", "function_call.arguments")
        calls.append({"function": {"name": name, "arguments": arguments}})
    parts = [
        _part(_without_prefix(part, "message_content.")) for part in numbered(fields, "contents.").values()
    ]
    message = {key: fields[key] for key in ("name", "tool_call_id", "finish_reason") if key in fields}
    content = [part for part in parts if part] or _content(fields.get("content"))
    return message | {"role": fields.get("role"), "content": content, "tool_calls": calls}


def _call(fields: Json) -> Json:
    fields = _without_prefix(_without_prefix(fields, "tool_call."), "function.")
    return {"id": fields.get("id"), "function": {key: fields.get(key) for key in ("name", "arguments")}}


def _part(fields: Json) -> Json | None:
    if url := fields.get("image.image.url"):
        return {"type": "image_url", "image_url": {"url": url}}
    # A tool call is listed here only to mark its position. Its data is under `tool_calls`.
    return None if fields.get("type") == "tool_use" else {"type": "text"} | fields


def _content(content: Any) -> Any:
    """OpenLLMetry writes a list of parts as JSON, and a missing content as `null`."""
    parts = dicts(unwrap(content)) if as_text(content).startswith("[{") else []
    if parts and all(part.get("type") in _PART_TYPES for part in parts):
        return parts
    return None if content == "null" else content
