import base64
import json
import struct
import zlib

import httpx

from ctxdbg.capture.recorder import record
from ctxdbg.capture.recorder.eventstream import read_events
from tests.capture.recorder.provider import question, recorded


def frame(kind, payload, header=":event-type"):
    fields = {":content-type": "application/json", header: kind}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in fields.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


def test_a_converse_stream_is_stored_as_its_events(provider):
    events = [
        {"messageStart": {"role": "assistant"}},
        {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": "Hi"}}},
        {"messageStop": {"stopReason": "end_turn"}},
    ]
    frames = [frame(*next(iter(event.items()))) for event in events]
    headers = {"content-type": "application/vnd.amazon.eventstream"}
    transport = httpx.MockTransport(lambda _: httpx.Response(200, headers=headers, content=iter(frames)))
    with record("trace.jsonl"), httpx.Client(transport=transport) as client:
        client.post(f"{provider.url}/model/nova/converse-stream", json=question())
    assert recorded()[0]["response"] == events


def test_invoke_chunks_are_unwrapped_and_exceptions_kept():
    chunk = frame("chunk", {"bytes": base64.b64encode(b'{"type":"message_start"}').decode()})
    failure = frame("throttlingException", {"message": "slow down"}, ":exception-type")
    assert read_events(chunk + failure) == [
        {"type": "message_start"},
        {"throttlingException": {"message": "slow down"}},
    ]


def test_a_cut_off_or_empty_frame_ends_the_list():
    whole = frame("messageStart", {})
    for rest in (whole[:5], whole[:-1], bytes(40)):
        assert read_events(whole + rest) == [{"messageStart": {}}]
