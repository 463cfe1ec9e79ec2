import pytest

from ctxdbg.analysis.facts import CurrentFacts


def after(*messages):
    notebook = CurrentFacts()
    for message in messages:
        notebook.add_user_message(message)
    return notebook


def changes(*messages):
    notes = after(*messages).current()
    return [
        (note.replaces.statement.value, note.statement.value)
        for note in notes
        if note.replaces and note.surely_replaces
    ]


@pytest.mark.parametrize(
    ("first", "second", "old", "new"),
    [
        ("My budget is 5000.", "Actually, make it 6000.", "5000", "6000"),
        ("My budget is 5000.", "My budget is 6000.", "5000", "6000"),
        ("I need a laptop, budget $5000.", "Raise the budget from 5000 to 6000.", "$5000", "6000"),
        ("I need a laptop under 5000.", "I got a bonus so I can go up to 6000.", "5000", "6000"),
        ("I want to spend at most 5000 on a laptop.", "Let's increase the budget to 6000.", "5000", "6000"),
        ("Keep it under $5,000.", "Change of plan: my budget is now $6,000.", "$5,000", "$6,000"),
        (
            "I need a laptop, budget 5000.",
            "I'd like a better GPU, so raise the budget to 6000.",
            "5000",
            "6000",
        ),
        ("想买台笔记本，预算5000", "看了这台的屏幕，预算改成6000吧", "5000", "6000"),
        ("Budget 5000 at most.", "I can stretch to 6k.", "5000", "6k"),
        ("The limit is 300 euros.", "It is 400 euros, not 300.", "300 euros", "400 euros"),
        ("A table for 4 people at 7 pm.", "Move it to 8 pm.", "7 pm", "8 pm"),
        ("Leaving March 3, returning March 9.", "Actually I'm leaving March 4.", "March 3", "March 4"),
        ("The deadline is March 3.", "The deadline is March 10.", "March 3", "March 10"),
        ("Find a hotel in Rome.", "Let's look in Milan instead.", "Rome", "Milan"),
        ("My order is A1001.", "Sorry, the order is A1002.", "A1001", "A1002"),
        ("预算5000元", "预算改成6000吧", "5000元", "6000"),
        ("想买个笔记本，预算五千以内", "预算可以提高到六千", "五千", "六千"),
        ("想买台笔记本，5000以内", "加到6000吧", "5000", "6000"),
        ("预算5000", "预算6000", "5000", "6000"),
    ],
)
def test_the_newest_value_wins(first, second, old, new):
    assert changes(first, *["ok, go on"] * 5, second) == [(old, new)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Check order A1; refund at most 300 euros.", "Check order A2; refund at most 450 euros."),
        ("The hotel budget is 200.", "Actually the flight budget is 500."),
        ("I need a laptop, budget 5000.", "I also need a mouse, budget 200."),
        ("My budget is 5000.", "Actually I need 32GB of RAM."),
        ("My budget is 5000.", "What about the one for 4500?"),
        ("My budget is 5000.", "Actually, my friend paid 7000 for hers."),
        ("My budget is $5000.", "How about the $5,499 model?"),
        ("Spend at least 100 euros.", "Spend at most 500 euros."),
        ("Leaving March 3.", "Returning March 9."),
        ("酒店预算500元", "机票预算改成2000元"),
        ("预算5000元", "那台6999元的怎么样"),
    ],
)
def test_a_value_about_something_else_replaces_nothing(first, second):
    notebook = after(first)
    before = notebook.current()
    notebook.add_user_message(second)
    assert before
    assert set(before) <= set(notebook.current())


def test_a_repeat_in_other_words_is_the_same_fact():
    assert len(after("My budget is 5000.", "As I said, 5k is the budget.").current()) == 1


@pytest.mark.parametrize(
    "second",
    [
        "Could I make my budget 950 instead?",
        "Should we raise the budget to 950",
        "Is my budget 950 now?",
        "No, don't raise my budget to 950.",
        "I never said my budget is 950.",
        "Please do not change the budget from 700 to 950.",
        "Actually a budget of 950 is too high.",
        "Raise my budget to 950 if the flight is direct.",
        "Suppose my budget is 950.",
        "Actually, I also have a budget of 950.",
        "What about a budget of 950?",
        "With a budget of 950, what would you suggest?",
        "Please tell me whether I should raise my budget to 950.",
        "Stop trying to raise my budget to 950.",
        "The agent suggested I raise my budget to 950.",
        "I'm thinking about raising my budget to 950.",
        "Maybe my budget is 950.",
        "Should the flight be direct, make it 950.",
        "You wrongly changed my budget to 950.",
        "预算改成950行不行",
        "预算改成950会怎么样",
        "预算改成950，怎么样？",
        "导游劝我把预算提到950",
        "我没答应把预算改成950",
        "预算改成950是不可能的",
        "等发了工资，预算就改成950",
        "别把预算改成950",
        "不要把预算提高到950",
        "要是预算改成950，有什么选择",
        "另外还有预算950",
    ],
)
def test_a_question_a_refusal_a_condition_or_an_addition_replaces_nothing(second):
    notes = after("My budget is 700." if second.isascii() else "我的预算是700", second).current()
    assert "700" in [note.statement.value for note in notes]
    assert not any(note.replaces for note in notes)


@pytest.mark.parametrize(
    "second",
    [
        "Can you raise my budget to 950?",
        "No, make it 950.",
        "Actually, don't go over 950.",
        "Also, raise my budget to 950.",
        "Raise my budget to 950 if possible.",
        "Don't forget that my budget is 950 now.",
        "I'd like to increase my budget to 950.",
        "I'm raising my budget to 950.",
        "I don't like those so raise the budget to 950.",
        "Actually my budget is 950, what can I get for that?",
    ],
)
def test_a_request_in_those_forms_still_replaces(second):
    assert changes("My budget is 700.", second) == [("700", "950")]


@pytest.mark.parametrize("value", ["950", "800"])
def test_a_change_after_a_question_replaces_the_value_that_stood(value):
    said = ["My budget is 700.", "What if my budget is 950?", f"Raise my budget to {value}."]
    assert changes(*said) == [("700", value)]


@pytest.mark.parametrize("second", ["我想把预算改为950", "不如把预算改成950", "预算不够了改成950"])
def test_a_request_in_chinese_replaces(second):
    assert changes("我的预算是700", second) == [("700", "950")]


def test_a_suggestion_replaces_a_choice():
    assert changes("Book a table at 7 pm.", "How about 8 pm?") == [("7 pm", "8 pm")]


@pytest.mark.parametrize(
    ("first", "second", "replaces"),
    [
        ("My budget is 5000.", "Sorry, I meant 6000.", True),
        ("The deadline is March 3.", "Move the deadline to March 9.", True),
        ("截止日期是3月3日。", "截止日期推到3月9日。", True),
        ("The deadline is March 3.", "Move the dentist to March 9.", False),
        ("The deadline is March 3.", "Move it to March 9.", True),
        ("Her budget is 5000.", "Her budget is 6000.", True),
        ("My limit is 20 mg a day.", "My friend takes 50 mg a day.", False),
        ("My budget is 5000.", "Her budget was 9000.", False),
        ("我的预算是5000元。", "她的预算是9000元。", False),
    ],
)
def test_a_correction_replaces_a_value_but_someone_elses_value_does_not(first, second, replaces):
    facts = CurrentFacts()
    facts.add_user_message(first)
    [(note, _)] = facts.add_user_message(second)
    assert (note.replaces is not None, note.surely_replaces) == (replaces, replaces)
