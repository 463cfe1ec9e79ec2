import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.token_accuracy import counted
from ctxdbg.ingest.dialects import read_request
from ctxdbg.model import Api, Block, Call, Kind, Media, Message, Request, Role, Snapshot, Store
from ctxdbg.tokens.meter import Meters

MODELS = ["", "gpt-4o", "gpt-5", "claude-sonnet-4-5", "gemini-2.0-flash", "gemini-3-pro", "deepseek-chat"]
HELLO = {"role": "user", "content": "hello world"}
KEYS = ["type", "properties", "items", "enum", "required", "anyOf", "description", "default", "$ref", "name"]
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "array", "object", "any"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
)
METERS = Meters()


def meter(model):
    return METERS.of(model, Api.CHAT)


def count(model, *messages, **body):
    return counted(
        Call("trace", 1, read_request({"model": model, "messages": list(messages), **body}, Store()))
    )


def test_a_chat_request_costs_three_and_each_message_four():
    assert count("gpt-4o", HELLO) == count("", HELLO) == 3 + 4 + 2
    assert count("gpt-5", HELLO) == 2 + 4 + 2


def test_tools_share_a_system_messages_frame_however_long_the_history():
    tools = [{"type": "function", "function": {"name": "find"}}]
    system = {"role": "system", "content": "Be brief."}

    def cost_of_tools(*messages):
        return count("gpt-4o", *messages, tools=tools) - count("gpt-4o", *messages)

    assert cost_of_tools(system, HELLO, HELLO) == cost_of_tools(HELLO, system) - 4


@pytest.mark.parametrize(
    ("spelling", "model"),
    [
        ("OpenAI/GPT-4o-2024-08-06", "gpt-4o"),
        ("ft:gpt-4o:acme::x1", "gpt-4o"),
        ("gpt-35-turbo", "gpt-4"),
        ("gpt-5-2025-08-07", "gpt-5"),
        ("gpt-7", "gpt-5.6"),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-haiku-4-5"),
        ("anthropic/claude-sonnet-4.5", "claude-sonnet-4-5@20250929"),
        ("claude-sonnet-4-20250514", "claude-3-7-sonnet"),
        ("claude-epic-9", "claude-opus-4-8"),
        ("models/gemini-9-ultra", "gemini-3-pro-preview"),
        ("our-own-model", ""),
    ],
)
def test_models_that_count_alike_share_a_meter(spelling, model):
    assert meter(spelling) is meter(model)
    assert (meter(spelling) is meter("")) == (not model)


def test_only_openais_own_models_are_exact():
    assert all(meter(model).exact for model in ("gpt-4", "o3", "azure/o4-mini", "chatgpt-4o-latest"))
    others = ("", "gpt-oss-120b", "marco-o1", "gpt4all", "claude-opus-5", "gemini-2.5-pro", "qwen3")
    assert not any(meter(model).exact for model in others)


def test_qwen_counts_with_its_own_vocabulary_of_single_digits():
    assert (meter("Qwen/Qwen3-32B").text("123456"), meter("gpt-4o").text("123456")) == (6, 2)


def test_a_named_encoding_replaces_the_estimate():
    text = "预算最多五千元，续航要长。"
    assert Meters("cl100k_base").of("claude-opus-5", Api.CHAT).text(text) == meter("gpt-4").text(text)
    assert not Meters("cl100k_base").of("gpt-4o", Api.CHAT).exact
    assert Meters("o200k_base").of("gpt-4o", Api.CHAT).exact


@pytest.mark.parametrize(
    ("model", "width", "height", "detail", "tokens"),
    [
        ("gpt-4o", 1024, 1024, "", 765),
        ("gpt-4o", 2048, 4096, "high", 1105),
        ("gpt-4o", 4096, 8192, "low", 85),
        ("gpt-4o", None, None, "", 765),
        ("gpt-4.1-mini", 1024, 1024, "", 1659),
        ("claude-sonnet-4-5", 1000, 1000, "", 1296),
        ("claude-sonnet-4-5", 8000, 8000, "", 1568),
        ("gemini-2.5-flash", 384, 384, "", 258),
        ("gemini-2.5-flash", 1536, 768, "", 516),
        ("gemini-3-pro", 100, 100, "", 1120),
    ],
)
def test_images_cost_by_pixels(model, width, height, detail, tokens):
    image = Block(Kind.MEDIA, Role.USER, "[image]", media=Media("image", "0", width, height, detail))
    assert meter(model).block(image) == tokens


@pytest.mark.parametrize(
    ("model", "name", "kept"),
    [
        ("qwen3", "think", False),
        ("deepseek-r1", "think", False),
        ("gpt-4o", "think", True),
        ("claude-haiku-4-5", "thinking", False),
        ("claude-opus-4-5", "thinking", True),
        ("gpt-5", "reasoning", False),
        ("gpt-5.6-sol", "reasoning", True),
    ],
)
def test_old_reasoning(model, name, kept):
    assert meter(model).keeps_old_reasoning(Block(Kind.REASONING, Role.ASSISTANT, "Hm.", name)) is kept


def test_a_signature_costs_nothing():
    assert meter("gpt-5").block(Block(Kind.REASONING, Role.ASSISTANT, "", signature="gAAAA" * 999)) == 0


@pytest.mark.parametrize("model", MODELS)
@given(value=JSON)
def test_any_json_has_a_count_that_batching_does_not_change(model, value):
    definition = json.dumps({"name": "f", "description": value, "parameters": value})
    calls = (Block(Kind.TOOL_CALL, Role.ASSISTANT, json.dumps(value), "f"),) * 2
    result = Block(Kind.TOOL_RESULT, Role.TOOL, json.dumps(value))
    blocks = [Block(Kind.TOOL_DEFINITION, Role.SYSTEM, definition, "f"), result, *calls]
    batched, single = Meters().of(model, Api.CHAT), meter(model)
    batched.prepare(blocks)
    assert list(map(batched.block, blocks)) == list(map(single.block, blocks))
    assert min(map(single.block, blocks)) >= 0
    assert single.message(Message(Role.ASSISTANT, calls), None) + sum(map(single.block, calls)) > 0
    settings = {"tool_choice": value, "thinking": value, "output_format": {"schema": value}}
    assert single.request(Request(Snapshot(tools=(blocks[0],)), settings=settings)) >= 0


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("depth", [300, 1_000, 5_000])
def test_arguments_that_are_nested_too_deeply_are_still_counted(model, depth):
    call = Block(Kind.TOOL_CALL, Role.ASSISTANT, '{"a":' * depth + "1" + "}" * depth, "f")
    tokens = meter(model).block(call)
    assert tokens > depth / 2
    assert meter(model).message(Message(Role.ASSISTANT, (call, call)), None) > -tokens
