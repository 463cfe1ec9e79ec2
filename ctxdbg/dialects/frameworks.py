"""What frameworks and tracing tools log as a call's input and output, respelled as provider bodies."""

from typing import Any

from ctxdbg.dialects import langchain, parts
from ctxdbg.dialects.blocks import without
from ctxdbg.dialects.printed import repr_message
from ctxdbg.dialects.streams import assemble
from ctxdbg.jsonish import Json, as_dict, as_list, as_text, dicts, dig, first, unwrap

_MESSAGE_KEYS = frozenset({"role", "type", "lc", "parts"})
_REPLY_KEYS = frozenset({"choices", "candidates", "stop_reason", "stopReason", "done_reason"})
_ANSWERING = ("assistant", "model", "ai", None)


def plain_request(logged: Any) -> Json | None:
    """Return a body with `messages`, `input` or `contents`, or None if no messages were logged."""
    logged = unwrap(logged)
    body = logged if isinstance(logged, dict) and "role" not in logged else {"messages": logged}
    body = as_dict(body.get("kwargs")) | body  # a decorated function's arguments
    if body.get("contents"):
        return body
    key = next((key for key in ("messages", "input", "prompt") if body.get(key)), "")
    entries = unwrap(body.get(key))
    if key != "messages" and isinstance(body.get(key), str):
        entries = {"role": "user", "content": body[key]}
    entries = [entries] if isinstance(entries, dict) else as_list(entries)
    if len(entries) == 1 and isinstance(entries[0], list):  # LangChain's input is a batch of conversations
        entries = entries[0]
    entries = [repr_message(entry) or entry if isinstance(entry, str) else entry for entry in entries]
    if not any(_MESSAGE_KEYS & entry.keys() for entry in dicts(entries)):
        return None
    tools = [entry["content"] for entry in entries if _is_tool_definition(entry)]
    messages = [plain for entry in entries if not _is_tool_definition(entry) for plain in _plain(entry)]
    body = without(body, "messages", key) | ({"tools": tools} if tools else {})
    items = key == "input" or any(map(_is_responses_item, dicts(messages)))
    parts.pair_ids(messages)
    return body | {"input" if items else "messages": messages}


def plain_reply(logged: Any) -> Json | None:
    """Return a response body, or None if what was logged has no shape that we know."""
    logged = unwrap(logged)
    if isinstance(logged, list):
        return _reply_of_list(dicts(logged))
    body = as_dict(logged)
    if completion := langchain.plain_reply(body):
        return completion
    if body.keys() & _REPLY_KEYS or (body.keys() & {"id", "usage"} and isinstance(body.get("output"), list)):
        return body
    if dig(body, "content", "parts"):  # Google ADK logs the candidate alone
        return body | {"candidates": [body]}
    if _is_answer(body):
        return body | (_reply_of_list([body]) or {})
    return _reply_of_list(dicts(body.get("messages") or [body.get("message")]))


def plain_tools(logged: Any) -> list[Json]:
    tools = [as_dict(unwrap(tool)) for tool in as_list(unwrap(logged))]
    # Vercel's name for the schema; Bedrock has the same name, one level down.
    return [
        tool | {"parameters": tool["inputSchema"]} if "inputSchema" in tool else tool
        for tool in tools
        if tool
    ]


def _plain(entry: Any) -> list[Any]:
    if not isinstance(entry, dict):
        return [entry]
    if langchain.is_message(entry):
        return [langchain.plain_message(entry)]
    return parts.plain_messages(entry) if parts.has_typed_parts(entry) else [entry]


def _reply_of_list(items: list[Json]) -> Json | None:
    if not items:
        return None
    if any("choices" in item for item in items):
        return assemble(items)
    if all("toolName" in item for item in items):
        items = [{"role": "assistant", "tool_calls": list(map(parts.plain_call, items))}]
    if not all(_is_answer(item) or langchain.is_message(item) or _is_responses_item(item) for item in items):
        return None
    reason = first(items[-1], "finish_reason", "finishReason")
    if len(items) > 1 and all("finish_reason" in item for item in items) and not _has_call(items):
        items = items[:1]  # alternative answers, of which applications go on with the first
    return {"output": [plain for item in items for plain in _plain(item)], "status": reason}


def _is_answer(value: Json) -> bool:
    """A model's structured answer can have a field called `role` too."""
    speaks = bool(value.keys() & {"content", "parts", "tool_calls"})
    return speaks and bool(value.keys() & {"role", "tool_calls"}) and value.get("role") in _ANSWERING


def _has_call(messages: list[Json]) -> bool:
    return any(
        part.get("type") in ("tool_call", "reasoning")
        for each in messages
        for part in dicts(each.get("parts"))
    )


def _is_responses_item(entry: Json) -> bool:
    kind = as_text(entry.get("type"))
    return "role" not in entry and (kind == "reasoning" or kind.endswith(("_call", "_output")))


def _is_tool_definition(entry: Any) -> bool:
    """Langfuse's LangChain handler appends the tools to the messages."""
    if dig(entry, "role") != "tool" or entry.get("tool_call_id"):
        return False
    content = as_dict(entry.get("content"))
    return bool(dig(content, "function", "name")) or (
        "name" in content and bool(content.keys() & {"input_schema", "parameters"})
    )
