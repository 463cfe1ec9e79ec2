import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdbg.facts import CurrentFacts
from ctxdbg.facts.match.text import Reading


def stated(message):
    return [statement for _, statement in CurrentFacts().hear_user(message)]


def constraints(message):
    return [statement.value for statement in stated(message) if statement.force]


@pytest.mark.parametrize(
    ("message", "values"),
    [
        ("Never push to main.", ["Never push to main"]),
        ("Fix the login bug, and please don't touch config.yaml", ["don't touch config.yaml"]),
        ("No red-eye flights, please.", ["No red-eye flights"]),
        ("Important: do not delete any customer records.", ["do not delete any customer records"]),
        ("You must never email the customer directly.", ["never email the customer directly"]),
        ("I'm allergic to peanuts.", ["allergic to peanuts"]),
        ("My daughter has a shellfish allergy", ["shellfish allergy"]),
        ("I'm vegetarian, by the way.", ["vegetarian"]),
        ("Always answer in French.", ["Always answer in French"]),
        ("Ask me before deleting anything.", ["Ask me before deleting anything"]),
        ("Use pnpm instead of npm.", ["Use pnpm"]),
        ("Use tabs, not spaces.", ["Use tabs"]),
        ("The public API must stay backward compatible.", ["The public API must stay backward compatible"]),
        ("The hotel has to be pet friendly.", ["The hotel has to be pet friendly"]),
        ("I want a good screen and long battery life.", ["a good screen", "long battery life"]),
        ("A laptop with a good screen, long battery life.", ["a good screen", "long battery life"]),
        ("It must have a backlit keyboard.", ["a backlit keyboard"]),
        ("I prefer aisle seats.", ["aisle seats"]),
        ("I need wheelchair access.", ["wheelchair access"]),
        ("Direct flights only.", ["Direct flights only"]),
        ("Battery life is really important to me.", ["Battery life is really important"]),
        ("Exclude refunds from the totals.", ["Exclude refunds from the totals"]),
        ("My budget is 5000.", ["5000"]),
        ("Don't spend more than $200 a night.", ["$200"]),
        ("I can't go over 5k", ["5k"]),
        ("I need 16GB of RAM", ["16GB"]),
        ("We have to arrive by 6 pm.", ["6 pm"]),
        ("The deadline is March 3.", ["March 3"]),
        ("Remember that my order is A1234567.", ["A1234567"]),
        ("Rules:\n- never use sudo\n- no new dependencies", ["never use sudo", "no new dependencies"]),
        ("屏幕好一点", ["屏幕好一点"]),
        ("预算5000，屏幕好一点，续航要长。", ["5000", "屏幕好一点", "续航要长"]),
        ("想要屏幕好、续航长的笔记本", ["屏幕好", "续航长"]),
        ("统计销售额的时候把退款剔除。", ["把退款剔除"]),
        ("不要红眼航班。", ["不要红眼航班"]),
        ("千万别推到主分支", ["千万别推到主分支"]),
        ("我对花生过敏。", ["花生过敏"]),
        ("我不吃辣", ["不吃辣"]),
        ("酒店必须有早餐", ["酒店必须有早餐"]),
        ("以后都用中文回答。", ["以后都用中文回答"]),
        ("每晚不能超过六百块", ["六百块"]),
    ],
)
def test_constraints(message, values):
    assert constraints(message) == values


@pytest.mark.parametrize(
    "message",
    [
        "No problem, thanks!",
        "No, that's all.",
        "no remove this again",
        "No errors now.",
        "Never mind.",
        "I don't know, what do you think?",
        "Don't worry about it.",
        "don't do that",
        "don't commit yet",
        "I've never been to Lisbon.",
        "It always fails on the second run.",
        "That must be a bug.",
        "You must be kidding",
        "I must say this looks good.",
        "Good morning! Great job.",
        "Quick question: what is a monad?",
        "Long story short, it crashed.",
        "Big thanks for that",
        "Small typo in the header.",
        "I can't do it without you.",
        "It works without the flag.",
        "It should have deleted the branch.",
        "Why does it never retry?",
        "Is it under 500 grams?",
        "Does it have a good screen?",
        "Can you add a test for parse_args in cli.py?",
        "We need to fix the 3 failing tests.",
        "Make sure the line count is correct.",
        "Keep in mind that we use Git here.",
        "I only have a question.",
        "I need help finding a flight.",
        "I paid 300 euros for my last one.",
        "不客气，别的没有了。",
        "能不能便宜？",
        "我不知道要不要买。",
        "这个特别好。",
        "先别提交",
        "为什么不能登录？",
        "网站不能访问了",
        "你好，请问几点关门",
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
    notebook.hear_assistant("I found the Blue Heron and two others.")
    assert [one.value for _, one in notebook.hear_user("ok i'll take blue heron then")] == ["blue heron"]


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
    assert [one.value for one in stated(f"Look at this:\n{pasted}\nNever push to main.")] == [
        "Never push to main"
    ]


def test_the_body_of_a_long_message_binds_nobody():
    filler = "The quick brown fox jumps over the lazy dog again and again. " * 30
    message = f"My budget is 900. {filler}Do not feed the animals. {filler}Never use sudo."
    assert constraints(message) == ["900", "Never use sudo"]
    assert "Do not feed the animals" in [one.value for one in stated(message)]


def test_english_loads_no_segmenter():
    code = (
        "import sys; from ctxdbg.facts import CurrentFacts;"
        "CurrentFacts().hear_user('Check order A1234 for 成都; never refund it twice');"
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
