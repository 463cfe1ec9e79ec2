import json

import pytest

from ctxdbg.errors import InputError
from ctxdbg.model import Api, Usage
from tests.ingest.formats.span_files import (
    CALL,
    LOOP,
    TOOL,
    chat,
    completion,
    outline,
    read,
    seen,
    texts,
    tools,
)


def generation(name, logged, second=1, **fields):
    ids = {"id": name, "traceId": "t1", "type": "GENERATION", "model": "gpt-4o"}
    return ids | {"startTime": f"2025-01-01T00:00:0{second}Z", "input": logged} | fields


def calls(*observations):
    return read(
        {"trace": {"id": "t1", "sessionId": "s1", "userId": "u7"}, "observations": observations}
    ).calls


def test_generations_in_order_of_time_with_the_traces_session():
    found = calls(generation("b", json.dumps(chat("Late")), 2), generation("a", chat("Early"), output="Hi."))
    assert list(map(texts, found)) == [["Early"], ["Late"]]
    assert (found[0].labels.session, found[0].labels.user, found[0].reply.blocks[0].text) == (
        "s1",
        "u7",
        "Hi.",
    )


@pytest.mark.parametrize(
    "holder", [lambda each: each, lambda each: {"data": [each]}, lambda each: {"observations": [each]}]
)
def test_exports_and_api_responses(holder):
    reading = read(holder(generation("a", chat("Hello"))))
    assert (reading.files[0].format, reading.calls[0].labels.group) == ("langfuse", "t1")


def test_the_inner_generation_counts_and_the_outer_fills_in_printed_messages():
    printed = [
        "role='system' content='Be brief.' name=None metrics=Metrics(content='no', timer=<Timer at 0x1>)",
        "role='user' content=\"Weather?\" name=None",
        f"role='assistant' content=None tool_calls={[CALL]!r} audio=None",
        "role='tool' content='3 degrees' tool_call_id='c1'",
    ]
    outer = generation(
        "o", {"messages": printed, "tools": [TOOL]}, inputUsage=900, output=completion("Cold.", 900)
    )
    inner = generation("i", "user: Weather?", parentObservationId="o", inputUsage=60, output="None")
    (call,) = calls(inner, outer)
    assert (seen(call), tools(call)) == (LOOP, [TOOL["function"]])
    assert (call.reply.usage.input, call.reply.blocks[0].text) == (60, "Cold.")


def test_flat_text_is_split_by_speaker_and_marked_as_rebuilt():
    (call,) = calls(generation("a", "system: Be brief.\nuser: Weather?"))
    assert (seen(call), call.request.rebuilt) == (LOOP[:2], True)


def test_tool_definitions_among_the_messages():
    (call,) = calls(generation("a", [*chat("Hello"), {"role": "tool", "content": TOOL}]))
    assert (texts(call), tools(call)) == (["Hello"], [TOOL["function"]])


def test_a_response_supplies_the_instructions_and_tools_that_it_repeats():
    response = {
        "id": "r",
        "object": "response",
        "instructions": "Be brief.",
        "tools": [TOOL["function"]],
        "output": [],
    }
    (call,) = calls(
        generation("a", chat("Weather?"), output=response, modelParameters={"id": "r", "top_p": 1})
    )
    assert (seen(call), tools(call), call.request.api) == (LOOP[:2], [TOOL["function"]], Api.RESPONSES)
    assert call.request.settings == {"top_p": 1}


def test_vercel_tool_calls_match_their_resent_form():
    output = [{"toolCallId": "c1", "toolName": "weather", "input": '{"city": "Oslo"}'}]
    assert outline(calls(generation("a", chat("Weather?"), output=output))[0].reply.blocks) == [LOOP[2]]


def test_a_structured_answer_is_not_taken_for_a_message():
    (call,) = calls(generation("a", chat("Who?"), output={"role": "engineer", "content": "Ada"}))
    assert call.reply.blocks[0].text == '{"role":"engineer","content":"Ada"}'


@pytest.mark.parametrize(
    "details",
    [
        {"input": 10, "input_cache_read": 90},
        {"input": 10, "input_cached_tokens": 90},
        {"input": 10, "cache_read_input_tokens": 90},
        {"input": 100, "prompt_details.cache_read": 90},
    ],
)
def test_names_for_cached_input(details):
    (call,) = calls(generation("a", chat("Hello"), usageDetails=details | {"output": 5}))
    assert call.reply.usage == Usage(100, 5, 90)


def test_a_missing_input_gives_a_hint_about_the_setting():
    with pytest.raises(InputError, match="capture_input"):
        calls(generation("a", None))
