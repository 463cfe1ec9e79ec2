import json
from pathlib import Path

import pytest

from ctxdbg.errors import InputError
from ctxdbg.model import Api, Missing, Stop
from tests.builders import analyse, turns_of
from tests.ingest.formats.span_files import (
    CALL,
    LOOP,
    SCHEMA,
    TOOL,
    asks,
    outline,
    read,
    seen,
    span,
    texts,
    tools,
)

ARGUMENTS = CALL["function"]["arguments"]
DEFINITION = TOOL["function"]


def flat(prefix, items):
    return {f"{prefix}.{at}.{key}": value for at, item in enumerate(items) for key, value in item.items()}


def otlp_span():
    values = [
        {"key": key, "value": {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}}
        for key, value in asks("Hello").items()
    ]
    times = {"startTimeUnixNano": "1700000001000000000", "endTimeUnixNano": "1700000001500000000"}
    return {"traceId": "tH12Hw==", "spanId": "ziprJg==", "name": "chat", "attributes": values} | times


JAEGER_SPAN = {
    "traceID": "t1",
    "spanID": "a",
    "operationName": "chat",
    "startTime": 1_700_000_001_000_000,
    "duration": 500_000,
    "tags": [{"key": key, "type": "string", "value": value} for key, value in asks("Hello").items()],
}
CONSOLE_SPAN = {
    "name": "chat",
    "context": {"trace_id": "0x01", "span_id": "0x02"},
    "start_time": "2023-11-14T22:13:21.000000Z",
    "end_time": "2023-11-14T22:13:21.500000Z",
    "attributes": asks("Hello"),
}
CONTAINERS = {
    "otlp": {"resourceSpans": [{"scopeSpans": [{"spans": [otlp_span()]}]}]},
    "otlp array": [{"resourceSpans": [{"scopeSpans": [{"spans": [otlp_span()]}]}]}],
    "tempo": {"batches": [{"instrumentationLibrarySpans": [{"spans": [otlp_span()]}]}]},
    "tempo api": {"trace": {"resourceSpans": [{"scopeSpans": [{"spans": [otlp_span()]}]}]}},
    "jaeger": {"data": [{"traceID": "t1", "spans": [JAEGER_SPAN]}]},
    "list": [span("a", asks("Hello"))],
    "console": CONSOLE_SPAN,
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers(container):
    reading = read(CONTAINERS[container], indent=2)
    (call,) = reading.calls
    assert reading.files[0].format == "otel"
    assert (texts(call), call.reply.usage.input, call.reply.blocks[0].text) == (["Hello"], 9, "Hi.")
    assert (call.timestamp, call.latency_ms) == (pytest.approx(1_700_000_001), 500)
    first_key = Path("trace.json").read_text().splitlines()[call.line]
    assert first_key.split('"')[1] in ("traceId", "traceID", "trace_id", "name")
    assert "spans" not in first_key


VOCABULARIES = {
    "openinference": {
        "openinference.span.kind": "LLM",
        "llm.tools.0.tool.json_schema": json.dumps(TOOL),
        "llm.token_count.prompt": "70",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": "Cold.",
    }
    | flat(
        "llm.input_messages",
        [
            {"message.role": "system", "message.content": "Be brief."},
            {"message.role": "user", "message.contents.0.message_content.text": "Weather?"},
            {
                "message.role": "assistant",
                "message.tool_calls.0.tool_call.id": "c1",
                "message.tool_calls.0.tool_call.function.name": "weather",
                "message.tool_calls.0.tool_call.function.arguments": ARGUMENTS,
            },
            {"message.role": "tool", "message.content": "3 degrees", "message.tool_call_id": "c1"},
        ],
    ),
    "genai": asks(answer="Cold.", tokens=70)
    | {
        "gen_ai.system_instructions": '[{"type": "text", "content": "Be brief."}]',
        "gen_ai.tool.definitions": json.dumps([TOOL]),
        "gen_ai.input.messages": [
            {"role": "user", "parts": [{"type": "text", "content": "Weather?"}]},
            {
                "role": "assistant",
                "parts": [
                    {"type": "tool_call", "id": "c1", "name": "weather", "arguments": {"city": "Oslo"}}
                ],
            },
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "3 degrees"}]},
        ],
    },
    "older genai": {"llm.request.type": "chat", "gen_ai.usage.prompt_tokens": 70}
    | flat("llm.request.functions", [DEFINITION | {"parameters": json.dumps(SCHEMA)}])
    | flat("gen_ai.completion", [{"role": "assistant", "content": "Cold."}])
    | flat(
        "gen_ai.prompt",
        [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": '[{"type": "text", "text": "Weather?"}]'},
            {"role": "assistant", "content": "null"} | flat("tool_calls", [{"id": "c1"} | CALL["function"]]),
            {"role": "tool", "content": "3 degrees", "tool_call_id": "c1"},
        ],
    ),
    "adk": {
        "gen_ai.usage.input_tokens": 70,
        "gcp.vertex.agent.llm_response": '{"content": {"role": "model", "parts": [{"text": "Cold."}]}}',
        "gcp.vertex.agent.llm_request": json.dumps(
            {
                "config": {
                    "system_instruction": "Be brief.",
                    "tools": [{"function_declarations": [DEFINITION]}],
                },
                "contents": [
                    {"role": "user", "parts": [{"text": "Weather?"}]},
                    {
                        "role": "model",
                        "parts": [
                            {"function_call": {"id": "c1", "name": "weather", "args": {"city": "Oslo"}}}
                        ],
                    },
                    {"role": "user", "parts": [{"function_response": {"id": "c1", "response": "3 degrees"}}]},
                ],
            }
        ),
    },
    "vercel": {
        "ai.operationId": "ai.streamText.doStream",
        "ai.usage.inputTokens": 70,
        "ai.response.text": "Cold.",
        "ai.prompt.tools": [
            json.dumps({"name": "weather", "description": "Look it up", "inputSchema": SCHEMA})
        ],
        "ai.prompt.messages": json.dumps(
            [
                {"role": "system", "content": "Be brief."},
                {"role": "user", "content": [{"type": "text", "text": "Weather?"}]},
                {
                    "role": "assistant",
                    "content": [
                        {
                            "type": "tool-call",
                            "toolCallId": "c1",
                            "toolName": "weather",
                            "input": {"city": "Oslo"},
                        }
                    ],
                },
                {
                    "role": "tool",
                    "content": [
                        {
                            "type": "tool-result",
                            "toolCallId": "c1",
                            "output": {"type": "text", "value": "3 degrees"},
                        }
                    ],
                },
            ]
        ),
    },
}


