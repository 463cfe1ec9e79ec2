"""Joins the events of a stream into the body that the API would have returned without streaming."""

from collections import defaultdict
from typing import Any

from ctxdbg.support.text.json import Json, as_dict, as_list, as_text, dicts, dig, first, loads, structure
from ctxdbg.support.text.regex import lazy_regex

_LINE_END = lazy_regex(r"\r\n|\r|\n")
_BEDROCK_EVENTS = {"messageStart", "contentBlockStart", "contentBlockDelta", "messageStop"}
_CHAT_TEXT_FIELDS = ("content", "reasoning_content", "reasoning", "thinking", "refusal")


def parse_events(text: str) -> list[Json]:
    """Return the JSON objects in server-sent events or JSON lines. A cut-off event is left out."""
    events = []
    for line in _LINE_END.split(text):
        payload = line.removeprefix("data:").strip()
        if payload.startswith("{"):
            try:
                events.append(loads(payload))
            except ValueError:
                continue
    return events


def without_wrapper(body: Json) -> Json:
    """Remove the `response` wrapper that Gemini Code Assist puts around a response and around each event."""
    inner = as_dict(body.get("response"))
    return inner if "candidates" in inner or "usageMetadata" in inner else body


def assemble(events: list[Json]) -> Json:
    events = list(map(without_wrapper, events))
    types = {as_text(event.get("type")) for event in events}
    keys = {key for event in events for key in event}
    if types & {"message_start", "content_block_start"}:
        body = _anthropic(events)
    elif any(name.startswith("response.") for name in types):
        body = _responses(events)
    elif "candidates" in keys:
        body = _gemini(events)
    elif "event_type" in keys and keys & {"interaction", "step"}:
        body = _interaction(events)
    elif keys & _BEDROCK_EVENTS:
        body = _bedrock(events)
    elif keys & {"choices", "done"}:
        body = _chat(events)
    else:
        body = {}
    for event in events:  # An error can arrive in the stream after HTTP status 200.
        exception = next((value for key, value in event.items() if key.endswith("Exception")), None)
        if error := event.get("error") or exception or (event.get("type") == "error" and event):
            body["error"] = error
    return body


class _Pieces:
    """Collects the pieces of streamed text fields, and joins them once at the end."""

    def __init__(self) -> None:
        self._pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        self._owners: dict[int, Json] = {}

    def add(self, owner: Json, field: str, piece: Any) -> None:
        if piece:
            self._owners[id(owner)] = owner
            self._pieces[id(owner), field].append(as_text(piece))

    def join(self) -> None:
        for (owner, field), pieces in self._pieces.items():
            self._owners[owner][field] = "".join(pieces)


def _without_nulls(mapping: Any) -> Json:
    return {key: value for key, value in as_dict(mapping).items() if value is not None}


def _chat(events: list[Json]) -> Json:
    body: Json = {}
    choice: Json = {"message": {"role": "assistant"}}
    calls: dict[str, Json] = {}
    pieces = _Pieces()
    for event in events:
        body |= _without_nulls(event)
        update = next((option for option in dicts(event.get("choices")) if not option.get("index")), event)
        # A text completion, from OpenAI or Ollama, has no message object.
        plain = {"content": first(update, "text", "response"), "thinking": update.get("thinking")}
        delta = as_dict(first(update, "delta", "message")) or plain
        choice["finish_reason"] = first(update, "finish_reason", "done_reason") or choice.get("finish_reason")
        for field in _CHAT_TEXT_FIELDS:
            pieces.add(choice["message"], field, delta.get(field))
        for fragment in dicts(delta.get("tool_calls")):
            call = calls.setdefault(_call_key(fragment, calls), {"function": {}})
            call |= {key: fragment[key] for key in ("id", "extra_content") if fragment.get(key)}
            call["function"]["name"] = call["function"].get("name") or dig(fragment, "function", "name")
            pieces.add(call["function"], "arguments", dig(fragment, "function", "arguments"))
    pieces.join()
    choice["message"]["tool_calls"] = list(calls.values())
    return body | {"choices": [choice]}


def _call_key(fragment: Json, calls: dict[str, Json]) -> str:
    if (key := first(fragment, "index", "id")) is not None:
        return as_text(key)
    # With no index or id, a fragment that has a name starts a new call. Others continue the last call.
    return f"call {len(calls)}" if dig(fragment, "function", "name") or not calls else next(reversed(calls))


