import pytest

from tests.builders import findings, record, system, tool_call, tool_definition, tool_result, user
from tests.exchange_builders import APIS, exchange

RULE = "broken-history"
PROMPTS = [
    ("You are the billing agent of a phone company.", " Never promise refunds above fifty euros."),
    ("你是电话公司的账单客服。", "不得承诺超过五十元的退款。"),
]


def call(api, prompt, session, **labels):
    story = [("system", prompt), ("user", f"Why is bill {session} so high?")]
    return exchange(api, story, "It includes roaming.", session_id=session, **{"agent": "billing", **labels})


def streamed(line):
    return line | {"request": line["request"] | {"stream": True}}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(("role", "limit"), PROMPTS, ids=["en", "zh"])
def test_an_agent_lacks_an_instruction_when_another_agent_calls_it(api, role, limit):
    direct = call(api, role + limit, "a")
    (found,) = findings(RULE, [direct, call(api, role, "b", parent_agent="triage")])
    assert (found.severity, found.turn.session.id) == ("warning", "b")
    assert limit.strip() in found.message
    assert not findings(RULE, [direct, call(api, role + limit, "b", parent_agent="triage")])


def test_the_faulty_route_may_come_first_and_the_agent_may_have_no_name():
    role, limit = PROMPTS[0]
    lines = [
        streamed(call("openai-chat", role, "a", agent="")),
        call("openai-chat", role + limit, "b", agent=""),
    ]
    (found,) = findings(RULE, lines)
    assert (found.turn.session.id, found.subject) == ("a", "prompt when it streams")


def test_a_named_agent_without_any_prompt():
    (found,) = findings(RULE, [call("anthropic", "".join(PROMPTS[0]), "a"), call("anthropic", "", "b")])
    assert "has no system prompt" in found.message


def test_a_fallback_prompt_on_one_route():
    full = "".join(PROMPTS[0]) + " Always quote the invoice number."
    lines = [call("gemini", full, "a"), call("gemini", "You are a helpful assistant.", "b", parent_agent="x")]
    assert findings(RULE, lines)


def test_instructions_that_vanish_after_a_tool_result():
    role, limit = PROMPTS[0]
    made, tools = tool_call("bill"), [tool_definition("bill")]
    first = record([system(role + limit), user("Refund me.")], made, tools=tools)
    second = record([system(role), user("Refund me."), made, tool_result(made, "90 euros")], tools=tools)
    (found,) = findings(RULE, [first, second])
    assert (found.turn.number, found.subject) == (2, "prompt after a tool result")


@pytest.mark.parametrize(
    ("direct", "delegated"),
    [
        (
            "Be brief. You must know that today is Monday, 3 May.",
            "Be brief. You must know that today is Tuesday, 4 May.",
        ),
        ("You are a clerk. The customer likes green tea.", "You are a clerk."),
        (
            "You are a clerk in the billing office.",
            "You are a clerk in the billing office. Always report back.",
        ),
        ("You are a clerk. Never use jargon.", "You are a clerk. Always write plain, friendly sentences."),
    ],
)
def test_a_prompt_may_differ_by_date_user_version_or_an_added_instruction(direct, delegated):
    lines = [call("openai-chat", direct, "a"), call("openai-chat", delegated, "b", parent_agent="triage")]
    assert not findings(RULE, lines)


def test_a_shorter_prompt_by_the_same_route_is_a_new_version():
    role, limit = PROMPTS[0]
    assert not findings(RULE, [call("openai-chat", role + limit, "a"), call("openai-chat", role, "b")])


def test_a_resumed_agent_runs_without_its_prompt():
    lines = [call("anthropic", "".join(PROMPTS[0]), "a"), call("anthropic", "", "b") | {"session_id": "a"}]
    assert ["prompt" in found.subject for found in findings(RULE, lines) if found.severity != "note"] == [
        True
    ]
