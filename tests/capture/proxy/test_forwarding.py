"""The client is http.client, which the recorder does not tap and which changes nothing."""

import gzip
import http.client
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import brotli
import pytest

from ctxdbg.capture.proxy.server import serving
from ctxdbg.capture.proxy.upstreams import Upstream
from ctxdbg.capture.recorder.tracefile import TraceWriter
from tests.capture.recorder.provider import ANSWER, KEY, question, recorded

CHAT = "/v1/chat/completions"


def post(port, body, path=CHAT, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    connection.request("POST", path, data, {"authorization": f"Bearer {KEY}", "connection": "close"} | named)
    return connection.getresponse()


def written(count=1):
    """A call is written just after its last byte has left."""
    for _ in range(3_000):
        if Path("trace.jsonl").read_bytes().count(b"\n") >= count:
            break
        time.sleep(0.01)
    return recorded()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("model", ["gpt-4o", "gzip", "refuse", "portal"])
def test_the_answer_passes_unchanged_and_no_key_is_written(provider, proxy, model, stream):
    body = question(model, stream=stream)
    direct, proxied = (post(port, body, f"{CHAT}?key={KEY}") for port in (provider.server_port, proxy))
    assert (proxied.status, proxied.read()) == (direct.status, direct.read())
    assert all(proxied.headers[name] == direct.headers[name] for name in ("content-type", "content-encoding"))
    (line,) = written()
    assert (line["request"], line["status"], line["url"]) == (body, direct.status, provider.chat_url)
    assert ("Hello" in json.dumps(line)) == (model in ("gpt-4o", "gzip"))
    assert KEY not in json.dumps(line)


def test_the_request_passes_unchanged_but_for_our_own_headers(provider, proxy):
    post(proxy, question(), f"{CHAT}?a=%2F+b", x_custom="1", x_ctxdbg_session="s7", x_ctxdbg_user="u1").read()
    ((path, headers),) = provider.heads
    assert path == f"{CHAT}?a=%2F+b"
    assert sorted(map(str.lower, headers)) == [
        "accept-encoding",
        "authorization",
        "content-length",
        "host",
        "x-custom",
    ]
    assert (headers["host"], headers["authorization"]) == (
        f"127.0.0.1:{provider.server_port}",
        f"Bearer {KEY}",
    )
    assert (written()[0]["session_id"], written()[0]["user_id"]) == ("s7", "u1")


@pytest.mark.parametrize(
    ("headers", "session", "agent"),
    [
        ({"x_claude_code_session_id": "c1", "x_claude_code_agent_id": "a1"}, "c1", "a1"),
        ({"session_id": "x1", "thread_id": "x1"}, "x1", None),
        ({"session_id": "x1", "thread_id": "x2"}, "x1", "x2"),
        ({"x_claude_code_session_id": "c1", "x_ctxdbg_session": "own"}, "own", None),
        ({"x_opencode_session_id": "o1"}, "o1", None),
        (
            {"x_opencode_session_id": "o2", "x_opencode_parent_session_id": "o1", "x_session_id": "o1"},
            "o1",
            "o2",
        ),
        ({"x_session_affinity": "o3", "x_parent_session_id": "o1"}, "o1", "o3"),
    ],
)
def test_the_ids_that_clients_send_label_the_call(proxy, headers, session, agent):
    post(proxy, question(), **headers).read()
    assert (written()[0]["session_id"], written()[0].get("agent")) == (session, agent)


def test_the_sub_agent_of_a_sub_agent_stays_in_the_first_session(proxy):
    for child, parent in (("child", "root"), ("grandchild", "child")):
        post(proxy, question(), x_opencode_session_id=child, x_opencode_parent_session_id=parent).read()
    labels = {line["agent"]: (line["session_id"], line.get("parent_agent")) for line in written(2)}
    assert labels == {"child": ("root", None), "grandchild": ("root", "child")}


def test_the_upstreams_path_may_be_left_out(provider, proxy):
    assert ANSWER.encode() in post(proxy, question(), "/chat/completions").read()
    assert provider.heads[0][0] == CHAT


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("br", brotli.compress)])
def test_a_compressed_request_is_recorded_as_text(proxy, encoding, compress):
    post(proxy, compress(json.dumps(question()).encode()), content_encoding=encoding).read()
    assert written()[0]["request"] == question()


def test_other_requests_pass_and_are_not_recorded(provider, proxy):
    assert post(proxy, {"input": "x"}, "/v1/embeddings").status == 200
    assert (provider.requests, recorded()) == ([{"input": "x"}], [])


def test_a_stream_is_not_held_back_and_may_be_cancelled(proxy):
    response = post(proxy, question("slow", stream=True))
    assert b"Hello" in response.readline()  # the provider is still waiting to send the rest
    response.close()
    (line,) = written()
    assert (line["abandoned"], "Hello" in line["response_sse"], "error" in line) == (True, True, False)


def test_an_answer_that_breaks_off_does_not_look_whole(proxy):
    with pytest.raises(http.client.IncompleteRead):
        post(proxy, question("break", stream=True)).read()
    assert written()[0]["error"]


def test_an_upstream_that_is_down_is_a_502():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        upstream = Upstream.parse(f"http://127.0.0.1:{unused.getsockname()[1]}")
        with serving({upstream: 0}, TraceWriter("trace.jsonl")) as ports:
            response = post(ports[upstream], question())
            assert (response.status, b"cannot reach" in response.read()) == (502, True)
    assert recorded()[0]["error"]


def test_a_hundred_calls_at_once(provider, proxy):
    with ThreadPoolExecutor(100) as pool:
        streams = list(pool.map(lambda n: post(proxy, question("slow", f"n{n}", stream=True)), range(100)))
    provider.release.set()  # only now, so all of them were open together
    assert all(stream.read().endswith(b"[DONE]\n\n") for stream in streams)
    assert len({line["request"]["messages"][0]["content"] for line in written(100)}) == 100


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "evil.example"}, 403),
        ({"host": "localhost.evil.example:80"}, 403),
        ({"upgrade": "websocket"}, 426),
        ({"content_length": str(1 << 30)}, 413),
    ],
)
def test_what_is_refused_is_not_forwarded(provider, proxy, headers, status):
    assert (post(proxy, question(), **headers).status, provider.requests) == (status, [])


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/v1/deployments/gpt/chat/completions?api-version=2024-10-21", {}),
        (CHAT, {"api_key": "made-up"}),
        (CHAT, {"authorization": "Bearer sk-or-made-up"}),
    ],
)
@pytest.mark.parametrize("is_assumed", [False, True])
def test_another_providers_key_goes_only_to_an_upstream_that_the_user_named(
    provider, path, headers, is_assumed
):
    upstream = Upstream(provider.url, is_assumed=is_assumed)
    with serving({upstream: 0}, TraceWriter("trace.jsonl")) as ports:
        status = post(ports[upstream], question(), path, **headers).status
    assert (status, len(provider.requests)) == ((421, 0) if is_assumed else (200, 1))


def test_a_request_cannot_choose_its_upstream(provider, proxy):
    assert post(proxy, question(), provider.chat_url).status == 403
    assert provider.requests == []
