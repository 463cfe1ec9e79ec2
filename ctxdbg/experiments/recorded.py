"""The request body of a recorded turn, ready to be sent again."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from ctxdbg.analysis import Analysis
from ctxdbg.errors import RecordError, UsageError
from ctxdbg.experiments.rebuilding import rebuilt_body
from ctxdbg.experiments.sendable import sendable
from ctxdbg.ingest.dialects import read_request
from ctxdbg.ingest.dialects.writers.choice import to_plain_data
from ctxdbg.ingest.formats.file import FileCalls, stream_calls
from ctxdbg.model import Api, Kind, Missing, Snapshot, Store, Turn
from ctxdbg.support.text.display import enumerated
from ctxdbg.support.text.json import Json, as_dict, as_list, dicts, dig

_MISSING = {
    Missing.INSTRUCTIONS: "the system prompt",
    Missing.TOOLS: "the tool definitions",
    Missing.HISTORY: "the start of the conversation",
}
_HOW_TO_RECORD = (
    "To record whole requests, run the program as: ctxdbg record --proxy -- COMMAND",
    "To send a request that is rebuilt from this log, add --approximate.",
)
_CHAT_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_NOT_IN_CHAT = ("options", "object")
"""The first is in Ollama's own requests, and the second in OpenAI's stored completions."""
_FOREIGN_PARTS = ("tool_use", "tool_result", "tool_call", "tool-call", "tool-result", "input_text", "image")


class RecordedCall(NamedTuple):
    turn: Turn
    api: Api
    model: str
    body: Json
    notes: list[str]
    """How the body differs from what the model saw, in whole sentences."""
    approximate: bool

    def with_model(self, model: str | None) -> Self:
        return self._replace(model=model or self.model)


def recorded_call(analysis: Analysis, turn: Turn, *, approximate: bool) -> RecordedCall:
    """Use the logged body if the log has it exactly as sent. Otherwise rebuild it from the snapshot."""
    request = turn.call.request
    api = Api.CHAT if request.api is Api.BEDROCK else request.api
    logged = _logged_body(analysis, turn)
    gaps = [] if logged else _gaps(turn)
    if gaps and not approximate:
        raise UsageError(f"turn {turn.number} cannot be sent as it was: {gaps[0]}", *_HOW_TO_RECORD)
    if not len(turn.snapshot.history):
        raise UsageError(f"the log holds no messages for turn {turn.number}", _HOW_TO_RECORD[0])
    notes = [f"The request is approximate: {gap}." for gap in gaps]
    if not (logged or gaps):
        notes.append("The log does not hold the request as it was sent, so it is rebuilt from its messages.")
    body, removed = sendable(logged or rebuilt_body(turn.call, api), api)
    if removed:
        notes.append(f"Left out, because the server would act on it: {enumerated(removed, 5)}.")
    return RecordedCall(turn, api, turn.model, body, notes, bool(gaps))


def _gaps(turn: Turn) -> list[str]:
    request, gaps = turn.call.request, []
    if lacking := [name for part, name in _MISSING.items() if part & request.missing]:
        gaps.append(f"the log lacks {enumerated(lacking, 3)}")
    elif request.rebuilt:
        gaps.append("the log holds events, not whole requests")
    if any(block.media or (block.encrypted and block.kind is Kind.TEXT) for block in turn.snapshot.blocks()):
        gaps.append("its images, files or encrypted summaries cannot be rebuilt")
    if request.api is Api.BEDROCK:
        gaps.append("a Bedrock Converse request can only be sent as OpenAI Chat")
    return gaps


def _logged_body(analysis: Analysis, turn: Turn) -> Json | None:
    """Read the turn's file again. A body counts only if it holds all that the model saw."""
    call, bodies = turn.call, list[Json]()
    request = call.request
    if request.missing or request.rebuilt or request.continues or request.conversation:
        return None
    if not Path(call.path).is_file():  # a pipe cannot be read twice
        return None

    def keep(line: int, body: Json) -> None:
        if line == call.line and _is_wire_format(body, request.api):
            bodies.append(to_plain_data(body))

    for _ in stream_calls(FileCalls(call.path), Store(), analysis.config.reading, on_body=keep):
        pass
    for body in bodies:  # one line may hold several calls
        with suppress(RecordError):
            read = read_request(body, Store(), call.url)
            same_call = (read.model, read.settings) == (request.model, request.settings) or len(bodies) == 1
            if same_call and _texts(read.snapshot) == _texts(turn.snapshot):
                return body
    return None


def _texts(snapshot: Snapshot) -> str:
    return "".join(block.text for block in snapshot.blocks())


def _is_wire_format(body: Json, api: Api) -> bool:
    """Frameworks and SDKs also log requests in their own formats, which no server accepts."""
    if api is Api.GEMINI:
        contents = as_list(body.get("contents"))
        return "config" not in body and all(dicts(dig(entry, "parts")) for entry in contents or [None])
    if api is Api.RESPONSES:
        items = body.get("input")
        has_chat_tools = any("function" in tool for tool in dicts(body.get("tools")))
        return not has_chat_tools and (isinstance(items, str) or all(map(_is_item, as_list(items) or [None])))
    messages, tools = as_list(body.get("messages")) or [None], body.get("tools") or []
    if api is Api.ANTHROPIC:
        return all(map(_is_anthropic_message, messages)) and all(dig(tool, "name") for tool in tools)
    is_chat = api is Api.CHAT and body.keys().isdisjoint(_NOT_IN_CHAT)
    return is_chat and all(dig(tool, "type") for tool in tools) and all(map(_is_chat_message, messages))


def _is_item(item: Any) -> bool:
    keys = as_dict(item).keys()
    return bool(keys & {"type", "content"}) and not keys & {"tool_calls", "tool_call_id", "parts"}


def _is_anthropic_message(message: Any) -> bool:
    has_typed_content = isinstance(dig(message, "content"), str | list) and None not in _part_types(message)
    return has_typed_content and message.get("role") in ("user", "assistant", "system")


def _is_chat_message(message: Any) -> bool:
    role, content = dig(message, "role"), dig(message, "content")
    calls = as_list(dig(message, "tool_calls"))
    return (
        role in _CHAT_ROLES
        and (isinstance(content, str | list) or (content is None and role == "assistant"))
        and "parts" not in message
        and not any(kind is None or kind in _FOREIGN_PARTS for kind in _part_types(message))
        and (role != "tool" or "tool_call_id" in message)
        and all(isinstance(dig(call, "function", "arguments"), str) or dig(call, "custom") for call in calls)
    )


def _part_types(message: Json) -> list[Any]:
    return [dig(part, "type") for part in as_list(message.get("content"))]
