"""Reads a model call from a span's attributes.

It knows the attribute names of OpenTelemetry GenAI (old and new), OpenInference, Google ADK, Pydantic AI and
the Vercel AI SDK. A span often mixes them, so each value is looked up under all of its names.
"""

from typing import Any

from ctxdbg.ingest.dialects.frameworks import plain_call, plain_reply, plain_request
from ctxdbg.ingest.dialects.usage import chat_usage
from ctxdbg.ingest.formats.spans import flattened
from ctxdbg.ingest.formats.spans.logged import LoggedCall, labels_of
from ctxdbg.model import Labels, Missing, replace
from ctxdbg.support.text.json import Json, as_dict, as_list, as_text, dicts, dig, first, unwrap

DEPLOYMENT = ("service.name", "service.version", "deployment.environment", "deployment.environment.name")
"""The resource attributes by which calls can be grouped."""

_CHAT_OPERATIONS = ("chat", "text_completion", "generate_content", "completion", "responses", "response")
_OTHER_OPERATIONS = ("embeddings", "create_agent", "invoke_workflow")
_INPUTS = ("gen_ai.input.messages", "ai.prompt.messages", "gcp.vertex.agent.llm_request", "gen_ai.prompt")
_OUTPUTS = ("gen_ai.output.messages", "gcp.vertex.agent.llm_response", "gen_ai.completion")
_SESSIONS = ("gen_ai.conversation.id", "session.id", "langfuse.session.id", "gcp.vertex.agent.session_id")
_METADATA_PREFIXES = ("traceloop.association.properties.", "ai.telemetry.metadata.", "langsmith.metadata.")
_INPUT_TOKENS = (
    *("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    *("ai.usage.inputTokens", "ai.usage.promptTokens"),
)
_OUTPUT_TOKENS = (
    *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    *("ai.usage.outputTokens", "ai.usage.completionTokens"),
)
_CACHE_READS = (
    *("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"),
    *("llm.token_count.prompt_details.cache_read", "ai.usage.cachedInputTokens"),
)
_CACHE_WRITES = (
    *("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_creation_input_tokens"),
    *("gen_ai.usage.cache_write.input_tokens", "llm.token_count.prompt_details.cache_write"),
)
_COUNTS = (_INPUT_TOKENS, _OUTPUT_TOKENS, _CACHE_READS, _CACHE_WRITES)


def kind_of(attributes: Json) -> str:
    """Return `llm`, `agent` or `tool`. Any other result means that the span is none of these."""
    if kind := first(attributes, "openinference.span.kind", "langsmith.span.kind"):
        return as_text(kind).lower()
    if operation := as_text(attributes.get("ai.operationId")):
        is_call = operation.endswith((".doGenerate", ".doStream"))
        return "llm" if is_call else operation.replace("ai.toolCall", "tool")
    if operation := as_text(first(attributes, "gen_ai.operation.name", "llm.request.type")).lower():
        known = {"invoke_agent": "agent", "execute_tool": "tool"} | dict.fromkeys(_CHAT_OPERATIONS, "llm")
        # Some libraries use a custom operation name. A span with a model and usage is still a call.
        signs = (["gen_ai.request.model"], _INPUT_TOKENS, _OUTPUT_TOKENS)
        is_call = all(first(attributes, *names) for names in signs)
        return known.get(operation, "llm" if is_call and operation not in _OTHER_OPERATIONS else operation)
    if kind := attributes.get("traceloop.span.kind"):
        return as_text(kind)
    if "gen_ai.agent.name" in attributes and "gen_ai.request.model" not in attributes:
        return "agent"
    model = as_text(attributes.get("gen_ai.request.model"))
    is_call = (model and "embed" not in model) or first(attributes, *_INPUTS, "gen_ai.prompt.0.role")
    return "llm" if is_call else ""


def labels_in(attributes: Json, agent_span: str = "") -> Labels:
    """Read a span's labels. `agent_span` is the name of the span if it is an agent span."""
    metadata = {key: attributes[key] for key in DEPLOYMENT if key in attributes}
    metadata |= as_dict(unwrap(attributes.get("metadata")))
    for prefix in _METADATA_PREFIXES:
        metadata |= _under(attributes, prefix)
    labels = labels_of(metadata)
    agent = first(attributes, "gen_ai.agent.name", "agent.name")
    if agent_span and not agent:
        agent = first(attributes, "graph.node.id", "traceloop.entity.name") or agent_span.removesuffix(".run")
    return replace(
        labels,
        session=as_text(first(attributes, *_SESSIONS)) or labels.session,
        user=as_text(first(attributes, "user.id", "enduser.id", "langfuse.user.id")) or labels.user,
        # LangGraph's instrumentation logs any node with "agent" in its name as an agent.
        agent=labels.agent if labels.step else as_text(agent),
    )


def documents_in(attributes: Json) -> tuple[str, ...]:
    documents = flattened.numbered(attributes, "retrieval.documents.").values()
    return tuple(as_text(document.get("document.content")) for document in documents)


def logged_in(attributes: Json) -> LoggedCall:
    settings = as_dict(unwrap(attributes.get("llm.invocation_parameters")))
    settings = settings | _under(attributes, "gen_ai.request.")
    if continued := settings.get("previous_response.id"):
        settings["previous_response_id"] = continued
    reason = unwrap(
        first(attributes, "gen_ai.response.finish_reasons", "llm.finish_reason", "ai.response.finishReason")
    )
    logged_input, missing = _input(attributes)
    system = flattened.system_text(attributes)
    return LoggedCall(
        input=logged_input,
        output=_output(attributes),
        model=as_text(settings.get("model") or attributes.get("ai.model.id")),
        settings=settings,
        tools=_tools(attributes),
        instructions=_instructions(attributes.get("gen_ai.system_instructions")) or system,
        usage=chat_usage(*(first(attributes, *names) for names in _COUNTS)),
        stop_reason=as_text(dig(reason, 0) if isinstance(reason, list) else reason),
        response_id=as_text(first(attributes, "gen_ai.response.id", "ai.response.id")),
        response_model=as_text(first(attributes, "gen_ai.response.model", "llm.model_name")),
        missing=missing,
    )


def remedy_for(attributes: Json, scope: str) -> str:
    """Return how to make the library that wrote this span record message content."""
    if "openinference.span.kind" in attributes:
        return "Unset OPENINFERENCE_HIDE_INPUTS and the other OPENINFERENCE_HIDE_* variables."
    if "ai.operationId" in attributes:
        return "Set recordInputs and recordOutputs to true in the AI SDK's telemetry settings."
    if scope == "gcp.vertex.agent" or "gcp.vertex.agent.event_id" in attributes:
        return "Set ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true."
    if scope == "pydantic-ai":
        return "Set include_content=True in Pydantic AI's InstrumentationSettings."
    if attributes.keys() & {
        "llm.request.type",
        "llm.is_streaming",
        "gen_ai.is_streaming",
        "traceloop.workflow.name",
    }:
        return "Set TRACELOOP_TRACE_CONTENT=true."
    return (
        "Set OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and "
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only."
    )


def _under(attributes: Json, prefix: str) -> Json:
    return {key.removeprefix(prefix): value for key, value in attributes.items() if key.startswith(prefix)}


def _input(attributes: Json) -> tuple[Any, Missing]:
    """Prefer an attribute with the whole input, because SDKs keep only 128 attributes by default."""
    whole = [unwrap(attributes[key]) for key in (*_INPUTS, "input.value") if attributes.get(key)]
    if structured := next(filter(plain_request, whole), None):
        return structured, Missing.NOTHING
    messages, complete = flattened.messages(attributes, "llm.input_messages.", "gen_ai.prompt.")
    if messages:
        return messages, Missing.NOTHING if complete else Missing.HISTORY
    return next(iter(whole), None), Missing.NOTHING


def _output(attributes: Json) -> Any:
    whole = [attributes[key] for key in (*_OUTPUTS, "output.value") if attributes.get(key)]
    if structured := next(filter(plain_reply, whole), None):
        return structured
    if messages := flattened.messages(attributes, "llm.output_messages.", "gen_ai.completion.")[0]:
        return messages
    calls = [plain_call(call) for call in dicts(unwrap(attributes.get("ai.response.toolCalls")))]
    # any-agent logs either the tool calls or the text under the same name.
    calls += (
        plain_call({"name": call["tool.name"], "arguments": call.get("tool.args")})
        for call in dicts(unwrap(attributes.get("gen_ai.output")))
        if "tool.name" in call
    )
    text = first(attributes, "ai.response.text", "ai.response.object", *([] if calls else ["gen_ai.output"]))
    if text or calls:
        return {"role": "assistant", "content": text, "tool_calls": calls}
    return next(iter(whole), None)


def _tools(attributes: Json) -> Any:
    pydantic = as_dict(unwrap(attributes.get("model_request_parameters")))
    return (
        first(attributes, "gen_ai.tool.definitions", "ai.prompt.tools")
        or flattened.tools(attributes)
        or as_list(pydantic.get("function_tools")) + as_list(pydantic.get("output_tools"))
    )


def _instructions(logged: Any) -> Any:
    parts = unwrap(logged)
    return parts if dig(parts, 0, "type") else logged
