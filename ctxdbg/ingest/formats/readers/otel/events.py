"""Reads the messages that a library sends as events or log records, and not in the span's attributes."""

from typing import Any

from ctxdbg.ingest.formats.readers.otel.containers import LogEvent
from ctxdbg.support.text.json import Json, as_dict, dicts, first, unwrap

_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "developer", "user", "assistant", "tool")}
_WITH_ATTRIBUTES = (
    "gen_ai.client.inference.operation.details",
    "gen_ai.content.prompt",
    "gen_ai.content.completion",
)
_PART_KEYS = frozenset({"type", "text", "toolUse", "toolResult", "reasoningContent", "image"})


def as_attributes(events: list[LogEvent]) -> Json:
    """Convert events into the attributes that the span would have if it contained the messages."""
    attributes: Json = {}
    inputs = [_message(_ROLES[event.name], event.fields) for event in events if event.name in _ROLES]
    if any(message["content"] for message in inputs):
        attributes["gen_ai.input.messages"] = inputs
    for event in reversed(events):
        if event.name in _WITH_ATTRIBUTES:
            attributes |= event.fields
        elif event.name == "gen_ai.choice":
            logged = unwrap(event.fields.get("message"))
            answer = _message("assistant", as_dict(logged) or {"content": event.fields.get("message")})
            answer["finish_reason"] = event.fields.get("finish_reason")
            attributes["gen_ai.output.messages"] = [answer]
    return attributes


def _message(role: str, fields: Json) -> Json:
    content = _content(fields.get("content"))
    holds_results = any("toolResult" in part for part in dicts(content))
    return {
        "role": "user" if holds_results else fields.get("role") or role,
        "content": content,
        "tool_calls": unwrap(fields.get("tool_calls")),
        "tool_call_id": first(fields, "id", "tool_call_id") if role == "tool" else None,
    }


def _content(logged: Any) -> Any:
    """An event's attributes are flat, so a list of parts arrives as JSON."""
    parts = dicts(unwrap(logged))
    return parts if parts and all(_PART_KEYS & part.keys() for part in parts) else logged
