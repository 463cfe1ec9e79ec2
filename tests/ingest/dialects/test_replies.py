import json

import pytest

from ctxdbg.ingest.dialects import read_reply, read_usage
from ctxdbg.model import Stop, Store, Usage


def sse(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def chunk(**delta):
    return {"choices": [{"index": 0, "delta": delta}]}


def block_delta(index, **delta):
    return {"type": "content_block_delta", "index": index, "delta": delta}


def bedrock_delta(index, **delta):
    return {"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}}


def gemini(*parts, **rest):
    return {
        "candidates": [{"content": {"parts": list(parts)}, **rest}],
        "usageMetadata": {"promptTokenCount": 9},
    }


STREAMS = {
    "chat": sse(
        chunk(content="Hel"),
        chunk(content="lo"),
        chunk(tool_calls=[{"index": 0, "id": "1", "function": {"name": "f", "arguments": '{"a"'}}]),
        chunk(tool_calls=[{"index": 0, "function": {"arguments": ":1}"}}]),
        {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]},
        {"choices": [], "usage": {"prompt_tokens": 9}},
    )
    + "data: [DONE]\n",
    "anthropic": sse(
        {"type": "message_start", "message": {"usage": {"input_tokens": 4, "cache_read_input_tokens": 5}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        block_delta(0, text="Hel"),
        block_delta(0, text="lo"),
        {
            "type": "content_block_start",
            "index": 1,
            "content_block": {"type": "tool_use", "name": "f", "input": {}},
        },
        block_delta(1, partial_json='{"a": '),
        block_delta(1, partial_json="1}"),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"input_tokens": 4}},
    ),
    "responses": sse(
        {"type": "response.output_text.delta", "output_index": 0, "delta": "Hel"},
        {"type": "response.output_text.delta", "output_index": 0, "delta": "lo"},
        {
            "type": "response.output_item.done",
            "output_index": 1,
            "item": {"type": "function_call", "name": "f", "arguments": '{"a":1}'},
        },
        {"type": "response.completed", "response": {"status": "completed", "usage": {"input_tokens": 9}}},
    ),
    "gemini": [
        gemini({"text": "Hel"}),
        gemini({"text": "lo"}, {"functionCall": {"name": "f", "args": {"a": 1}}}, finishReason="STOP"),
    ],
    "bedrock": [
        bedrock_delta(0, text="Hel"),
        bedrock_delta(0, text="lo"),
        {"contentBlockStart": {"contentBlockIndex": 1, "start": {"toolUse": {"name": "f"}}}},
        bedrock_delta(1, toolUse={"input": '{"a": 1}'}),
        {"messageStop": {"stopReason": "tool_use"}},
        {"metadata": {"usage": {"inputTokens": 9}}},
    ],
    "ollama": (
        '{"model":"m","message":{"content":"Hel"},"done":false}\n'
        '{"model":"m","message":{"content":"lo","tool_calls":[{"function":{"name":"f","arguments":{"a":1}}}]},'
        '"done":true,"done_reason":"stop","prompt_eval_count":9}\n'
    ),
}


@pytest.mark.parametrize("api", STREAMS)
def test_a_stream_is_put_together(api):
    reply = read_reply(STREAMS[api], Store())
    assert [(block.name, block.text) for block in reply.blocks] == [("", "Hello"), ("f", '{"a":1}')]
    assert (reply.usage.input, reply.stop) == (9, Stop.NORMAL)


def test_an_error_inside_a_stream_is_a_failure():
    reply = read_reply(
        sse({"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}), Store(), 200
    )
    assert (reply.error.type, reply.error.message, reply.blocks) == ("overloaded_error", "Busy", None)


def test_an_empty_answer_differs_from_an_unrecorded_one():
    empty = {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}
    assert (read_reply(empty, Store()).blocks, read_reply(empty, Store()).stop) == ((), Stop.LENGTH)
    assert read_reply({"usage": {"prompt_tokens": 3}}, Store()).blocks is None


@pytest.mark.parametrize(
    ("raw", "usage"),
    [
        ({"prompt_tokens": "100", "prompt_tokens_details": {"cached_tokens": 80}}, Usage(100, None, 80)),
        ({"prompt_tokens": 100, "cache_read_input_tokens": 80}, Usage(100, None, 80)),
        ({"input_tokens": 100, "input_tokens_details": {"cached_tokens": 80}}, Usage(100, None, 80)),
        (
            {"input_tokens": 5, "cache_read_input_tokens": 80, "cache_creation_input_tokens": 15},
            Usage(100, None, 80, 15),
        ),
        ({"inputTokens": 20, "cacheReadInputTokens": 80, "outputTokens": 2}, Usage(100, 2, 80)),
        ({"promptTokenCount": 100, "candidatesTokenCount": 2, "thoughtsTokenCount": 7}, Usage(100, 9)),
        ({"prompt_tokens": 0, "completion_tokens": 0}, Usage()),
    ],
)
def test_the_input_count_includes_the_cache_in_every_usage_shape(raw, usage):
    assert read_usage(raw) == usage
