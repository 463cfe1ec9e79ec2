"""Tool definitions, brought to one shape so that a tool is the same in every API."""

from typing import Any

from ctxdbg.dialects.blocks import CACHE_KEYS, without
from ctxdbg.model import Block, Kind, Role
from ctxdbg.text.json import Json, as_dict, as_text, dicts, dig, dumps, first

_SCHEMA_KEYS = ("parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema", "format")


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


def _definition(tool: Json) -> Block:
    function = as_dict(first(tool, "function", "toolSpec", "custom")) or tool
    name = as_text(function.get("name"))
    schema = first(function, *_SCHEMA_KEYS) or dig(function, "inputSchema", "json")
    if schema is None and (not name or tool.get("type") not in (None, "function", "custom")):
        name = name or as_text(tool.get("type")) or next(iter(tool))
        return Block(Kind.TOOL_DEFINITION, Role.SYSTEM, dumps(tool), name, server_side=True)
    shape = {"name": name, "description": as_text(function.get("description")), "parameters": schema or {}}
    return Block(Kind.TOOL_DEFINITION, Role.SYSTEM, dumps(shape), name)
