import pytest

from tests.builders import assistant, conversation, findings, record, tool_use, user, verdict

RULE = "repeated-text"
SORRY = "I'm sorry, I couldn't find that order. Could you check the number and try again?"
CHINESE = "非常抱歉，我没有查到这个订单，请您核对一下订单号之后再试一次好吗？"
INPUTS = ["where is it", "it is right", "look once more", "hello?"]


def answering(*answers, inputs=INPUTS):
    return [
        m for asked, answer in zip(inputs, answers, strict=False) for m in (user(asked), assistant(answer))
    ]


@pytest.mark.parametrize(
    "answers",
    [
        [SORRY, SORRY.replace("Could", "Can"), SORRY, SORRY],
        [CHINESE, CHINESE.replace("非常", "很"), CHINESE, CHINESE],
    ],
)
def test_the_third_nearly_equal_answer_is_the_finding(answers):
    (found,) = findings(RULE, conversation(answering(*answers)))
    assert found.turn.number == 3
    assert "same answer 4 times" in found.message


def test_reasoning_that_goes_round():
    answers = [f"<think>{SORRY}</think>{word}" for word in ("One.", "Two.", "Three.")]
    (found,) = findings(RULE, conversation(answering(*answers)))
    assert found.subject == "reasoning"


def test_without_replies_the_history_shows_them():
    messages = [*answering(SORRY, SORRY, SORRY), user("bye")]
    (found,) = findings(RULE, [record(messages[:end]) for end in (1, 3, 5, 7)])
    assert found.turn.number == 3


@pytest.mark.parametrize("answers", [[SORRY, SORRY], ["Got it, thanks!"] * 4, ["好的，已记录。"] * 4])
def test_not_twice_and_not_for_acknowledgements(answers):
    assert not findings(RULE, conversation(answering(*answers)))


def test_not_for_a_template_with_new_values():
    orders = ["A17", "B22", "C90"]
    answers = [
        f"Your order {order} has left our warehouse and should reach you within two days." for order in orders
    ]
    assert not findings(RULE, conversation(answering(*answers, inputs=orders)))


def test_not_for_a_stock_line_ahead_of_different_calls():
    messages = [user("go")]
    for n in range(3):
        call, result = tool_use("read", {"page": n}, "text")
        messages += [
            call | {"content": "Let me read the next page of the manual to see what else it has to say."},
            result,
        ]
    assert not findings(RULE, conversation(messages))


def test_not_when_it_relays_a_fresh_result():
    files = "README.md LICENSE assets core events.md platforms scripts site testdata version.json"
    assert not findings(
        RULE,
        conversation(
            [m for _ in range(3) for m in (user("ls"), *tool_use("ls", {}, files), assistant(files))]
        ),
    )


def test_not_for_regenerated_replies():
    assert not findings(RULE, [record([user("where is it")], SORRY)] * 3)


def test_with_no_word_of_the_models_it_does_not_run():
    assert verdict(RULE, [record([user("hi")])]).not_run[RULE].reason == "no replies recorded"
