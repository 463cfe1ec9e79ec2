import pytest

from tests.builders import assistant, conversation, findings, system, tool_definition, tool_use, user

RULE = "unexecuted-call"
TOOLS = [tool_definition("find_train")]
ASKED = [system(), user("When is the next train to Ghent?")]
CALLS = [
    '<tool_call>\n{"name": "find_train", "arguments": {"to": "Ghent"}}\n</tool_call>',
    "<tool_call>\n<function=find_train>\n<parameter=to>Ghent</parameter>\n</function>\n</tool_call>",
    "<tool_call>find_train\n<arg_key>to</arg_key><arg_value>Ghent</arg_value></tool_call>",
    'I will look.\n<invoke name="find_train">\n<parameter name="to">Ghent</parameter>\n</invoke>',
    '[TOOL_CALLS][{"name": "find_train", "arguments": {"to": "Ghent"}}]',
    '<|python_tag|>{"name": "find_train", "parameters": {"to": "Ghent"}}',
    '<｜tool▁call▁begin｜>function<｜tool▁sep｜>find_train\n```json\n{"to": "Ghent"}\n```',
    '<|channel|>commentary to=functions.find_train <|message|>{"to": "Ghent"}',
    '```tool_code\nprint(default_api.find_train(to="Ghent"))\n```',
    '{"name": "find_train", "parameters": {"to": "Ghent"}}',
    '好的。\n```json\n{\n  "name": "find_train",\n  "arguments": {"to": "Ghent"}\n}\n```',
    '{"arguments": {"to": "Ghent"}, "name": "find_train"}',
    '[find_train(to="Ghent")]',
]


@pytest.mark.parametrize("call", CALLS)
def test_a_call_left_as_text(call):
    talk = [*ASKED, assistant(call), user("I still have no times."), assistant("Sorry.")]
    (found,) = findings(RULE, conversation(talk, tools=TOOLS))
    assert (found.turn.number, found.tool) == (1, "find_train")


@pytest.mark.parametrize(
    "result",
    [
        user("<tool_response>9:12</tool_response>"),
        user("Observation: 9:12"),
        user('{"leaves": "9:12"}'),
        user("工具返回结果：9:12"),
        user("find_train gave 9:12"),
        {"role": "tool", "content": "9:12"},
    ],
)
@pytest.mark.parametrize("tools", [TOOLS, None])
def test_a_call_that_the_application_parsed_and_ran(result, tools):
    assert not findings(
        RULE, conversation([*ASKED, assistant(CALLS[0]), result, assistant("9:12")], tools=tools)
    )


def test_without_declared_tools_only_a_users_question_shows_the_miss():
    def after(text):
        return findings(RULE, conversation([*ASKED, assistant(CALLS[0]), user(text), assistant("Hm.")]))

    assert after("Hello? Are you there?")
    assert not after("9:12 from platform 4")


def test_a_result_that_the_model_wrote_itself():
    call = "Action: find_train\nAction Input: Ghent"
    (found,) = findings(
        RULE, conversation([*ASKED, assistant(f"{call}\nObservation: 9:12\nFinal Answer: 9:12")])
    )
    assert "wrote the result of find_train itself" in found.message
    assert not findings(
        RULE, conversation([*ASKED, assistant(call), user("Observation: 9:12"), assistant("9:12")])
    )


@pytest.mark.parametrize(
    "reply",
    [
        'Qwen writes `<tool_call>{"name": "find_train"}</tool_call>` for that.',
        f"It looks like this:\n```\n{CALLS[0]}\n```",
        '{"name": "Ghent", "platform": 4}',
        "I used find_train(to=Ghent) and the next one leaves at 9:12.",
        '{"name": "find_train", "description": "Looks something up."}',
    ],
)
def test_a_reply_that_only_speaks_of_calls(reply):
    talk = [*ASKED, *tool_use("find_train", {}, "9:12"), assistant(reply)]
    assert not findings(RULE, conversation(talk, tools=TOOLS))
