import asyncio
import gc
import gzip
import json
from datetime import datetime
from time import time

import pytest

from ctxdbg.capture.recorder import record
from tests.capture.recorder.provider import ANSWER, KEY, question, recorded


def test_a_call_is_written_in_the_trace_format(http, provider):
    body = {"temperature": 0, "model": "gpt-4o", "messages": [{"content": "你好", "role": "user"}]}
    before = time()
    with record("trace.jsonl"):
        response = http.post(provider.chat_url, json=body)
    [call] = recorded()
    assert list(call) == [
        "ctxdbg",
        "run_id",
        "timestamp",
        "latency_ms",
        "url",
        "request",
        "status",
        "response",
    ]
    assert json.dumps(call["request"]) == json.dumps(body)
    assert (call["ctxdbg"], call["url"], call["status"]) == (1, provider.chat_url, 200)
    assert call["response"] == response.json()
    assert before - 0.001 <= datetime.fromisoformat(call["timestamp"]).timestamp() <= time()


@pytest.mark.parametrize("model", ["gpt-4o", "gzip"])
def test_a_stream_is_recorded_as_the_program_read_it(http, provider, model):
    async def read(client):
        async with client, client.stream("POST", provider.chat_url, json=body) as response:
            return "".join([text async for text in response.aiter_text()])

    body = question(model, stream=True)
    with record("trace.jsonl"):
        with http.stream("POST", provider.chat_url, json=body) as response:
            texts = ["".join(response.iter_text()), asyncio.run(read(http.AsyncClient()))]
        assert [call["response_sse"] for call in recorded()] == texts
    assert texts[0].endswith("data: [DONE]\n\n")
    assert response.elapsed.total_seconds() > 0
    assert not any("abandoned" in call for call in recorded())


def test_a_stream_is_not_held_back(http, provider):
    body = question("slow", stream=True)
    with record("trace.jsonl"), http.stream("POST", provider.chat_url, json=body) as response:
        chunks = response.iter_text()
        assert "Hello" in next(chunks)
        provider.release.set()  # only now does the server send the rest
        assert "[DONE]" in "".join(chunks)


@pytest.mark.parametrize("ending", ["closed", "dropped", "kept"])
def test_an_abandoned_stream_is_recorded_once_as_far_as_it_got(http, provider, ending):
    with http.Client() as client:
        with record("trace.jsonl"):
            request = client.build_request("POST", provider.chat_url, json=question("slow", stream=True))
            response = client.send(request, stream=True)
            chunks = response.iter_text()
            first = next(chunks)
            if ending == "closed":
                response.close()
            elif ending == "dropped":
                del response, chunks
                gc.collect()
            assert len(recorded()) == (ending != "kept")
        if ending == "kept":
            provider.release.set()
            assert "[DONE]" in "".join(chunks)
    [call] = recorded()
    assert (call["response_sse"], call["abandoned"]) == (first, True)


@pytest.mark.parametrize("stream", [False, True])
def test_a_cancelled_call_is_recorded(http, provider, stream):
    async def call():
        async with http.AsyncClient() as client:
            request = client.build_request("POST", provider.chat_url, json=question("slow", stream=True))
            await (await client.send(request, stream=stream)).aread()

    async def cancel():
        task = asyncio.create_task(call())
        while not provider.requests:
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return recorded()

    with record("trace.jsonl"):
        [line] = asyncio.run(cancel())
    assert line.get("abandoned") or line["error"]["type"] == "CancelledError"


def test_a_failed_connection_is_recorded_and_raised(http, provider):
    with record("trace.jsonl"):
        with pytest.raises(http.RemoteProtocolError):
            http.post(provider.chat_url, json=question("hang-up"))
        with pytest.raises(http.RemoteProtocolError):
            asyncio.run(http.AsyncClient().post(provider.chat_url, json=question("hang-up")))
    assert [call["error"]["type"] for call in recorded()] == ["RemoteProtocolError"] * 2


def test_a_broken_stream_keeps_its_start_and_its_error(http, provider):
    body = question("break", stream=True)
    with (
        record("trace.jsonl"),
        http.stream("POST", provider.chat_url, json=body) as response,
        pytest.raises(http.RemoteProtocolError),
    ):
        response.read()
    [call] = recorded()
    assert "Hello" in call["response_sse"]
    assert call["error"]["type"] == "RemoteProtocolError"


def test_a_hook_that_raises_leaves_the_status_and_no_query(http, provider):
    client = http.Client(event_hooks={"response": [http.Response.raise_for_status]})
    with record("trace.jsonl"), client, pytest.raises(http.HTTPStatusError):
        client.post(f"{provider.chat_url}?tenant=acme", json=question("refuse"))
    [call] = recorded()
    assert call["status"] == 401
    assert "acme" not in json.dumps(call)


def test_a_web_page_is_an_error_and_not_an_answer(http, provider):
    with record("trace.jsonl"):
        http.post(provider.chat_url, json=question("portal"))
    [call] = recorded()
    assert "response" not in call
    assert "Log in" in call["error"]["message"]


def test_no_header_key_or_query_is_written(http, provider):
    url = provider.chat_url.replace("//", "//ann:open-sesame@") + "?key=query-key&it's=private"
    with record("trace.jsonl"):
        http.post(url, json=question(), headers={"x-team": "skunk-works"})
        http.post(provider.chat_url, json=question("refuse"), headers={"authorization": f"Bearer {KEY}"})
        with pytest.raises(http.LocalProtocolError):
            http.post(provider.chat_url, json=question(), headers={"x-api-key": f"{KEY}\n"})
    text = json.dumps(recorded())
    for secret in ("ann:", "open-sesame", "query-key", "private", "skunk-works", "x-team", KEY):
        assert secret not in text
    assert recorded()[1]["response"] == {"error": {"message": "Incorrect API key: Bearer [redacted]"}}


def test_a_request_handed_to_a_second_client_is_one_call(http, provider):
    import httpx

    def forward(request):
        inner = httpx.post(provider.chat_url, content=request.content)
        return http.Response(200, json=inner.json())

    with record("trace.jsonl"), http.Client(transport=http.MockTransport(forward)) as client:
        client.post(provider.chat_url, json=question())
    [call] = recorded()
    assert call["response"]["choices"][0]["message"]["content"] == ANSWER


def test_compressed_requests_and_json_lines_are_read(http, provider):
    lines = '{"model":"qwen3","message":{"content":"Hi"}}\n{"model":"qwen3","done":true}\n'
    transport = http.MockTransport(lambda _: http.Response(200, text=lines))
    content = gzip.compress(json.dumps(question("qwen3")).encode())
    with record("trace.jsonl"), http.Client(transport=transport) as client:
        client.post(f"{provider.url}/api/chat", content=content, headers={"content-encoding": "gzip"})
    [call] = recorded()
    assert (call["request"], call["response_sse"]) == (question("qwen3"), lines)


def test_other_requests_pass_in_silence(http, provider, ask, capsys):
    client = http.Client(transport=http.MockTransport(lambda _: http.Response(200, json={})))
    with record("trace.jsonl"), client:
        client.get(provider.chat_url)
        client.post(provider.chat_url, content=b"\xff not JSON")
        client.post(provider.chat_url, content=iter([b"{}"]))
        client.post(f"{provider.url}/v1/embeddings", json={"model": "e5", "input": "Hi"})
        ask("only this")
    assert [call["request"] for call in recorded()] == [question(text="only this")]
    assert capsys.readouterr().err == ""
