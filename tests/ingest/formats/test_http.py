import base64
import gzip
import json
import struct
import sys

import brotli
import pytest

from ctxdbg.errors import InputError
from ctxdbg.ingest.formats import http_bodies
from tests.ingest.formats.span_files import LOOP, chat, completion, outline, read, texts

CHAT_URL = "https://api.example.com/v1/chat/completions"
BODY = {"model": "gpt-4o", "messages": chat("Hello")}
if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SECRETS = [{"name": "authorization", "value": "sk-secret"}, {"name": "content-encoding", "value": "gzip"}]


def sse(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def entry(content, url=CHAT_URL, body=BODY, method="POST", status=200):
    if isinstance(content, bytes):
        content = {"text": base64.b64encode(content).decode(), "encoding": "base64"}
    private = {"headers": SECRETS, "cookies": SECRETS}
    return {
        "startedDateTime": "2023-11-14T22:13:20Z",
        "request": private | {"method": method, "url": url, "postData": {"text": json.dumps(body)}},
        "response": private | {"status": status, "content": content},
    }


def har(*entries):
    return read({"log": {"entries": entries}}, indent=1)


ANSWER = json.dumps(completion())


COMPRESSORS = (gzip.compress, brotli.compress, zstd.compress)


@pytest.mark.parametrize(
    "content", [{"text": ANSWER}, ANSWER.encode(), *(compress(ANSWER.encode()) for compress in COMPRESSORS)]
)
def test_compression_is_detected_from_the_body(content):
    (call,) = har(entry(content)).calls
    assert (texts(call), call.reply.blocks[0].text, call.timestamp, call.line) == (
        ["Hello"],
        "Hi.",
        1_700_000_000,
        4,
    )


def test_other_traffic_is_ignored_and_broken_calls_are_reported():
    reading = har(
        entry(b"\x89PNG", "https://example.com/logo.png", None, "GET"),
        entry({}, method="OPTIONS"),
        entry({}, "https://api.example.com/v1/messages/count_tokens"),
        entry({}, "https://example.com/inbox", {"messages": []}),
        entry({}, body=None),
        entry(b"\xff\xfe\xfd", "https://gateway.example.com/llm"),
    )
    assert [call.reply.blocks for call in reading.calls] == [None]
    assert ["body cannot be read" in each.reason for each in reading.skipped] == [True, False]


def test_no_header_cookie_or_query_is_kept():
    url = f"{CHAT_URL}?key=sk-secret"
    reading = har(entry({"text": f"Cannot POST {url}"}, url, status=404), entry({}, url, body=None))
    assert reading.calls[0].reply.error.status == 404
    assert "sk-secret" not in repr(reading)


def test_streamed_arguments_without_usage():
    pieces = [
        {"id": "c1", "function": {"name": "weather", "arguments": '{"city"'}},
        {"function": {"arguments": ':"Oslo"}'}},
    ]
    stream = sse(*({"choices": [{"delta": {"tool_calls": [piece | {"index": 0}]}}]} for piece in pieces))
    (call,) = har(entry({"text": stream})).calls
    assert (outline(call.reply.blocks), call.reply.usage.input) == ([LOOP[2]], None)


def test_bedrocks_binary_stream():
    def frame(name, payload):
        headers, data = (
            b"\x0b:event-type\x07" + struct.pack(">H", len(name)) + name,
            json.dumps(payload).encode(),
        )
        return struct.pack(">III", 16 + len(headers) + len(data), len(headers), 0) + headers + data + bytes(4)

    stream = frame(b"contentBlockDelta", {"delta": {"text": "Hi."}}) + frame(
        b"metadata", {"usage": {"inputTokens": 9}}
    )
    (call,) = har(entry(stream, "https://example.com/model/nova/converse-stream")).calls
    assert (call.reply.blocks[0].text, call.reply.usage.input) == ("Hi.", 9)


@pytest.mark.parametrize(("size", "count"), [(1001, 1), (900, 3)])
@pytest.mark.parametrize("compress", COMPRESSORS)
def test_bodies_that_expand_too_far_are_refused(monkeypatch, compress, size, count):
    monkeypatch.setattr(http_bodies, "LARGEST_BODY", 1000)
    monkeypatch.setattr(http_bodies, "ALL_BODIES", 2000)
    with pytest.raises(InputError, match="exceed the limit"):
        har(*[entry(compress(b" " * size))] * count)


SESSION = "0b1e6c0e-5d0a-4c7e-9a55-1f2d3c4b5a69"


@pytest.mark.parametrize("user", [f"user_1_account__session_{SESSION}", json.dumps({"session_id": SESSION})])
def test_claude_trace(user):
    stream = sse(
        {"type": "message_start", "message": {"usage": {"input_tokens": 10, "cache_read_input_tokens": 90}}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 5}},
    )
    request = {"url": "https://example.com/v1/messages?beta=true", "headers": {"x-api-key": "sk-secret"}}
    pair = {"request": request | {"body": BODY | {"metadata": {"user_id": user}}}, "logged_at": "now"}
    reading = read(
        pair | {"response": {"body_raw": stream}}, pair | {"response": {"body": completion()}}, pair
    )
    assert [call.reply.usage.input for call in reading.calls] == [100, 9, None]
    assert (reading.files[0].format, reading.calls[0].labels.session) == ("claude-trace", SESSION)
    assert "sk-secret" not in repr(reading)


def test_claude_tap_reads_each_call_on_a_websocket_and_folds_in_the_warm_up():
    create = {"type": "response.create", "model": "gpt-5"}
    sent = [
        create | {"input": chat("Rules"), "generate": False},
        create | {"input": chat("Hello"), "previous_response_id": "r0"},
        create | {"input": chat("More"), "previous_response_id": "r1"},
    ]
    received = [
        {"type": "response.completed", "response": {"id": f"r{at}", "usage": {"input_tokens": 10 + at}}}
        for at in range(3)
    ]
    request = {"method": "WEBSOCKET", "path": "/v1/responses", "body": sent[-1], "ws_events": sent}
    record = {
        "request_id": "q",
        "turn": 1,
        "request": request,
        "response": {"status": 101, "ws_events": received},
    }
    found = [(texts(call), call.request.continues, call.reply.usage.input) for call in read(record).calls]
    assert found == [(["Rules", "Hello"], "", 11), (["More"], "r1", 12)]


def test_claude_tap_over_http():
    request = {"method": "POST", "path": "/v1/chat/completions?key=sk-secret", "body": BODY}
    reading = read({"request_id": "q", "turn": 1, "request": request, "response": {"body": completion()}})
    assert (reading.files[0].format, reading.calls[0].url) == ("claude-tap", "/v1/chat/completions")
