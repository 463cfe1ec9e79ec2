import pytest

from tests.builders import assistant, conversation, findings, record, small_talk, system, user

RAISED = [user("My budget is 5000."), assistant("Noted."), user("Make it 6000."), assistant("Done.")]


def summarised(summary):
    return [
        *conversation([system(), *RAISED]),
        record([system(), system(f"Summary: {summary}"), user("and then?")]),
    ]


def with_key_facts(*blocks):
    messages = [*RAISED, *small_talk(len(blocks))]
    return [
        record([system(), system(f"Key facts: {b}"), *messages[: 2 * n + 1]]) for n, b in enumerate(blocks)
    ]


def test_a_summary_with_only_the_old_value():
    records = summarised("budget 5,000")
    (finding,) = findings("stale-fact", records)
    assert finding.message == "“5000” became “6000” at turn 2, but turn 3 has only the old value"
    assert findings("lost-fact", records) == []


@pytest.mark.parametrize(
    "summary", ["budget 6000", "budget changed from 5000 to 6000", "预算从五千改成六千", "shopping"]
)
def test_a_summary_with_the_new_value_or_neither(summary):
    assert findings("stale-fact", summarised(summary)) == []


def test_key_facts_that_keep_the_old_value_beside_the_new_message():
    (finding,) = findings("stale-fact", with_key_facts("[]", *["['budget 5000']"] * 3))
    assert (finding.turn.number, finding.severity) == (3, "error")
    assert "key facts" in finding.message


@pytest.mark.parametrize(
    "updated", ["['budget 6000']", "['budget 6000 (changed from 5000)']", "['budget 5000', 'budget 6000']"]
)
def test_key_facts_may_lag_until_the_next_message(updated):
    assert findings("stale-fact", with_key_facts("[]", "['budget 5000']", updated)) == []


def test_key_facts_that_fall_back_to_the_old_value():
    records = with_key_facts("[]", "['budget: 5000']", "['budget: 6000']", "['budget: 5000']")
    assert [finding.turn.number for finding in findings("stale-fact", records)] == [4]


def test_a_user_who_goes_back_to_the_old_value():
    messages = [
        *RAISED[:3],
        assistant("Done."),
        user("No, make it 5000."),
        assistant("Fine."),
        user("and then?"),
    ]
    records = [record([system(), system("Key facts: ['budget 5000']"), *messages[:n]]) for n in (1, 3, 5, 7)]
    assert findings("stale-fact", records) == []


def next_session(change, memory, user_id="u1"):
    chats = [("u1", "", change), (user_id, f"- {memory}", "What do you suggest?")]
    return [
        record([system(f"Be brief.\nUser memories:\n{known}"), user(said)], session=f"s{n}", user_id=who)
        for n, (who, known, said) in enumerate(chats)
    ]


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        ("My favourite colour is now green.", "Favourite colour is blue", "Favourite colour is green"),
        ("Make the budget 6,000 instead of 5000.", "Budget is 5000", "Budget is 6000"),
        ("收货地址改成杭州", "收货地址是北京", "收货地址是杭州"),
    ],
)
def test_a_memory_that_the_user_changed_in_an_earlier_session(change, old, new):
    (finding,) = findings("stale-fact", next_session(change, old))
    assert (finding.turn.session.id, finding.sentences) == ("s1", (change,))
    assert findings("stale-fact", next_session(change, new)) == []
    assert findings("stale-fact", next_session(change, old, user_id="u2")) == []


@pytest.mark.parametrize(
    ("said", "memory"),
    [
        ("Actually my daughter loves sushi too.", "Daughter loves pizza"),
        ("Change the hotel budget to 300.", "Flight budget is 500"),
        ("My favourite colour is now green.", "Favourite colour was blue"),
    ],
)
def test_a_memory_that_still_holds(said, memory):
    assert findings("stale-fact", next_session(said, memory)) == []
