"""Lists that were flattened into numbered attributes, such as `llm.input_messages.0.message.role`."""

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
    """Return the fields of each `prefix.N.field`, by N as a number."""
    items: defaultdict[int, Json] = defaultdict(dict)
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, name = key.removeprefix(prefix).partition(".")
            if index.isdecimal() and len(index) <= _LONGEST_INDEX:
                items[int(index)][name] = value
    return dict(sorted(items.items()))


def messages(attributes: Json, *prefixes: str) -> tuple[list[Json], bool]:
    """Return the messages under the first prefix that has any, and whether none is missing among them."""
    items = next(filter(None, (numbered(attributes, prefix) for prefix in prefixes)), {})
    found = [_message(_without_prefix(fields, "message.")) for fields in items.values()]
    if not any(message["content"] or message["tool_calls"] for message in found):
        return [], True  # with content off, some instrumentations still log the roles
    return found, max(items) == len(items) - 1


def system_text(attributes: Json) -> Any:
    """OpenInference puts instructions that were sent beside the input in front of its messages."""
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
    # A call is listed among the contents for its place only, and again under `tool_calls`.
    return None if fields.get("type") == "tool_use" else {"type": "text"} | fields


def _content(content: Any) -> Any:
    """OpenLLMetry writes a list of parts as JSON, and a missing content as `null`."""
    parts = dicts(unwrap(content)) if as_text(content).startswith("[{") else []
    if parts and all(part.get("type") in _PART_TYPES for part in parts):
        return parts
    return None if content == "null" else content
