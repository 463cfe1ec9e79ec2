"""Changes a request body so that it asks for one plain answer, and has no side effects on the server."""

from typing import Any

from ctxdbg.capture.recorder.secret_names import holds_secrets
from ctxdbg.ingest.dialects import read_tools
from ctxdbg.ingest.dialects.blocks import without
from ctxdbg.model import Api
from ctxdbg.support.text.json import Json, as_dict, as_list, as_text, dicts, dig, first
from ctxdbg.support.text.regex import lazy_regex

_OUTPUT_LIMIT = 4096
"""The output limit to send to Anthropic, which requires one, if the log has none."""
_DELIVERY = ("stream", "stream_options", "n", "best_of", "background")
_CLIENT_OPTIONS = (
    *("api_base", "base_url", "api_version", "fallbacks", "user_config", "timeout", "max_retries"),
    *("extra_body", "extra_query", "http_options", "anthropic_version"),
)
"""An SDK's arguments, which a log may hold beside the body. A gateway would obey an address among them."""
_LOG_FIELDS = ("user_id", "agent", "parent_agent", "run_id", "step", "latency_ms", "duration_ms", "url")
_SERVER_FEATURES = (
    *("mcp_servers", "container", "conversation", "previous_response_id", "prompt", "agent_id"),
    *("web_search_options", "search_parameters", "enable_search", "plugins", "data_sources", "connectors"),
    *("cachedContent", "cached_content"),
)
"""Each runs a tool, changes something stored, or brings in a stored prompt that may have tools."""
_RUN_BY_CLIENT = lazy_regex(
    r"function|custom|local_shell|apply_patch|computer(_use_preview)?|(bash|text_editor|computer|memory)_\d+"
)
_DECLARATIONS = ("functionDeclarations", "function_declarations")
_TOOL_SETTINGS = ("tools", "tool_choice", "parallel_tool_calls", "toolConfig", "tool_config")


def sendable(body: Json, api: Api) -> tuple[Json, list[str]]:
    """Return the body to send, and the names of the server's tools and features that were removed.

    Only tools that are known to be run by the client stay, so a new kind of server tool is removed too.
    """
    body = body | as_dict(body.get("extra_body"))
    removed = [key for key in _SERVER_FEATURES if body.get(key)]
    secrets = filter(holds_secrets, body)
    body = without(body, *_DELIVERY, *_CLIENT_OPTIONS, *_LOG_FIELDS, *_SERVER_FEATURES, *secrets)
    if "tools" in body:
        body = _with_tools(body, _client_tools(body["tools"], removed))
    if isinstance(body.get("input"), list):
        body["input"] = _harmless_items(body["input"], removed)
    if api is Api.ANTHROPIC:
        body.setdefault("max_tokens", _OUTPUT_LIMIT)
    if api is Api.GEMINI:
        body = without(body, "model")
        for key in body.keys() & {"generationConfig", "generation_config"}:
            body[key] = without(as_dict(body[key]), "candidateCount", "candidate_count")
    return body, removed


def _client_tools(tools: Any, removed: list[str]) -> list[Json]:
    kept = []
    for tool in dicts(tools if isinstance(tools, list) else [tools]):
        kind = as_text(tool.get("type"))
        if kind == "namespace":
            members = _client_tools(tool.get("tools"), removed)
            kept += [tool | {"tools": members}] if members else []
        elif _RUN_BY_CLIENT.fullmatch(kind) or (not kind and "input_schema" in tool):
            kept.append(without(tool, "allowed_callers"))
        elif kind:
            removed.append(kind)
        else:  # Gemini has a key for each kind of tool
            removed += without(tool, *_DECLARATIONS)
            kept += [{key: tool[key]} for key in _DECLARATIONS if tool.get(key)]
    return kept


def _with_tools(body: Json, tools: list[Json]) -> Json:
    """APIs refuse an empty list of tools, and the choice of a tool that is not in it."""
    if not tools:
        return without(body, *_TOOL_SETTINGS)
    choice = as_dict(body.get("tool_choice"))
    chosen = first(as_dict(choice.get("function")) or choice, "name", "type")
    offered = ("auto", "any", "none", "allowed_tools", *(tool.name for tool in read_tools(tools)))
    return (body if chosen is None or chosen in offered else without(body, "tool_choice")) | {"tools": tools}


def _harmless_items(items: list[Any], removed: list[str]) -> list[Any]:
    kept = []
    for item in items:
        kind = dig(item, "type")
        if kind in ("mcp_approval_request", "mcp_approval_response"):
            removed.append(kind)
        elif kind in ("additional_tools", "tool_search_output"):
            kept.append(item | {"tools": _client_tools(as_list(item.get("tools")), removed)})
        else:
            kept.append(item)
    return kept
