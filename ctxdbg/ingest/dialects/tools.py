"""Reads tool definitions into one shape, so that the same tool gives the same block in every API."""

from typing import Any

from ctxdbg.ingest.dialects.blocks import CACHE_KEYS, without
from ctxdbg.model import Block, History, Kind, Role
from ctxdbg.support.text.json import Json, as_dict, as_text, dicts, dig, dumps, first
from ctxdbg.support.text.regex import lazy_regex

_SCHEMA_KEYS = ("parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema", "format")
_NAME = lazy_regex(r'"(?:tool_)?name":"([^"]+)"')


def read_tools(raw: Any) -> list[Block]:
    blocks: list[Block] = []
    for tool in dicts(raw if isinstance(raw, list) else [raw]):
        if (group := first(tool, "functionDeclarations", "function_declarations")) is not None:
            blocks += read_tools(group)
        elif tool.get("type") == "namespace":
            blocks += read_tools(tool.get("tools"))
        elif definition := without(tool, *CACHE_KEYS):
            blocks.append(_definition(definition))
    return blocks


def loaded_tools(raw: Any, history: History) -> Any:
    """Leave out deferred tools. The model sees such a tool only after the history refers to it."""
    if not any(tool.get("defer_loading") for tool in dicts(raw)):
        return raw
    loaded = {name for message in history for block in message.blocks for name in _loaded_by(block)}
    return [
        tool for tool in dicts(raw) if not tool.get("defer_loading") or as_text(tool.get("name")) in loaded
    ]


def _loaded_by(block: Block) -> list[str]:
    if block.kind is Kind.TOOL_CALL:
        return [block.name]
    # Anthropic's tool search returns references. OpenAI's returns the definitions.
    is_search = block.kind is Kind.TOOL_RESULT and (
        '"type":"tool_reference"' in block.text or '"tools":[{' in block.text[:40]
    )
    return _NAME.findall(block.text) if is_search or block.name == "tool_addition" else []


def _definition(tool: Json) -> Block:
    function = as_dict(first(tool, "function", "toolSpec", "custom")) or tool
    name = as_text(function.get("name"))
    schema = first(function, *_SCHEMA_KEYS) or dig(function, "inputSchema", "json")
    if schema is None and (not name or tool.get("type") not in (None, "function", "custom")):
        name = name or as_text(tool.get("type")) or next(iter(tool))
        return Block(Kind.TOOL_DEFINITION, Role.SYSTEM, dumps(tool), name, server_side=True)
    shape = {"name": name, "description": as_text(function.get("description")), "parameters": schema or {}}
    if examples := function.get("input_examples"):
        shape["input_examples"] = examples
    return Block(Kind.TOOL_DEFINITION, Role.SYSTEM, dumps(shape), name)
