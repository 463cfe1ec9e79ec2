"""Values in task dialogues: how people type them, how summaries re-spell them, and how they change."""

from datetime import date

import pytest

from ctxdbg.analysis.facts import CurrentFacts
from ctxdbg.analysis.facts.match.text import Reading
from ctxdbg.analysis.facts.values.dates import stated_today

FRIDAY = date(2026, 5, 1)


def heard(*turns):
    """The turns alternate, the user's first."""
    notebook = CurrentFacts(FRIDAY)
    for at, text in enumerate(turns):
        (notebook.add_reply if at % 2 else notebook.add_user_message)(text)
    return notebook.current()


def values(*turns):
    return [note.statement.value for note in heard(*turns)]


def survives(message, summary):
    (note,) = heard(message)
    return Reading(summary, FRIDAY).holds(note.statement)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("a taxi to central station", ["central station"]),
        ("coach from bath to bristol", ["bath", "bristol"]),
        ("send $20 to amara", ["$20", "amara"]),
        ("play some blues", ["blues"]),
        ("anything by nina simone", ["nina simone"]),
        ("how about a western", ["western"]),
        ("lebanese i guess", ["lebanese"]),
        ("with french subtitles", ["french"]),
        ("see Dr. Haddad", ["Haddad"]),
        ("is there a foot doctor", ["foot doctor"]),
        ("来份宫保鸡丁", ["宫保鸡丁"]),
        ("买台联想的电脑", ["联想", "电脑"]),
        ("武汉到长沙的高铁", ["武汉", "长沙"]),
        ("经济舱就行", ["经济舱"]),
        ("一天三百块", ["三百块"]),
        ("I'm going to refactor", []),
        ("跑测试吧", []),
        ("那太好了", []),
    ],
)
def test_values_as_people_type_them(message, expected):
    assert values(message) == expected


def test_an_answer_to_a_question_without_a_verb_is_a_name():
    assert values("hi", "Any airline?", "ryanair") == ["ryanair"]
    assert values("hi", "Shall I book it?", "proceed") == []


@pytest.mark.parametrize(
    ("message", "summary"),
    [
        ("on May 8th", "date: 08-May-2026"),
        ("on May 8th", "date: 08.05.2026"),
        ("on May 8th", "date: 2026.5.8"),
        ("on May 8th", "date: 05-08"),
        ("on the eighth", "May 8"),
        ("tmrw", "2026-05-02"),
        ("on thurs", "May 7"),
        ("in three days", "May 4"),
        ("三天后", "5月4日"),
        ("我订十八号的", "5月18日"),
        ("at 6:30 pm", "18h30"),
        ("at 6:30 pm", "630pm"),
        ("at 6 pm", "6-7pm"),
        ("at ten to six pm", "17:50"),
        ("还是八点吧", "20:00"),
        ("half a million", "500k"),
        ("$2.4m", "2,400,000 dollars"),
        ("rated 4.5", "four and a half stars"),
        ("rated 4.5", "four point five"),
        ("a dozen eggs", "12 eggs"),
        ("6 ppl", "six guests"),
        ("for a week", "7 days"),
        ("90 minutes", "1.5 hours"),
        ("three nights", "The stay is 3."),
        ("一个半小时", "90分钟"),
        ("百分之三十", "30%"),
        ("三到五百", "300-500元"),
        ("存五万", "金额是50,000元"),
        ("俩人", "2位"),
        ("to New York", "city: NYC"),
        ("to Philadelphia", "city: PHL"),
        ("to Las Vegas", "city: Vegas"),
        ("to Zurich", "city: Zürich"),
        ("with Delta Airlines", "airline: Delta"),
        ("用招商银行", "银行：招行"),
        ("我在静安区", "区域是静安。"),
        ("with Acme", "brand: ＡＣＭＥ"),
    ],
)
def test_a_value_survives_in_another_spelling(message, summary):
    assert survives(message, summary)


@pytest.mark.parametrize(
    ("message", "summary"),
    [
        ("to San Francisco", "city: San Jose"),
        ("to New York", "city: New Delhi"),
        ("to Portland", "city: Porto"),
        ("90 minutes", "1.5 days"),
        ("in three days", "May 3"),
        ("用招商银行", "银行：建行"),
        ("我在静安区", "用户想要安静的房间"),
    ],
)
def test_a_similar_value_does_not_save_it(message, summary):
    assert not survives(message, summary)


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        ("a hotel in Lisbon", "my wife says Porto instead", ["Porto"]),
        ("a horror movie with Ann Lee", "how about a comedy", ["Ann Lee", "comedy"]),
        ("wake me at 7:30 am", "no make it 8", ["8"]),
        ("the 9pm show", "my friend is late, 10pm", ["10pm"]),
        ("May 9 to May 12", "Change the checkout to May 13", ["May 9", "May 13"]),
        ("预算三千五", "咬咬牙四千吧", ["四千"]),
        ("下午三点开会", "推迟到四点半", ["四点半"]),
        ("周日", "周日不行，周六", ["周六"]),
        ("我想去杭州", "还是去苏州好了", ["苏州"]),
        ("我想去杭州", "然后去苏州", ["杭州", "苏州"]),
        ("酒店要四星", "酒店还是400吧", ["四星", "400"]),
    ],
)
def test_a_change_of_mind_replaces_the_value_of_its_sort(first, second, left):
    assert values(first, "Anything else?", second) == left


def test_an_answer_about_the_return_leaves_the_departure():
    assert values("May 9", "When will you return?", "May 12") == ["May 9", "May 12"]


def test_the_weekday_is_part_of_the_date_that_a_prompt_gives():
    assert stated_today("今天是2026年5月1日，星期五。") == (FRIDAY, "今天是2026年5月1日，星期五")
