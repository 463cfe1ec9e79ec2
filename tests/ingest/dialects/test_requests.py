import base64
import struct

import pytest

from ctxdbg.ingest.dialects import clean_url, read_request
from ctxdbg.model import Kind, Missing, Store
from tests.dialect_builders import DIALECTS, spell

STORY = [
    ("system", "Be brief."),
    ("user", "Weather in Oslo?"),
    ("call", "weather", {"city": "Oslo"}),
    ("result", "weather", {"sky": "rain"}),
    ("assistant", "It rains."),
    ("user", "Thanks"),
]


def blocks(body):
    return list(read_request(body, Store()).snapshot.blocks())


@pytest.mark.parametrize("api", DIALECTS)
def test_every_api_gives_the_same_blocks(api):
    request = read_request(spell(api, STORY, tools=["weather"]), Store())
    assert request.api == api
    assert [(b.kind, b.role, b.text.replace(" ", "")) for b in request.snapshot.blocks()][1:] == [
        ("text", "system", "Bebrief."),
        ("text", "user", "WeatherinOslo?"),
        ("tool_call", "assistant", '{"city":"Oslo"}'),
        ("tool_result", "tool", '{"sky":"rain"}'),
        ("text", "assistant", "Itrains."),
        ("text", "user", "Thanks"),
    ]
    assert [tool.name for tool in request.snapshot.tools] == ["weather"]


@pytest.mark.parametrize(
    "message",
    [
        {"content": "<think>hm</think>Yes"},
        {"content": "hm</think>Yes"},
        {"content": "Yes", "reasoning_content": "hm"},
        {
            "content": [
                {"type": "thinking", "thinking": "hm", "signature": "s"},
                {"type": "text", "text": "Yes"},
            ]
        },
        {"content": [{"reasoningContent": {"reasoningText": {"text": "hm"}}}, {"text": "Yes"}]},
        {"parts": [{"text": "hm", "thought": True}, {"text": "Yes"}]},
    ],
)
def test_reasoning_is_a_block_of_its_own(message):
    reasoning, answer = blocks({"messages": [{"role": "ASSISTANT", **message}]})
    assert (reasoning.kind, answer.kind, answer.text) == (Kind.REASONING, Kind.TEXT, "Yes")
    assert "hm" in reasoning.text


def test_an_image_keeps_its_size_and_not_its_bytes():
    header = b"\x89PNG\r\n\x1a\n" + struct.pack(">I4sII", 13, b"IHDR", 800, 600)
    png = base64.b64encode(header + bytes(9)).decode()
    part = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png}"}}
    (image,) = blocks({"messages": [{"role": "user", "content": [part]}]})
    assert (image.text, image.media.width, image.media.height) == ("[image 800×600]", 800, 600)


def test_a_block_of_an_unknown_kind_is_kept():
    (block,) = blocks({"messages": [{"role": "user", "content": [{"type": "hologram", "depth": 3}]}]})
    assert (block.kind, block.name, block.text) == ("other", "hologram", '{"type":"hologram","depth":3}')


def test_data_that_a_tool_returned_is_not_taken_for_parts():
    (result,) = blocks({"messages": [{"role": "tool", "content": [{"type": "laptop", "text": "light"}]}]})
    assert result.text == '[{"type":"laptop","text":"light"}]'


def test_geminis_wrapper_around_a_text_result_is_removed():
    part = {"functionResponse": {"name": "stock", "response": {"result": "Request timed out"}}}
    assert blocks({"contents": [{"parts": [part]}]})[0].text == "Request timed out"


def test_a_server_side_summary_replaces_the_earlier_messages():
    summary = {"role": "assistant", "content": [{"type": "compaction", "content": "They chatted."}]}
    found = blocks(
        {"messages": [{"role": "user", "content": "old"}, summary, {"role": "user", "content": "new"}]}
    )
    assert [(block.text, block.partition) for block in found] == [("They chatted.", "summary"), ("new", None)]


def test_a_deferred_tool_is_unseen_until_it_is_referred_to():
    tools = [{"name": "refund", "input_schema": {"type": "object"}, "defer_loading": True}]
    found = {
        "type": "tool_result",
        "tool_use_id": "1",
        "content": [{"type": "tool_reference", "tool_name": "refund"}],
    }
    assert [
        b.kind for b in blocks({"tools": tools, "messages": [{"role": "user", "content": "refund"}]})
    ] == ["text"]
    assert blocks({"tools": tools, "messages": [{"role": "user", "content": [found]}]})[0].name == "refund"


def test_model_limit_and_server_state():
    body = {"contents": "Hi", "generationConfig": {"maxOutputTokens": "64"}, "cachedContent": "c/1"}
    request = read_request(body, Store(), "https://example.com/v1/models/gemini-2.5-pro:generateContent")
    assert (request.model, request.output_limit, request.missing) == ("gemini-2.5-pro", 64, Missing.HISTORY)


def test_keys_are_taken_out_of_urls():
    assert (
        clean_url("https://me:secret@example.com/v1/messages?key=secret") == "https://example.com/v1/messages"
    )
