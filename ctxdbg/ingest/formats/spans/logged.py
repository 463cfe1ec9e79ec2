"""Makes a call from the pieces that a tracing tool logs."""

from typing import Any

from msgspec import Struct, field

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects.frameworks import plain_reply, plain_request, plain_tools, transcript_messages
from ctxdbg.ingest.dialects.replies import read_stop
from ctxdbg.ingest.formats.base import Source, read_exchange, short_values
from ctxdbg.ingest.formats.spans.span import Span, SpanDetail
from ctxdbg.model import Api, Call, Kind, Labels, Missing, Reply, Request, Snapshot, replace
from ctxdbg.support.text.json import TOO_DEEP, Json, as_dict, as_text, dig, first, unwrap
from ctxdbg.support.text.regex import lazy_regex

_HIDDEN = ("__REDACTED__", "redacted-by-litellm")
# Tools log a client's whole configuration. Keep only these settings: others can hold secrets or ids.
_SETTINGS = (
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "temperature", "top_p", "tool_choice"),
    *("parallel_tool_calls", "response_format", "text", "thinking", "reasoning", "reasoning_effort"),
    *("truncation", "previous_response_id", "conversation", "prompt_cache_key", "context_management"),
    *("previous_interaction_id", "service_tier", "speed", "prompt_cache_options"),
)
_BODY = (
    *("messages", "input", "contents", "system", "instructions", "system_instruction", "systemInstruction"),
    *(
        "model",
        "modelId",
        "tools",
        "functions",
        "toolConfig",
        "inferenceConfig",
        "generationConfig",
        "options",
    ),
    *("cache_control", "cachedContent", "cached_content", *_SETTINGS),
)
_JSON_OPENING = lazy_regex(r'(?:\[\s*+){1,2}\{\s*+"|\{\s*+"(?:messages|model|input|id|choices|generations)"')
_FRAMEWORK_KEYS = ("langgraph_", "checkpoint_", "ls_", "lc_")


class LoggedCall(Struct):
    """A call as a tracing tool logs it. `input` and `output` can have any shape; other fields fill gaps."""

    input: Any = None
    output: Any = None
    model: str = ""
    settings: Json = field(default_factory=dict)
    tools: Any = None
    instructions: Any = None
    usage: Json | None = None
    error: Any = None
    stop_reason: str = ""
    response_id: str = ""
    response_model: str = ""
    missing: Missing = Missing.NOTHING


def attach_call(source: Source, span: Span, logged: LoggedCall) -> None:
    """Make this span a model call. An error is only stored, because an outer span may have the input."""
    span.call = Call(source.path, span.line, Request(Snapshot()))
    try:
        response = plain_reply(logged.output) or _answer(logged.output)
        body, detail = _messages(logged.input)
        call = read_exchange(
            source,
            span.line,
            _completed(body, logged, response),
            response,
            error=logged.error,
            usage=logged.usage,
            timestamp=span.start,
            latency_ms=round((span.end - span.start) * 1000, 1) if span.start and span.end else None,
        )
    except (RecordError, RecursionError) as error:
        span.fault = str(error) if isinstance(error, RecordError) else TOO_DEEP
        return
    reply = _reply(call.reply, logged)
    # Tools log the input of the Responses API as if it were a chat. Only the reply shows the real API.
    from_responses = reply.id.startswith("resp_") or dig(response, "object") == "response"
    request = replace(
        call.request,
        api=Api.RESPONSES if from_responses else call.request.api,
        missing=call.request.missing | logged.missing,
        rebuilt=detail is SpanDetail.TEXT,
    )
    span.call = replace(call, request=request, reply=reply)
    span.detail = detail if _has_content(request) else SpanDetail.NONE


def labels_of(metadata: Any) -> Labels:
    """Read the metadata that applications and LangGraph attach to a run."""
    known = as_dict(unwrap(metadata))
    # The namespace has a `node:task id` entry for each nested graph. The last is the running node.
    path = as_text(known.get("langgraph_checkpoint_ns")).split("|")[:-1]
    graphs = ["", "", *(name for step in path if not (name := step.partition(":")[0]).isdigit())]
    return Labels(
        session=as_text(first(known, "session_id", "thread_id", "conversation_id", "sessionId")),
        user=as_text(first(known, "user_id", "userId")),
        agent=as_text(known.get("lc_agent_name")) or graphs[-1],
        parent_agent="" if known.get("lc_agent_name") else graphs[-2],
        step=as_text(known.get("langgraph_node")),
        fields=short_values(
            {key: value for key, value in known.items() if not key.startswith(_FRAMEWORK_KEYS)}
        ),
    )


def _messages(logged: Any) -> tuple[Json, SpanDetail]:
    if body := plain_request(logged):
        return body, SpanDetail.MESSAGES
    value = unwrap(logged)
    if _is_cut_off(value):
        raise RecordError("the tracing tool cut off the call's input, because it was too long")
    text = dig(value, "prompts", 0) or value
    if isinstance(text, str) and text.strip():
        return {"messages": transcript_messages(text)}, SpanDetail.TEXT
    if value and as_dict(value).keys().isdisjoint(_BODY):
        raise RecordError("the call's input contains no messages")
    return {"messages": []}, SpanDetail.NONE


def _is_cut_off(value: Any) -> bool:
    """True if an unparsed text starts like a request body or a list of messages."""
    return isinstance(value, str) and _JSON_OPENING.match(value) is not None


def _has_content(request: Request) -> bool:
    """With content recording off, tools still log each message's role, with no text or a placeholder."""
    blocks = (block for message in reversed(request.snapshot.history) for block in message.blocks)
    texts = (block.text for block in blocks if block.kind is not Kind.TOOL_CALL)
    return any(text and text not in _HIDDEN for text in texts)


def _answer(logged: Any) -> Json | None:
    """Treat an output of unknown shape as the model's answer. Tools log structured output already parsed."""
    if not unwrap(logged) or logged in _HIDDEN or _is_cut_off(unwrap(logged)):
        return None
    return {"role": "assistant", "content": as_text(logged)}


def _completed(body: Json, logged: LoggedCall, response: Json | None) -> Json:
    # This response repeats the request.
    echo = response if response and response.get("object") == "response" else {}
    body = (as_dict(body.get("config")) if "contents" in body else {}) | body
    settings = ((key, logged.settings.get(key)) for key in _SETTINGS)
    request = {key: unwrap(value) for key, value in settings if value not in (None, "")}
    request |= {key: value for key in _BODY if (value := body.get(key)) is not None}
    request["model"] = request.get("model") or logged.model or logged.response_model
    tools_setting = first(logged.settings, "tools", "functions")
    candidates = (request.get("tools"), logged.tools, tools_setting, echo.get("tools"))
    if tools := next(filter(None, map(plain_tools, candidates)), None):
        request["tools"] = tools
    instructions = logged.instructions or first(logged.settings, "instructions", "system_instruction")
    key = "messages" if "messages" in request else "input"
    if (
        key in request
        and not _has_instructions(request, key)
        and (text := instructions or echo.get("instructions"))
    ):
        request[key] = [{"role": "system", "content": text}, *request[key]]
    return request


def _has_instructions(body: Json, key: str) -> bool:
    return bool(first(body, "system", "instructions")) or dig(body, key, 0, "role") == "system"


def _reply(reply: Reply, logged: LoggedCall) -> Reply:
    reason = reply.stop_reason or logged.stop_reason
    return replace(
        reply,
        stop=read_stop(reason),
        stop_reason=reason,
        id=reply.id or logged.response_id,
        model=reply.model or logged.response_model,
    )
