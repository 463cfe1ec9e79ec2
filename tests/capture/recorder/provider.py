"""A model provider on loopback. It answers "Hello there" in the dialect of the path, streamed on request.

The model's name picks a fault: "refuse" gives a 401 that quotes the key, "hang-up" answers nothing,
"break" stops in mid-stream, "slow" waits after the first event until `release` is set, "gzip"
compresses, "portal" answers with a web page.
"""

import json
import sys
import threading
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CTXDBG = (sys.executable, "-c", "from ctxdbg.cli import main; main()")
KEY = "sk-made-up-0123456789abcdefghij"
PIECES = ("Hello", " there")
ANSWER = "".join(PIECES)


def question(model="gpt-4o", text="Hi", **rest):
    return {"model": model, "messages": [{"role": "user", "content": text}], **rest}


def recorded(path="trace.jsonl"):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def _chat():
    head = {"id": "c1", "created": 1, "model": "gpt-4o"}
    usage = {"prompt_tokens": 80, "completion_tokens": 2, "total_tokens": 82}
    choice = {"index": 0, "message": {"role": "assistant", "content": ANSWER}, "finish_reason": "stop"}
    deltas = [{"delta": {"role": "assistant", "content": piece}} for piece in PIECES]
    deltas.append({"delta": {}, "finish_reason": "stop"})
    events = [head | {"object": "chat.completion.chunk", "choices": [{"index": 0} | d]} for d in deltas]
    events[-1]["usage"] = usage
    return head | {"object": "chat.completion", "choices": [choice], "usage": usage}, [*events, "[DONE]"]


def _responses():
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
    usage = {"input_tokens": 80, "output_tokens": 2}
    body = {"id": "r1", "object": "response", "status": "completed", "output": [item], "usage": usage}
    deltas = [{"type": "response.output_text.delta", "output_index": 0, "delta": piece} for piece in PIECES]
    return body, [*deltas, {"type": "response.completed", "response": body}]


def _anthropic():
    usage = {"input_tokens": 80, "output_tokens": 2}
    head = {"id": "m1", "type": "message", "role": "assistant", "model": "claude", "usage": usage}
    deltas = [{"type": "text_delta", "text": piece} for piece in PIECES]
    return head | {"content": [{"type": "text", "text": ANSWER}], "stop_reason": "end_turn"}, [
        {"type": "message_start", "message": head | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 2}},
        {"type": "message_stop"},
    ]


def _gemini():
    def chunk(text, **rest):
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, **rest}
        return {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 80}}

    return chunk(ANSWER, finishReason="STOP"), [chunk(PIECES[0]), chunk(PIECES[1], finishReason="STOP")]


def _converse():
    message = {"role": "assistant", "content": [{"text": ANSWER}]}
    usage = {"inputTokens": 80, "outputTokens": 2, "totalTokens": 82}
    return {"output": {"message": message}, "stopReason": "end_turn", "usage": usage}, []


def _sse(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        data = self.rfile.read(int(self.headers["content-length"]))
        request = {} if "content-encoding" in self.headers else json.loads(data)
        self.server.requests.append(request)
        self.server.heads.append((self.path, self.headers))
        model = request.get("model")
        dialects = {"/responses": _responses, "/messages": _anthropic, "enerateContent": _gemini}
        dialects["/converse"] = _converse
        body, events = next((make for part, make in dialects.items() if part in self.path), _chat)()
        if model == "hang-up":
            self.close_connection = True
        elif model == "portal":
            self._send(200, "text/html", [b"<html>Log in</html>"], model)
        elif model == "refuse":
            error = {"error": {"message": f"Incorrect API key: {self.headers['authorization']}"}}
            self._send(401, "application/json", [json.dumps(error).encode()], model)
        elif request.get("stream") or ":stream" in self.path:
            self._send(200, "text/event-stream", map(_sse, events), model)
        else:
            self._send(200, "application/json", [json.dumps(body).encode()], model)

    def _send(self, status, content_type, chunks, model):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("transfer-encoding", "chunked")
        if model == "gzip":
            self.send_header("content-encoding", "gzip")
            chunks = _gzipped(chunks)
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            if model == "break" or (model == "slow" and not self.server.release.wait(30)):
                self.close_connection = True
                return
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


def _gzipped(chunks):
    packer = zlib.compressobj(wbits=31)
    for chunk in chunks:
        yield packer.compress(chunk) + packer.flush(zlib.Z_SYNC_FLUSH)
    yield packer.flush()


class Provider(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.chat_url = f"{self.url}/v1/chat/completions"
        self.requests = []
        self.heads = []
        self.release = threading.Event()
