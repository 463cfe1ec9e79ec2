"""Finds the entries of a history that a policy must not edit or remove.

The code lists the types that it understands, and protects all others. So a type that a provider adds later is
safe too.
"""

from collections.abc import Iterator, Sequence
from enum import Flag, auto
from typing import Any

from ctxdbg.support.text.json import Json, as_dict, as_text, dicts, dig
from ctxdbg.support.text.regex import lazy_regex


class Protection(Flag):
    """The limits on what a policy may do with one message."""

    NONE = 0
    UNKNOWN = auto()
    """It contains something that we don't understand. It is never edited, and its turn is never replaced."""
    VERBATIM = auto()
    """It is never edited. For example, it refers to something by id, or it answers a call that does."""
    TIED = auto()
    """A later message refers to this one or an earlier one, so the history cannot be cut after it."""
    FOR_SCRIPT = auto()
    """It belongs to a tool call made by a server-side script. The model never reads that call's result."""
    TEMPORARY = auto()
    """It applies to one turn only."""


_KNOWN_TYPES = frozenset(
    """
    message text input_text output_text refusal thinking redacted_thinking reasoning reasoning_content
    image image_url input_image document document_url file file_url input_file search_result
    audio input_audio video video_url
    function custom tool_use tool_result tool_call function_call function_call_output
    custom_tool_call custom_tool_call_output computer_call computer_call_output shell_call shell_call_output
    local_shell_call local_shell_call_output apply_patch_call apply_patch_call_output program program_output
    web_search_call file_search_call code_interpreter_call server_tool_call server_tool_result
    mcp_call mcp_approval_request mcp_approval_response mcp_tool_use mcp_tool_result
    server_tool_use web_search_tool_result web_fetch_tool_result code_execution_tool_result
    bash_code_execution_tool_result text_editor_code_execution_tool_result
    """.split()  # noqa: SIM905
)
_KNOWN_KEYS = frozenset(
    """
    role parts text json function thought thoughtSignature thought_signature
    functionCall function_call functionResponse function_response inlineData inline_data fileData file_data
    executableCode executable_code codeExecutionResult code_execution_result
    toolUse toolResult reasoningContent cachePoint guardContent citationsContent searchResult
    image document video audio
    """.split()  # noqa: SIM905
)
"""Gemini's and Bedrock's parts have no `type`. One of these keys gives the type."""
_DATA_KEYS = ("content", "parts", "tool_calls", "input", "args", "arguments", "output", "response", "json")
"""These keys contain nested parts or application data. An id in there means nothing to the provider."""
_PAIRING_KEYS = ("id", "call_id", "tool_call_id", "tool_use_id", "toolUseId")
_ID_KEY = lazy_regex(r"(?:_id|[a-z]Id)s?$")


def find_protections(entries: Sequence[Any]) -> list[Protection]:
    """Return the limits for each entry. The entries are plain data, in the shape of any API."""
    protections: list[Protection] = []
    positions: dict[str, int] = {}
    by_id: dict[str, Protection] = {}
    earliest_needed = []
    for position, entry in enumerate(entries):
        protection, earliest = Protection.NONE, position
        for part in _parts(entry):
            fields = list(_fields(part))
            ids = {key: as_text(value) for key, value in fields if key in _PAIRING_KEYS and value}
            answered = [item_id for key, item_id in ids.items() if key != "id"]
            needed, references = _needs(part, fields)
            targets = [positions[name] for name in references if name in positions]
            # A result inherits the limits of its call, unless the call's ids refer to nothing in the history.
            inherited = needed if targets or needed is not Protection.VERBATIM else Protection.NONE
            for item_id in answered:
                needed |= by_id.get(item_id, Protection.NONE)
            if needed:
                earliest = min([earliest, *targets, *(positions.get(name, position) for name in answered)])
            for item_id in ids.values():  # LangChain lists a call twice, and only one copy names its caller.
                is_same_call = positions.get(item_id) == position
                by_id[item_id] = inherited | by_id[item_id] if is_same_call else inherited
            positions |= dict.fromkeys(ids.values(), position)
            protection |= needed
        protections.append(
            protection | Protection.TEMPORARY
            if as_dict(entry).get("clear_at") not in (None, "never")
            else protection
        )
        earliest_needed.append(earliest)
    return _with_ties(protections, earliest_needed)


def _needs(part: Json, fields: list[tuple[str, Any]]) -> tuple[Protection, list[str]]:
    """Return the limits that come from the part itself, and the ids that it may refer to."""
    wire_type = as_text(part.get("type"))
    is_known = wire_type in _KNOWN_TYPES if wire_type else not _KNOWN_KEYS.isdisjoint(part)
    # A citation refers to a document by its position in the request, so such a document must stay.
    if not is_known or any(key == "citations" and dig(value, "enabled") for key, value in fields):
        return Protection.UNKNOWN, [text for _, value in fields for text in _strings(value)]
    links = [value for key, value in fields if _ID_KEY.search(key) and key not in _PAIRING_KEYS and value]
    protection = Protection.VERBATIM if links or part.get("citations") else Protection.NONE
    if any(key == "caller" and dig(value, "type") not in (None, "direct") for key, value in fields):
        protection |= Protection.VERBATIM | Protection.FOR_SCRIPT
    return protection, list(_strings(links))


def _with_ties(protections: list[Protection], earliest_needed: list[int]) -> list[Protection]:
    earliest = len(protections)
    for position in reversed(range(len(protections))):
        if earliest <= position:
            protections[position] |= Protection.TIED
        earliest = min(earliest, earliest_needed[position])
    return protections


def _parts(holder: Any) -> Iterator[Json]:
    """Yield an entry and the parts inside it, except the output of the provider's built-in tools."""
    if not isinstance(holder, dict):
        return
    yield holder
    if holder.get("type") in (None, "message", "tool_result", "function_call_output"):
        for key in ("content", "parts", "tool_calls", "output"):
            for part in dicts(holder.get(key)):
                yield from _parts(part)


def _fields(part: Json) -> Iterator[tuple[str, Any]]:
    for key, value in part.items():
        if key not in _DATA_KEYS:
            yield str(key), value
            if isinstance(value, dict):
                yield from _fields(value)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
