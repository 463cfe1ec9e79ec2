"""requests, urllib3, botocore and aiohttp."""

import asyncio
import gc
import json

import aiohttp
import pytest
import requests
import urllib3

import ctxdbg
from ctxdbg.capture.recorder import record
from tests.capture.recorder.provider import ANSWER, KEY, question, recorded

HEADERS = {"authorization": f"Bearer {KEY}"}


def replies():
    return ["".join(b.text for b in turn.call.reply.blocks) for turn in ctxdbg.load("trace.jsonl").turns()]


def by_requests(url, body):
    return requests.post(url, json=body, headers=HEADERS).content


def by_requests_in_lines(url, body):
    with requests.post(url, json=body, headers=HEADERS, stream=True) as response:
        return b"\n".join(response.iter_lines(chunk_size=7))


def by_urllib3(url, body):
    return urllib3.request("POST", url, json=body, headers=HEADERS, retries=False).data


def by_urllib3_undecoded(url, body):
    response = urllib3.request("POST", url, json=body, headers=HEADERS, preload_content=False)
    return b"".join(iter(lambda: response.read(9, decode_content=False), b""))


def with_aiohttp(read):
    async def call(url, body):
        async with (
            aiohttp.ClientSession(headers=HEADERS) as session,
            session.post(url, json=body) as response,
        ):
            return await read(response)

    return lambda url, body: asyncio.run(call(url, body))


async def in_lines(response):
    return b"".join([line async for line in response.content])


async def in_pieces(response):
    return b"".join([piece async for piece in response.content.iter_chunked(7)])


CLIENTS = {
    "requests": by_requests,
    "requests in lines": by_requests_in_lines,
    "urllib3": by_urllib3,
    "urllib3 undecoded": by_urllib3_undecoded,
    "aiohttp": with_aiohttp(lambda response: response.read()),
    "aiohttp in lines": with_aiohttp(in_lines),
    "aiohttp in pieces": with_aiohttp(in_pieces),
}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("model", ["gpt-4o", "gzip"])
@pytest.mark.parametrize("client", CLIENTS)
def test_a_call_is_recorded_once_and_the_program_reads_the_same(provider, client, model, stream):
    body = question(model, stream=stream)
    unrecorded = CLIENTS[client](provider.chat_url, body)
    with record("trace.jsonl"):
        assert CLIENTS[client](provider.chat_url, body) == unrecorded
        (line,) = recorded()
    assert (line["url"], line["request"], "abandoned" in line) == (provider.chat_url, body, False)
    assert replies() == [ANSWER]


@pytest.mark.parametrize("client", ["requests", "aiohttp"])
def test_a_refusal_is_recorded_without_the_key_that_it_quotes(provider, client):
    with record("trace.jsonl"):
        CLIENTS[client](provider.chat_url, question("refuse"))
    assert recorded()[0]["status"] == 401
    assert KEY not in json.dumps(recorded())


@pytest.mark.parametrize("model", ["hang-up", "break"])
@pytest.mark.parametrize("client", ["requests", "aiohttp"])
def test_a_broken_connection_reaches_the_program_and_the_trace(provider, client, model):
    with record("trace.jsonl"), pytest.raises((requests.RequestException, aiohttp.ClientError)):
        CLIENTS[client](provider.chat_url, question(model, stream=True))
    assert recorded()[0]["error"]["type"]


def test_a_stream_that_is_dropped_is_written_as_abandoned(provider):
    with record("trace.jsonl"):
        response = requests.post(provider.chat_url, json=question("slow", stream=True), stream=True)
        assert b"Hello" in next(response.iter_lines())
        del response
        gc.collect()
        assert recorded()[0]["abandoned"] is True


@pytest.mark.slow
def test_botocore(provider):
    import botocore.session

    keys = {"aws_access_key_id": "made-up", "aws_secret_access_key": KEY, "aws_session_token": KEY}
    bedrock = botocore.session.Session().create_client(
        "bedrock-runtime", "us-east-1", endpoint_url=provider.url, **keys
    )
    with record("trace.jsonl"):
        bedrock.converse(
            modelId="amazon.nova-lite-v1:0", messages=[{"role": "user", "content": [{"text": "Hi"}]}]
        )
        answer = bedrock.invoke_model(modelId="openai.gpt-oss-20b-1:0", body=json.dumps(question()))
        assert ANSWER.encode() in answer["body"].read()
    assert replies() == [ANSWER, ANSWER]
    assert next(ctxdbg.load("trace.jsonl").turns()).model == "amazon.nova-lite-v1:0"
    assert KEY not in json.dumps(recorded())
