"""What is particular to one API. tests/rewrite/policies/test_every_api.py has what they share."""

import asyncio
import json

import pytest

from benchmarks.api_bodies import APIS, Turn, text_of
from ctxdbg import CtxdbgError, Policy
from tests.provider_rules import assert_valid

ROWS = [{"hotel": n, "price": 80 + n} for n in range(200)]
TALK = [
    turn for n in range(6) for turn in (Turn(user=f"Tell me of town {n}."), Turn(answer=f"Town {n} is fine."))
]
TALK.append(Turn(user="So?"))
LOOKED = [Turn(user="Look."), Turn(results=["3"])]
TIMED = "Be brief. It is 10:30:15"
MARK = {"type": "ephemeral"}


def applied(body, **steps):
    return Policy.from_config(**steps).apply(body)


def marked(body):
    return [n for n, message in enumerate(body["messages"]) if "cache" in json.dumps(message)]


def test_the_mark_of_a_replaced_message_moves_to_the_summary():
    body = APIS["anthropic"]("Be brief.", TALK, ["search"])
    body["messages"][0]["content"][0]["cache_control"] = MARK | {"ttl": "1h"}
    body["messages"][-1]["content"][0]["cache_control"] = MARK
    sent = applied(body, keep_turns=1, batch=1)
    assert_valid("anthropic", sent)
    assert marked(sent) == [1, 4]
    assert sent["messages"][1]["content"][0]["cache_control"]["ttl"] == "1h"


def test_a_cache_point_moves_too():
    body = APIS["bedrock"]("Be brief.", TALK, ["search", "mail"])
    point = {"cachePoint": {"type": "default"}}
    body["messages"][0]["content"].append(point)
    body["toolConfig"]["tools"].append(point)
    sent = applied(body, keep_turns=1, batch=1, stable_first=True)
    assert_valid("bedrock", sent)
    assert (marked(sent), sent["toolConfig"]["tools"][-1]) == ([1], point)


@pytest.mark.parametrize(("others", "expected"), [(0, [11, 13]), (3, [13])])
def test_a_cache_mark_is_added_before_moved_text_if_the_limit_allows(others, expected):
    body = APIS["anthropic"](TIMED, TALK, ["search"])
    body["system"] += [{"type": "text", "text": f"Rule {n}.", "cache_control": MARK} for n in range(others)]
    body["messages"][-1]["content"][0]["cache_control"] = MARK
    sent = applied(body, stable_first=True)
    assert "10:30:15" in sent["messages"][12]["content"]
    assert marked(sent) == expected


def test_the_mark_on_the_last_tool_stays_on_the_last():
    body = APIS["anthropic"]("Be brief.", TALK, ["search", "mail"])
    body["tools"][-1]["cache_control"] = MARK
    tools = applied(body, stable_first=True)["tools"]
    assert [(tool["name"], "cache_control" in tool) for tool in tools] == [("mail", False), ("search", True)]


