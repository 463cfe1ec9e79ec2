import pytest

from ctxdbg.analysis.facts import CurrentFacts


def after(*messages):
    notebook = CurrentFacts()
    for message in messages:
        notebook.hear_user(message)
    return notebook


def changes(*messages):
    notes = after(*messages).current()
    return [
        (note.replaces.statement.value, note.statement.value) for note in notes if note.replaces and note.sure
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
    notebook.hear_user(second)
    assert before
    assert set(before) <= set(notebook.current())


def test_a_repeat_in_other_words_is_the_same_fact():
    assert len(after("My budget is 5000.", "As I said, 5k is the budget.").current()) == 1


def test_lines_say_what_changed():
    notebook = after("Budget 5000. No red-eye flights.", "Raise the budget to 6000.")
    assert notebook.lines() == ["Raise the budget to 6000 (changed from 5000 to 6000)"]


def test_lines_name_what_a_limit_is_for():
    assert "A1001: refund at most 300 euros" in after("Check order A1001; refund at most 300 euros.").lines()


def test_lines_do_not_carry_an_old_value_along():
    lines = after("A table for 4 people at 7 pm.", "Move it to 8 pm.").lines()
    assert lines == ["A table for 4 people at …", "Move it to 8 pm (changed from 7 pm to 8 pm)"]


def test_lines_claim_no_change_that_is_only_inferred():
    assert after("I live in Paris.", "Find a hotel in Rome.").lines() == [
        "I live in Paris",
        "Find a hotel in Rome",
    ]
