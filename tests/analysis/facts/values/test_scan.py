from datetime import date

import pytest

from ctxdbg.analysis.facts.values.dates import stated_today
from ctxdbg.analysis.facts.values.scan import find_values, plain

FRIDAY = date(2026, 5, 1)


def only(text, today=None):
    (value,) = find_values(plain(text), today)
    return value


@pytest.mark.parametrize(
    ("text", "form", "unit"),
    [
        ("5,000", "5000", ""),
        ("5k", "5000", ""),
        ("$5.5K", "5500", "$"),
        ("five thousand dollars", "5000", "$"),
        ("two thousand five hundred euros", "2500", "€"),
        ("a hundred and twenty-five kg", "125", "kg"),
        ("1.2 million", "1200000", ""),
        ("USD 300", "300", "$"),
        ("16GB", "16", "gb"),
        ("15%", "15", "%"),
        ("3 hotel rooms", "3", "room"),
        ("four passengers", "4", "people"),
        ("五千", "5000", ""),
        ("五千五百块", "5500", "¥"),
        ("一万二", "12000", ""),
        ("1万5", "15000", ""),
        ("1.5万元", "15000", "¥"),
        ("一百零五元", "105", "¥"),
        ("十五分钟", "15", "minute"),
        ("两个人", "2", "people"),
        ("四点五分", "4.5", "rating"),
        ("５０００元", "5000", "¥"),
        ("between 100 and 200 euros", "100~200", "€"),
        ("5-6k", "5000~6000", ""),
        ("一百到两百元", "100~200", "¥"),
        ("2小时 - 3小时", "2~3", "hour"),
    ],
)
def test_amounts(text, form, unit):
    value = only(text)
    assert (value.kind, value.forms, value.unit) == ("amount", {form}, unit)


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("6 in the evening", "18:00"),
        ("6pm", "18:00"),
        ("6:30 P.M.", "18:30"),
        ("18:00", "18:00"),
        ("half past nine in the morning", "9:30"),
        ("a quarter to 5 in the afternoon", "16:45"),
        ("12 am", "0:00"),
        ("noon", "12:00"),
        ("晚上六点半", "18:30"),
        ("上午9点15分", "9:15"),
        ("下午3:00", "15:00"),
        ("中午12点", "12:00"),
    ],
)
def test_times(text, form):
    assert only(text).forms == {form}


def test_a_time_without_its_half_of_the_day_may_be_either():
    assert only("six o'clock").forms == {"6:00", "18:00"}


@pytest.mark.parametrize(
    "text",
    [
        "May 5",
        "the 5th of May",
        "Tue, May 5th, 2026",
        "2026-05-05",
        "5/5",
        "the fifth of May",
        "5月5日",
        "五月五号",
        "next Tuesday",
        "下周二",
        "the 5th",
    ],
)
def test_dates(text):
    value = only(text, FRIDAY)
    assert value.kind == "date"
    assert "5/5" in value.forms


def test_tomorrow_is_counted_from_today():
    assert "5/2" in only("tomorrow", FRIDAY).forms
    assert "5/3" in only("后天", FRIDAY).forms


@pytest.mark.parametrize(
    "prompt", ["Today is Friday, May 1, 2026.", "Current date: 2026-05-01", "今天是2026年5月1日。"]
)
def test_today_comes_from_the_prompt(prompt):
    assert stated_today(f"Be brief. {prompt}")[0] == FRIDAY


def test_an_impossible_today_is_ignored():
    assert stated_today("Today is February 31, 2026") is None


@pytest.mark.parametrize(
    "text",
    [
        "A1234567",
        "ORD-4471",
        "src/app/main.py",
        "/etc/nginx/conf.d",
        "config.yaml",
        "ann@example.com",
        "user_id",
        "v2.3.1",
        "13800138000",
        "--force",
    ],
)
def test_identifiers(text):
    value = only(f"see {text}, ok")
    assert (value.kind, value.forms) == ("identifier", {text.lower()})


@pytest.mark.parametrize(
    "text",
    [
        "that one is fine",
        "how do those two compare",
        "a one-way flight",
        "and/or",
        "e.g. this",
        "屏幕好一点",
        "一个笔记本",
        "十分感谢",
        "千万别",
    ],
)
def test_figures_of_speech_hold_no_value(text):
    assert find_values(text) == []


def test_a_change_is_two_amounts_and_not_a_range():
    assert [value.forms for value in find_values("changed from 5000 to 6000")] == [{"5000"}, {"6000"}]