def test_a_capped_result_keeps_its_image_and_its_mark():
    body = APIS["anthropic"]("Be brief.", LOOKED, ["search"])
    image = {"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}}
    body["messages"][-1]["content"][0] |= {"content": [{"type": "text", "text": json.dumps(ROWS)}, image]}
    body["messages"][-1]["content"][0] |= {"cache_control": MARK}
    (result,) = applied(body, cap_results=50)["messages"][-1]["content"]
    assert (result["content"][1], result["cache_control"]) == (image, MARK)
    assert json.loads(result["content"][0]["text"])["total"] == 200


def test_a_structured_result_stays_an_object():
    gemini, bedrock = (APIS[api]("Be brief.", LOOKED, ["search"]) for api in ("gemini", "bedrock"))
    gemini["contents"][-1]["parts"][0]["functionResponse"]["response"] = {"rows": ROWS}
    bedrock["messages"][-1]["content"][0]["toolResult"]["content"] = [{"json": {"rows": ROWS}}]
    for value in (
        applied(gemini, cap_results=50)["contents"][-1]["parts"][0]["functionResponse"]["response"],
        applied(bedrock, cap_results=50)["messages"][-1]["content"][0]["toolResult"]["content"][0]["json"],
    ):
        assert value["rows"][0] == ROWS[0]
        assert len(value["rows"]) < 10


@pytest.mark.parametrize(
    "body",
    [
        {"model": "gpt-5", "input": "Hi"},
        {"contents": "Hi", "config": {"system_instruction": "Be brief.", "temperature": 0}},
        {"contents": ["Hi", {"text": "there"}]},
        {
            "model": "claude-sonnet-4-5",
            "system": "Be brief.",
            "messages": [{"role": "user", "content": "Hi"}],
        },
        {"messages": []},
        APIS["responses"](TIMED, TALK, ["search"]) | {"previous_response_id": "resp_1"},
    ],
)
def test_short_forms_and_server_side_histories_are_written_back_unchanged(body):
    assert applied(body, recommended=True, keep_turns=1, batch=1) == body


def test_a_summary_by_the_server_is_not_replaced():
    body = APIS["anthropic"]("Be brief.", TALK, ["search"])
    body["messages"][1]["content"].insert(0, {"type": "compaction", "content": "They talked."})
    assert applied(body, keep_turns=1, batch=1) == body


@pytest.mark.slow
def test_sdk_objects_are_taken_and_come_back_as_data():
    from anthropic.types import ThinkingBlock, ToolUseBlock
    from openai.types.chat import ChatCompletionMessage
    from openai.types.responses import ResponseFunctionToolCall

    turns = [Turn(user="Look."), Turn(results=["3"], thinks=True)]
    chat, responses, anthropic = (
        APIS[api]("Hi.", turns, ["search"]) for api in ("chat", "responses", "anthropic")
    )
    del chat["messages"][2]["content"]
    expected = json.loads(json.dumps([chat, responses, anthropic]))
    chat["messages"][2] = ChatCompletionMessage(**chat["messages"][2])
    responses["input"][2] = ResponseFunctionToolCall(**responses["input"][2])
    thinking, call = anthropic["messages"][1]["content"]
    anthropic["messages"][1]["content"] = [ThinkingBlock(**thinking), ToolUseBlock(**call)]
    assert [applied(body, recommended=True) for body in (chat, responses, anthropic)] == expected


@pytest.mark.slow
def test_googles_sdk_accepts_a_request_rewritten_from_its_objects():
    from google.genai import types

    def search(query: str) -> str:
        return query

    wire = APIS["gemini"](TIMED, [*TALK, Turn(results=[json.dumps(ROWS)], thinks=True)], ["search"])
    contents = [types.Content.model_validate_json(json.dumps(content)) for content in wire["contents"]]
    config = types.GenerateContentConfig(system_instruction=TIMED, tools=[search], temperature=0)
    request = {"model": "gemini-2.5-pro", "contents": contents, "config": config}
    sent = applied(request, recommended=True, keep_turns=1, batch=1, cap_results=50)
    again = types.GenerateContentConfig.model_validate(sent["config"])
    assert again == config.model_copy(update={"system_instruction": "Be brief. "})
    assert types.Content.model_validate(sent["contents"][-2]) == contents[-2]
    assert "truncated" in str(types.Content.model_validate(sent["contents"][-1]))


def test_an_async_summariser_works_with_and_without_a_running_loop():
    async def summarize(_):
        await asyncio.sleep(0)
        return "They talked."

    async def inside(apply):
        return apply(body)

    def policy():
        return Policy.from_config(keep_turns=1, batch=1, summarize=summarize)

    body = APIS["chat"]("Be brief.", TALK, ["search"])
    assert "They talked." in text_of(policy().apply(body))
    assert asyncio.run(policy().apply_async(body)) == policy().apply(body)
    with pytest.raises(CtxdbgError, match="apply_async"):
        asyncio.run(inside(policy().apply))
