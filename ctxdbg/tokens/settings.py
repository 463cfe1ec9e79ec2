"""Reads the request settings that cost tokens, in the same way for every API."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ctxdbg.support.text.json import Json, as_dict, as_text, dig, first, unwrap


class ToolChoice(NamedTuple):
    required: bool
    name: str
    serial: bool


def flattened(settings: Mapping[str, Any]) -> Json:
    """Merge in the model's settings, which Bedrock wraps in a separate field."""
    return {**as_dict(settings.get("additionalModelRequestFields")), **settings}


def tool_choice(settings: Json) -> ToolChoice:
    raw = settings.get("tool_choice") or dig(settings, "toolConfig", "toolChoice")
    choice = as_dict(raw)
    name = as_text(choice.get("name") or dig(choice, "function", "name") or dig(choice, "tool", "name"))
    required = choice.get("type", raw) in ("any", "required") or "any" in choice
    serial = choice.get("disable_parallel_tool_use") is True or settings.get("parallel_tool_calls") is False
    return ToolChoice(required, name, serial)


def response_format(settings: Json) -> Json | None:
    """Return the format of a structured answer: its `schema`, and any `name` and `description`."""
    gemini = as_dict(first(settings, "generationConfig", "generation_config")) or settings
    gemini_keys = ("responseJsonSchema", "responseSchema", "response_json_schema", "response_schema")
    places = (
        dig(settings, "response_format", "json_schema"),
        dig(settings, "text", "format"),
        dig(settings, "output_config", "format"),
        settings.get("output_format"),
        dig(settings, "outputConfig", "textFormat", "structure", "jsonSchema"),
        {"schema": first(gemini, *gemini_keys)},
    )
    for place in map(as_dict, places):
        if place.get("schema"):
            return place | {"schema": unwrap(place["schema"])}
    return None
