import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple

import pytest


class Received(NamedTuple):
    path: str
    headers: dict
    body: dict


def reply_in(path, text):
    """A response body in the API that this path belongs to."""
    if path.endswith("/messages"):
        content = [{"type": "text", "text": text}]
        return {"type": "message", "content": content, "stop_reason": "end_turn"}
    if path.endswith("/responses"):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        return {"status": "completed", "output": [item]}
    if path.endswith(":generateContent"):
        return {"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}]}
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"])).decode()
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.received.append(Received(self.path, headers, json.loads(sent)))
        answer = self.server.answer(sent)
        status, body = (200, reply_in(self.path, answer)) if isinstance(answer, str) else answer
        self.send_response(status)
        for name, value in self.server.reply_headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        self.server.received.append(Received(self.path, {}, {}))
        self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch):
    """Start a model on loopback. Its `answer` maps a request's JSON to a text, or to a status and a body."""
    monkeypatch.delenv("CTXDBG_API_KEY", raising=False)
    servers = []

    def start():
        server = HTTPServer(("127.0.0.1", 0), Handler)
        server.received, server.reply_headers = [], {"Retry-After": "0"}
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.answer = lambda sent: "90 days" if "Old policy" in sent else "30 days"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def model(serve):
    return serve()