def _anthropic(events: list[Json]) -> Json:
    body: Json = {"type": "message"}
    blocks: defaultdict[str, Json] = defaultdict(dict)
    pieces = _Pieces()
    for event in events:
        wire_type, delta = event.get("type"), _without_nulls(event.get("delta"))
        if wire_type == "message_start":
            body |= as_dict(event.get("message"))
        elif wire_type == "message_delta":  # Its usage is a running total, so don't add it up.
            usage = as_dict(body.get("usage")) | _without_nulls(event.get("usage"))
            body |= delta | {"usage": usage, "context_management": event.get("context_management")}
        elif wire_type == "content_block_start":
            blocks[as_text(event.get("index"))] |= as_dict(event.get("content_block"))
        elif wire_type == "content_block_delta":
            for field in delta.keys() & {"text", "thinking", "signature", "content", "partial_json"}:
                pieces.add(blocks[as_text(event.get("index"))], field, delta[field])
    pieces.join()
    for block in blocks.values():
        block.setdefault("type", "text")
        if arguments := block.pop("partial_json", ""):
            block["input"] = _arguments(arguments)
    return body | {"content": list(blocks.values()) or as_list(body.get("content"))}


def _arguments(text: str) -> Any:
    """Parse streamed arguments, so that they match the later requests. Cut-off arguments stay as text."""
    parsed = structure(text)
    return text if parsed is None else parsed


def _responses(events: list[Json]) -> Json:
    body: Json = {}
    items: defaultdict[str, Json] = defaultdict(lambda: {"type": "message", "role": "assistant"})
    pieces = _Pieces()
    for event in events:
        wire_type, position = as_text(event.get("type")), as_text(event.get("output_index"))
        body = as_dict(event.get("response")) or body
        if wire_type.startswith("response.output_item."):
            items[position] = dict(as_dict(event.get("item")))
        elif wire_type == "response.output_text.delta":
            pieces.add(items[position], "content", event.get("delta"))
        elif wire_type == "response.function_call_arguments.delta":
            pieces.add(items[position], "arguments", event.get("delta"))
    pieces.join()
    return body | {"output": body.get("output") or list(items.values())}


def _gemini(events: list[Json]) -> Json:
    body: Json = {}
    candidate: Json = {}
    parts: list[Json] = []
    pieces = _Pieces()
    for event in events:
        body |= _without_nulls(event)
        candidate |= _without_nulls(dig(event, "candidates", 0))
        for part in map(_without_nulls, dicts(dig(event, "candidates", 0, "content", "parts"))):
            last = parts[-1] if parts else {}
            if "text" in part and "text" in last and part.get("thought") == last.get("thought"):
                last |= part
            else:
                parts.append(part)
            pieces.add(parts[-1], "text", part.get("text"))
    pieces.join()
    return body | {"candidates": [candidate | {"content": {"role": "model", "parts": parts}}]}


def _interaction(events: list[Json]) -> Json:
    body: Json = {"status": "in_progress"}
    steps: defaultdict[str, Json] = defaultdict(lambda: {"type": "model_output"})
    pieces = _Pieces()
    for event in events:
        body |= _without_nulls(event.get("interaction"))
        if "index" not in event:
            continue
        step, delta = steps[as_text(event["index"])], _without_nulls(event.get("delta"))
        step |= _without_nulls(event.get("step"))
        match delta.get("type"):
            case "text":
                pieces.add(step, "content", delta.get("text"))
            case "thought_summary":
                pieces.add(step, "summary", dig(delta, "content", "text"))
            case "arguments_delta":
                pieces.add(step, "arguments", delta.get("arguments"))
            case _:
                step |= delta | {"type": step["type"]}
    pieces.join()
    for step in steps.values():
        if isinstance(step.get("arguments"), str):
            step["arguments"] = _arguments(step["arguments"])
    return body | {"steps": body.get("steps") or list(steps.values())}


def _bedrock(events: list[Json]) -> Json:
    body: Json = {}
    blocks: defaultdict[str, Json] = defaultdict(dict)
    pieces = _Pieces()
    for event in events:
        body |= as_dict(first(event, "messageStop", "metadata"))
        update = as_dict(first(event, "contentBlockStart", "contentBlockDelta"))
        block = blocks[as_text(update.get("contentBlockIndex"))]
        if call := as_dict(dig(update, "start", "toolUse")):
            block["toolUse"] = dict(call)
        pieces.add(block, "text", dig(update, "delta", "text"))
        for kind in ("toolUse", "reasoningContent"):
            for field, piece in as_dict(dig(update, "delta", kind)).items():
                pieces.add(block.setdefault(kind, {}), field, piece)
    pieces.join()
    for block in blocks.values():
        if "toolUse" in block:
            block["toolUse"]["input"] = _arguments(as_text(block["toolUse"].get("input") or "{}"))
    content = [block for block in blocks.values() if block]
    return body | {"output": {"message": {"role": "assistant", "content": content}}}
