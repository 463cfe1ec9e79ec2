import json

import pytest

from ctxdbg.capture.recorder.credentials import SafeRequest
from tests.capture.recorder.provider import KEY, question

URL = "http://127.0.0.1/v1/responses"


def test_keys_in_a_body_are_masked_and_function_definitions_are_not():
    function = {
        "type": "function",
        "parameters": {"properties": {"api_key": {}, "headers": {"type": "object"}}},
    }
    remote = {
        "type": "mcp",
        "server_url": f"{URL}?t=secret-1",
        "headers": {"Authorization": "Bearer secret-2"},
    }
    body = question(
        api_key="secret-3",
        tools=[function, remote],
        mcp_servers=[{"name": "files", "authorization_token": "secret-4"}],
        data_sources=[{"parameters": {"authentication": {"type": "api_key", "key": "secret-5"}}}],
    )
    request = SafeRequest(URL, [], body)
    assert "secret" not in json.dumps(request.body)
    assert list(request.body) == list(body)
    assert request.body["tools"][0] == function
    assert request.body["mcp_servers"][0]["name"] == "files"
    assert "secret" not in request.mask_error("bad: secret-2, secret-3, secret-4, secret-5")


def test_a_real_key_is_masked_even_in_a_message():
    request = SafeRequest(URL, [("x-goog-api-key", KEY)], question())
    assert request.mask_line(f'"API_KEY={KEY}"'.encode()) == b'"API_KEY=[redacted]"'


def test_placeholder_keys_and_request_ids_garble_nothing():
    thread = "0b9f6c0e-5f0e-4c55-9a52-3f1d2f6c7a11"
    request = SafeRequest(
        URL, [("authorization", "Bearer not-needed"), ("idempotency-key", thread)], question()
    )
    line = f'"a visa is not-needed in {thread}"'.encode()
    assert request.mask_line(line) == line


@pytest.mark.parametrize(
    "extra",
    [
        {
            "tools": [
                {
                    "type": "shell",
                    "environment": {"network_policy": {"domain_secrets": [{"value": "s3cr3t"}]}},
                }
            ]
        },
        {"tools": [{"exaAiSearch": {"apiKey": "s3cr3t"}}]},
        {"tools": [{"type": "retrieval", "parallel_ai_search_config": {"api_key": "s3cr3t"}}]},
        {
            "tools": [
                {"retrieval": {"externalApi": {"authConfig": {"apiKeyConfig": {"apiKeyString": "s3cr3t"}}}}}
            ]
        },
        {"azure_ad_token": "s3cr3t"},
        {"extra_body": {"account": {"private_key": "s3cr3t"}}},
    ],
)
def test_a_key_is_masked_wherever_a_body_holds_it(extra):
    assert "s3cr3t" not in str(SafeRequest("http://a/v1/responses", [], {"model": "m", **extra}).body)


def test_what_only_sounds_like_a_key_stays():
    schema = {"type": "object", "properties": {"password": {"type": "string"}}}
    body = {
        "max_tokens": 5,
        "eos_token": "</s>",
        "prompt_cache_key": "k",
        "tools": [{"input_schema": schema}],
    }
    assert SafeRequest("http://a/v1/messages", [], body).body == body


@pytest.mark.parametrize(
    "extra",
    [
        {"api_base": "https://bob:s3cr3t-one@llm.example/v1?key=s3cr3t-two"},
        {"metadata": {"note": "it uses postgres://app:a/s3cr3t-one@db/shop"}},
        {"fallbacks": [{"base_url": "wss://llm.example/v1?t=s3cr3t"}]},
        {"messages": [{"content": [{"image_url": {"url": "https://a.example/i.png?sig=s3cr3t"}}]}]},
        {"input": [{"content": [{"file_url": "https://bob:s3cr3t@a.example/f.pdf"}]}]},
    ],
)
def test_no_url_in_a_body_keeps_its_credentials(extra):
    assert "s3cr3t" not in str(SafeRequest(URL, [], {"model": "m", **extra}).body)


def test_a_password_from_a_url_is_masked_where_an_error_quotes_it():
    request = SafeRequest(URL, [], {"api_base": "https://bob:s3cr3t-one@llm.example"})
    assert request.mask_error("bad password s3cr3t-one") == "bad password [redacted]"


def test_the_urls_that_the_model_reads_stay():
    link = "https://shop.example/search?q=lamp#top"
    image = {"image_url": {"url": "https://a.example/image?id=7"}}
    tool = {"description": link, "input_schema": {"$schema": "http://json-schema.org/draft-07/schema#"}}
    body = {
        "system": [{"text": link}],
        "messages": [{"content": link}, {"content": [image]}],
        "tools": [tool],
    }
    body["input"] = [{"type": "web_search_call", "action": {"url": link}}]
    assert SafeRequest(URL, [], body).body == body
