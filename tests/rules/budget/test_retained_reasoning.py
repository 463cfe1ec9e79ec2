import pytest

from tests.budget_builders import claude, prose, with_settings
from tests.builders import assistant, conversation, findings, record, tool_definition, tool_use, user

RULE = "retained-reasoning"
THOUGHT = f"<think>{prose(200)}</think>"


def talk(answer, **options):
    return conversation([user("one"), answer, user("two"), assistant("fine"), user("three")], **options)


def test_old_think_text_and_its_stripped_twin():
    (finding,) = findings(RULE, talk(assistant(f"{THOUGHT}ok")))
    assert (finding.severity, finding.turn.number) == ("warning", 2)
    assert not findings(RULE, talk(assistant("ok")))


def test_a_note_where_the_server_strips_it():
    answer = assistant(f"<think>{prose(200, chinese=True)}</think>好的")
    assert [finding.severity for finding in findings(RULE, talk(answer, model="qwen3-32b"))] == ["note"]


def test_reasoning_within_the_current_tool_loop_stays():
    call, result = tool_use("search", {}, "found")
    loop = [user("one"), call | {"content": THOUGHT}, result, assistant("done")]
    assert not findings(RULE, conversation(loop))
    assert findings(RULE, conversation([*loop, user("two")]))[0].turn.number == 3


def test_signed_blocks_go_back():
    blocks = [
        {"type": "thinking", "thinking": prose(200), "signature": "c2ln"},
        {"type": "text", "text": "ok"},
    ]
    assert not findings(RULE, [claude([user("one"), assistant(blocks), user("two")])])


def test_reasoning_content_goes_back_where_there_are_tools():
    answer = assistant("ok") | {"reasoning_content": prose(200)}
    assert findings(RULE, talk(answer, model="deepseek-reasoner"))
    assert not findings(RULE, talk(answer, model="deepseek-reasoner", tools=[tool_definition("search")]))


@pytest.mark.parametrize(
    "settings", [{"model": "MiniMax-M2"}, {"chat_template_kwargs": {"preserve_thinking": True}}]
)
def test_models_that_are_meant_to_read_it(settings):
    assert not findings(RULE, [with_settings(line, **settings) for line in talk(assistant(f"{THOUGHT}ok"))])


def test_empty_tags_are_no_reasoning():
    history = [m for n in range(30) for m in (user(f"q{n}"), assistant(f"<think>\n\n</think>a{n}"))]
    assert not findings(RULE, [record([*history, user("last")])])