@pytest.mark.parametrize("vocabulary", VOCABULARIES)
def test_every_vocabulary_gives_the_same_call(vocabulary):
    (call,) = read(span("a", VOCABULARIES[vocabulary])).calls
    assert seen(call) == LOOP
    assert tools(call) == [DEFINITION]
    assert outline(call.reply.blocks) == [("assistant", "text", "Cold.", "")]
    assert call.reply.usage.input == 70
    assert call.request.api is (Api.GEMINI if vocabulary == "adk" else Api.CHAT)


def test_indices_sort_as_numbers():
    messages = flat("gen_ai.prompt", [{"role": "user", "content": f"m{at}"} for at in range(12)])
    (call,) = read(span("a", dict(sorted(messages.items())))).calls
    assert texts(call) == [f"m{at}" for at in range(12)]


def test_attributes_that_the_sdk_dropped_are_missing_history():
    late = {"llm.request.type": "chat", "gen_ai.prompt.70.role": "user", "gen_ai.prompt.70.content": "And?"}
    assert read(span("a", late)).calls[0].request.missing == Missing.HISTORY


def test_messages_in_log_records_join_their_span():
    def log(name, body):
        return {
            "trace_id": "t1",
            "span_id": "a",
            "event_name": f"gen_ai.{name}",
            "body": body,
            "attributes": {},
        }

    (call,) = read(
        log("system.message", {"content": "Be brief."}),
        log("user.message", {"content": "Weather?"}),
        span("a", {"gen_ai.operation.name": "chat"}),
        log("assistant.message", {"tool_calls": [CALL]}),
        log("tool.message", {"content": "3 degrees", "id": "c1"}),
        log("choice", {"finish_reason": "length", "message": {"content": "Co"}}),
    ).calls
    assert (seen(call), call.reply.blocks[0].text, call.reply.stop) == (LOOP, "Co", Stop.LENGTH)


