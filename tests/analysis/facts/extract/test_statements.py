import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdbg.analysis.facts import CurrentFacts
from ctxdbg.analysis.facts.match.text import Reading


def stated(message):
    return [statement for _, statement in CurrentFacts().add_user_message(message)]


def constraints(message):
    return [statement.value for statement in stated(message) if statement.force]


@pytest.mark.parametrize(
    ("message", "values"),
    [
        ("My budget is 5000.", ["5000"]),
        ("Don't spend more than $200 a night.", ["$200"]),
        ("I can't go over 5k", ["5k"]),
        ("I need 16GB of RAM", ["16GB"]),
        ("We have to arrive by 6 pm.", ["6 pm"]),
        ("The deadline is March 3.", ["March 3"]),
        ("Remember that my order is A1234567.", ["A1234567"]),
        ("预算5000，屏幕好一点，续航要长。", ["5000"]),
        ("每晚不能超过六百块", ["六百块"]),
    ],
)
def test_constraints(message, values):
    assert constraints(message) == values


@pytest.mark.parametrize(
    "message",
    [
        "Is it under 500 grams?",
        "Can you add a test for parse_args in cli.py?",
        "We need to fix the 3 failing tests.",
        "I paid 300 euros for my last one.",
    ],
)
def test_talk_that_binds_nobody(message):
    assert constraints(message) == []


@pytest.mark.parametrize(
    ("message", "values"),
    [
        ("I'm flying to San Francisco with Ann Lee.", ["San Francisco", "Ann Lee"]),
        ("Send it to 12 Quay Street on Friday", ["12 Quay Street", "Friday"]),
        ("any thai food in berkeley?", ["thai", "berkeley"]),
        ("我想从上海飞成都", ["上海", "成都"]),
        ("我叫王小明，订单号是20240001", ["王小明", "20240001"]),
    ],
)
def test_passing_mentions(message, values):
    assert [(one.value, bool(one.force)) for one in stated(message)] == [(value, False) for value in values]


def test_a_name_is_known_from_the_assistant():
    notebook = CurrentFacts()
    notebook.add_reply("I found the Blue Heron and two others.")
    assert [one.value for _, one in notebook.add_user_message("ok i'll take blue heron then")] == [
        "blue heron"
    ]


@pytest.mark.parametrize(
    "pasted",
    [
        "```\n# never call this twice\nLIMIT = 500\n```",
        "2026-01-05 10:00:01 ERROR request 8812 must not be empty\n2026-01-05 10:00:02 INFO retry in 30s",
        'Traceback (most recent call last):\n  File "app.py", line 12, in run\nValueError: size must'
        " be under 100",
        "npm ERR! peer dependencies must be installed first",
        "> Do not reply to this email.",
        '{"budget": 5000, "note": "never refund"}',
        "<document>Refunds must not exceed 300 euros.</document>",
    ],
)
def test_what_was_pasted_states_nothing(pasted):
    assert [one.value for one in stated(f"Look at this:\n{pasted}\nMy budget is 900.")] == ["900"]


def test_the_body_of_a_long_message_binds_nobody():
    filler = "The quick brown fox jumps over the lazy dog again and again. " * 30
    message = f"My budget is 900. {filler}At most 30 visitors. {filler}The deadline is March 3."
    assert constraints(message) == ["900", "March 3"]


def test_english_loads_no_segmenter():
    code = (
        "import sys; from ctxdbg.analysis.facts import CurrentFacts;"
        "CurrentFacts().add_user_message('Check order A1234 for 成都; never refund it twice');"
        "print('rjieba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


PIECES = (
    "never| no |must have|budget|5,000|5k|-|to| |\n|.|,|May|6:30|pm|A17|/|$|İ|ß|٣|²|不要|把|剔除"
    "|万|点|月|五|(|)|型|从|到|\0"
)


@given(st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_can_be_read(text):
    for statement in stated(text):
        assert statement.forms
        assert not Reading("").holds(statement)
        assert isinstance(Reading(text).holds(statement) or Reading(text).quotes(statement), bool)
