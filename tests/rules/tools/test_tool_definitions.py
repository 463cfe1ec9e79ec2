from tests.builders import conversation, findings, tool_definition, tool_use, user, verdict

RULE = "tool-definitions"
TALK = [user("go"), *tool_use("tool_0", {}, "done")]


def tools(count):
    return [tool_definition(f"tool_{n}") for n in range(count)]


def test_over_twenty_tools_lists_the_largest_and_those_never_called():
    offered = [*tools(20), tool_definition("verbose", "Does a thing. " * 50)]
    (found,) = findings(
        RULE, conversation(TALK, tools=offered) + conversation(TALK, tools=offered, session="s2")
    )
    assert (found.turn.number, found.turn.session.id) == (1, "s1")
    assert "21 tools" in found.message
    assert found.evidence[0].startswith("the largest tools: verbose")
    assert found.evidence[1].endswith("and 14 more")
    assert "tool_0" not in found.evidence[1]


def test_twenty_tools_pass():
    result = verdict(RULE, conversation(TALK, tools=tools(20)))
    assert (result.findings, result.not_run) == ([], {})


def test_a_few_long_definitions_in_anthropics_shape():
    tool = {"name": "订票", "description": "为旅客预订机票。" * 2_500, "input_schema": {"type": "object"}}
    request = {"model": "claude-sonnet-4-5", "max_tokens": 9, "messages": [user("go")], "tools": [tool]}
    (found,) = findings(RULE, [request])
    assert "1 tool in ~" in found.message


def test_the_limit_is_a_setting():
    assert findings(RULE, conversation(TALK, tools=tools(3)), rules={RULE: {"most_tools": 2}})


def test_a_log_that_omits_definitions_is_not_passed(shared):
    result = verdict(RULE, shared / "traces/claude-code/rewind.jsonl")
    assert (result.ran, result.not_run[RULE].reason) == ([], "tool definitions not logged")