@pytest.mark.parametrize(
    ("attributes", "setting"),
    [
        ({"gen_ai.operation.name": "chat"}, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"),
        ({"gen_ai.operation.name": "chat", "gen_ai.is_streaming": False}, "TRACELOOP_TRACE_CONTENT"),
        ({"openinference.span.kind": "LLM", "input.value": "__REDACTED__"}, "OPENINFERENCE_HIDE_INPUTS"),
        (
            {"gcp.vertex.agent.llm_request": "{}", "gcp.vertex.agent.event_id": "e"},
            "ADK_CAPTURE_MESSAGE_CONTENT",
        ),
        ({"ai.operationId": "ai.generateText.doGenerate"}, "recordInputs"),
        (
            {"gen_ai.input.messages": '[{"role": "user", "parts": [{"type": "text"}]}]'},
            "CAPTURE_MESSAGE_CONTENT",
        ),
    ],
)
def test_content_switched_off_says_how_to_switch_it_on(attributes, setting):
    with pytest.raises(InputError, match=setting):
        read(span("a", attributes))


def test_unusable_calls_are_reported_and_other_spans_are_not():
    reading = read(
        span("a", asks("Hello")),
        span("b", {"gen_ai.operation.name": "chat"}),
        span("c", asks() | {"gen_ai.input.messages": '[{"role": "user", "par'}),
        span("d", {"gen_ai.operation.name": "embeddings", "gen_ai.usage.input_tokens": 3}),
        span("e", {"http.method": "GET"}),
    )
    assert len(reading.calls) == 1
    assert [skipped.line for skipped in reading.skipped] == [2, 3]
    assert "cut off" in reading.skipped[1].reason


def test_a_failed_call_keeps_its_error_and_no_headers():
    attributes = asks("Hello") | {"gen_ai.request.headers": "sk-secret", "gen_ai.request.max_tokens": 5}
    failed = span("a", attributes) | {"status": {"code": 2, "message": "too long"}}
    (call,) = read(failed).calls
    assert (call.reply.error.message, call.request.output_limit) == ("too long", 5)
    assert "sk-secret" not in repr(call)


def test_a_trace_id_in_base64_is_shown_in_hex():
    (call,) = read(span("a", asks("Hello"), trace="AAECAwQFBgcICQoLDA0ODw==")).calls
    assert call.labels.group == "000102030405060708090a0b0c0d0e0f"


def test_an_output_that_was_cut_off_is_not_taken_for_the_answer():
    (call,) = read(span("a", asks("Hello") | {"gen_ai.output.messages": '[{"role": "assistant", "pa'})).calls
    assert (call.reply.blocks, call.reply.usage.input) == (None, 9)


def test_the_responses_api_is_detected_from_the_response_id():
    (call,) = read(span("a", asks("Hello") | {"gen_ai.response.id": "resp_1"})).calls
    assert call.request.api is Api.RESPONSES


def test_the_newer_names_for_cache_writes_and_a_previous_response():
    newer = {"gen_ai.usage.cache_write.input_tokens": 5, "gen_ai.request.previous_response.id": "resp_1"}
    (call,) = read(span("a", asks("Hello") | {"gen_ai.usage.input_tokens": 9} | newer)).calls
    assert (call.reply.usage.cache_write, call.request.continues) == (5, "resp_1")


def test_a_span_with_usage_and_no_messages_is_a_call():
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 900}
    reading = read(span("a", attributes))
    (call,) = reading.calls
    assert (call.reply.usage.input, seen(call), call.request.missing) == (900, [], ~Missing.NOTHING)
    assert "content was not recorded" in reading.files[0].notes[0]


def test_a_call_without_logged_messages_is_not_a_restart():
    unlogged = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 900}
    analysis = analyse([span("a", asks("Hello")), span("b", unlogged)])
    first, second = turns_of(analysis)
    assert (second.previous, analysis.events(second)) == (first, [])


def test_the_deployment_labels_its_calls():
    resource = {
        "attributes": [{"key": key, "value": {"stringValue": "2"}} for key in ("service.version", "host")]
    }
    (call,) = read(
        {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": [otlp_span()]}]}]}
    ).calls
    assert call.labels.fields == (("service.version", "2"),)


def test_a_call_under_an_unknown_operation_name_is_known_by_its_usage():
    attributes = {
        "gen_ai.operation.name": "call_llm",
        "gen_ai.request.model": "m",
        "gen_ai.input.messages": json.dumps([{"role": "user", "content": "Go"}]),
        "gen_ai.output": json.dumps([{"tool.name": "find", "tool.args": "{}"}]),
        "gen_ai.usage.input_tokens": 9,
        "gen_ai.usage.output_tokens": 2,
    }
    (call,) = read(
        span("a", attributes), span("b", attributes | {"gen_ai.operation.name": "embeddings"})
    ).calls
    assert (texts(call), [block.name for block in call.reply.blocks]) == (["Go"], ["find"])
