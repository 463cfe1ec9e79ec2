import json

import pytest

from tests.builders import conversation, findings, record, tool_call, tool_definition, tool_use, user, verdict
from tests.exchange_builders import APIS, exchange

RULE = "tool-mismatch"
STORY = [("system", "You help travellers."), ("user", "Is it raining in Oslo?")]
CALL = ("call", "weather", {"city": "Oslo"})


@pytest.mark.parametrize("api", APIS)
def test_a_reply_calls_a_tool_that_is_not_on_offer(api):
    (found,) = findings(RULE, [exchange(api, STORY, CALL, ["trains"])])
    assert (found.severity, found.tool) == ("warning", "weather")
    assert not findings(RULE, [exchange(api, STORY, CALL, ["trains", "weather"])])


def test_tools_that_vanish_in_the_middle_of_a_run():
    later = [*STORY, CALL, ("result", "weather", {"rain": True})]
    lines = [exchange("openai-chat", STORY, CALL, ["weather"]), exchange("openai-chat", later, CALL)]
    (found,) = findings(RULE, lines)
    assert "the history shows it being used" in found.message


def test_a_log_without_tools_is_not_judged():
    result = verdict(RULE, [exchange("openai-chat", STORY, CALL)])
    assert (result.findings, list(result.not_run)) == ([], [RULE])


def test_a_tool_that_a_search_returned_is_on_offer():
    search = tool_use("find_tools", {"query": "rain"}, '{"found": [{"name": "weather"}]}')
    assert not findings(
        RULE, [record([user("Rain?"), *search], tool_call("weather"), tools=[tool_definition("find_tools")])]
    )


def test_a_call_that_worked_all_the_same_is_a_note():
    lines = conversation(
        [user("Rain?"), *tool_use("weather", {}, "Dry all day.")], tools=[tool_definition("trains")]
    )
    assert [found.severity for found in findings(RULE, lines)] == ["note"]


def test_tool_choice_demands_a_tool_that_is_not_on_offer():
    line = record([user("Rain?")], tools=[tool_definition("trains")])
    line["request"]["tool_choice"] = {"type": "function", "function": {"name": "weather"}}
    (found,) = findings(RULE, [line])
    assert found.tool == "weather"


def with_result(api, result, **mark):
    line = exchange(api, [*STORY, CALL, ("result", "weather", result)], "It is dry.", ["weather"])
    if mark:
        block = line["request"]["messages"][-1]["content"][0]
        block.get("toolResult", block).update(mark)
    return [found.severity for found in findings(RULE, [line])]


@pytest.mark.parametrize("error", ["Error: connection refused", "错误：服务暂时不可用"])
@pytest.mark.parametrize(
    ("api", "success", "failure"),
    [
        ("anthropic", {"is_error": False}, {"is_error": True}),
        ("bedrock-converse", {"status": "success"}, {"status": "error"}),
    ],
)
def test_an_error_that_is_marked_as_a_success(error, api, success, failure):
    assert with_result(api, {"error": error}, **success) == ["warning"]
    assert with_result(api, {"error": error}) == ["note"]
    assert with_result(api, {"error": error}, **failure) == []
    assert with_result(api, {"forecast": "dry"}, **success) == []


@pytest.mark.parametrize("api", APIS)
def test_an_error_inside_an_envelope_that_claims_success(api):
    assert with_result(api, {"success": True, "output": "Error: connection refused"}) == ["warning"]
    assert with_result(api, {"success": True, "output": "No error was found."}) == []


def test_an_error_needs_no_mark_where_the_api_has_none_and_a_file_may_hold_one():
    assert with_result("openai-chat", {"error": "timed out"}) == []
    shown = json.dumps({"success": True, "content": "Error: disk full"})
    assert not findings(RULE, conversation([user("Look."), *tool_use("read", {"path": "app.log"}, shown)]))


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Always call the `rain_radar` tool first.", ["rain_radar"]),
        ("回答前必须调用 rain_radar 工具。", ["rain_radar"]),
        ("Do not use the rain_radar tool.", []),
        ("Use the train_times tool.", []),
    ],
)
def test_the_system_prompt_demands_a_tool_that_is_not_on_offer(prompt, expected):
    line = exchange("gemini", [("system", prompt), STORY[1]], "I cannot tell.", ["train_times"])
    assert [found.tool for found in findings(RULE, [line])] == expected


@pytest.mark.parametrize("error", ["Error: the warehouse timed out", "调用失败：连接仓库超时"])
def test_the_error_may_be_in_any_field_of_the_envelope(error):
    assert with_result("gemini", {"success": True, "message": error}) == ["warning"]
    assert with_result("gemini", {"ok": True, "error": error}) == ["warning"]
    assert with_result("gemini", {"status": "success", "result": {"error": error}}) == ["warning"]
    assert with_result("gemini", {"code": 0, "msg": "success", "data": error}) == ["warning"]
    assert with_result("gemini", {"status": "completed", "output": error}) == ["warning"]
    assert with_result("gemini", {"status": "completed", "output": "Order placed, no errors"}) == []
    assert with_result("gemini", {"ok": True, "error": None}) == []
    assert with_result("gemini", {"ok": True, "data": {"job": "nightly", "error": error}}) == []
