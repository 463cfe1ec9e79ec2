"""The typed parts of OpenTelemetry GenAI and the Vercel AI SDK, respelled as Chat Completions."""

from collections import OrderedDict
from typing import Any

from ctxdbg.jsonish import Json, as_dict, as_list, as_text, dicts, dig, first, unwrap

_CALLS = ("tool_call", "tool-call")
_RESULTS = ("tool_call_response", "tool-result")
_MEDIA = ("blob", "uri", "file", "binary")
_RESPONSES_ITEM_ID = "fc_"


def has_typed_parts(message: Json) -> bool:
    if "parts" in message:
        return all("type" in part for part in dicts(message["parts"]))
    return any(part.get("type") in _CALLS + _RESULTS for part in dicts(message.get("content")))


def plain_messages(message: Json) -> list[Json]:
    """Return a message for each tool result, then one for the rest."""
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
    # Vercel logs arguments as text in a reply and as an object when it sends them back.
    arguments = unwrap(first(part, "arguments", "input", "args"))
    function = {"name": first(part, "name", "toolName"), "arguments": {} if arguments is None else arguments}
    return {"id": first(part, "id", "toolCallId"), "function": function}


def pair_ids(messages: list[Any]) -> None:
    """Mend OpenLLMetry's log of the Responses API, where a resent call has its item's id, not its own."""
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
