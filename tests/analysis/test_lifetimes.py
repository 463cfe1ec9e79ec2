import pytest

from ctxdbg.analysis.lifetimes import search
from tests.builders import analyse, assistant, conversation, record, small_talk, tool_use, user


def turns_holding(text, records):
    return [turn.number for turn in search(analyse(records), text).blocks]


def test_a_text_is_held_from_its_arrival_until_it_slides_out():
    talk = small_talk(6)
    records = [record(talk[max(at - 4, 0) : at + 1], talk[at + 1]) for at in range(0, 12, 2)]
    assert turns_holding("about item bridges", records) == [2, 3, 4]


def test_a_reply_counts_apart_from_the_snapshot():
    analysis = analyse(conversation([user("hi"), assistant("Try Aster."), user("ok"), assistant("Bye.")]))
    hits = search(analysis, "aster")
    assert ([turn.number for turn in hits.replies], [turn.number for turn in hits.blocks]) == ([1], [2])
    assert [len(run) for run in hits.stretches(analysis.trace.sessions[0].main)] == [2]


def test_a_rewound_branch_does_not_lend_its_text():
    start = small_talk(2)
    records = [
        *conversation([*start, user("a unicorn?"), assistant("No.")]),
        record([*start, user("a horse?")]),
    ]
    assert turns_holding("unicorn", records) == [3]


@pytest.mark.parametrize("text", ["预算", "a.b (c", "TWO words", "look_up"])
def test_spelling_does_not_hide_a_text(text):
    messages = [user("go"), *tool_use("look_up", {"about": "预算"}, "a.b (c) two\n  words")]
    assert turns_holding(text, conversation(messages)) == [2]


def test_a_text_is_no_pattern():
    assert turns_holding("a.c", [record([user("abc")])]) == []
