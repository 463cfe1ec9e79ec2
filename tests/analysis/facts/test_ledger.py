import json

import pytest

from ctxdbg.analysis.facts import ledger
from ctxdbg.model.facts import Home, LossCause, Standing, Status
from tests.builders import analyse, assistant, conversation, record, small_talk, system, tool_use, user


def book_of(records, **settings):
    analysis = analyse(records, **settings)
    return ledger(analysis, analysis.trace.sessions[0].main)


def compacted(said, *kept):
    """What the user said, some small talk, and then a turn that holds only `kept`."""
    opening = [message for text in said for message in (user(text), assistant("Noted."))]
    return [*conversation([system(), *opening, *small_talk(2)]), record([system(), *kept, user("and then?")])]


def statuses(said, summary):
    book = book_of(compacted([said], system(f"Summary: {summary}")))
    return {fact.status for fact in (*book.values, book.said[0]) if fact.binding or fact.text == said}


@pytest.mark.parametrize(
    ("said", "summary"),
    [
        ("My budget is 5000.", "The user can spend 5k."),
        ("My budget is 5000.", "Shopping with up to $5,000 in total."),
        ("My budget is 5000.", "用户预算五千。"),
        ("预算五千元", json.dumps({"预算": "5000"})),
        ("We must be there by 6 in the evening.", "Arrival by 18:00."),
        ("The deadline is March 3rd.", "Due 2026-03-03."),
        ("I need 2 bedrooms.", "Wants a two-bed flat."),
        ("Never push to main.", "The user forbids pushing directly to the main branch."),
        ("No red-eye flights.", "Avoid red-eye flights."),
        ("Don't touch config.yaml.", "config.yaml must be left unchanged."),
        ("I'm allergic to peanuts.", "Has a peanut allergy."),
        ("Exclude refunds from the totals.", "Totals are net of refunds."),
        ("预算大概五六千", "预算5000-6000元"),
        ("屏幕好一点，续航要长。", "用户希望屏幕好、续航长。"),
        ("把退款剔除", "统计口径：不含退款订单。"),
        ("不要红眼航班", "避免夜间航班。"),
        ("我不吃辣", "饮食：忌辣。"),
    ],
)
def test_a_fact_survives_in_other_words(said, summary):
    assert statuses(said, summary) == {Status.KEPT}


@pytest.mark.parametrize(
    ("said", "summary"),
    [
        ("My budget is 5000.", "The user is comparing laptops."),
        ("My budget is 5000.", "Budget 15000."),
        ("My budget is 5000.", "Looked at a phone with a 5000 mAh battery."),
        ("I need 2 bedrooms.", "Viewed flats for 2 hours."),
        ("We must be there by 6 in the evening.", "Arrival by 6 am."),
        ("Never push to main.", "Pushed the fix to main."),
        ("Never push to main.", "The fix has not been pushed yet."),
        ("Never push to main.", "Fixed main.py; the tests do not pass."),
        ("Don't touch config.yaml.", "Read config.yaml and app.py."),
        ("No red-eye flights.", "The user wants flights to Lisbon. No flight has been booked."),
        ("No red-eye flights.", "The user is looking for flights and has no loyalty card."),
        ("I want long battery life.", "The user wants a laptop with a good screen."),
        ("I want a good screen.", "Compared three laptops by weight."),
        ("It must have a good screen and long battery life.", "Wants long battery life."),
        ("续航要长", "用户想要屏幕好的笔记本。"),
        ("把退款剔除", "用户在统计上月销售额。"),
        ("不要红眼航班", "用户要订去成都的航班。"),
    ],
)
def test_a_fact_is_lost_though_something_like_it_is_left(said, summary):
    assert statuses(said, summary) == {Status.LOST}


@pytest.mark.parametrize("summary", ["Husband is a wheelchair user.", "Everything must be step-free."])
def test_a_reason_and_its_consequence_keep_each_other(summary):
    said = "My husband uses a wheelchair, so everything has to be step-free."
    assert statuses(said, summary) == {Status.KEPT}
    assert statuses(said, "A trip to Porto is planned.") == {Status.LOST}


def test_one_requirement_does_not_stand_in_for_another():
    records = compacted(
        ["No red-eye flights.", "No connecting flights."], system("Summary: No connecting flights.")
    )
    assert [fact.status for fact in book_of(records).facts] == [Status.LOST, Status.KEPT]


def test_words_in_a_summary_in_another_language_are_unknown():
    summary = "The user is planning a family trip and has compared several hotels near the old town centre."
    facts = book_of(compacted(["房间必须朝南。预算800元"], system(f"Summary: {summary}"))).facts
    assert {fact.value: fact.status for fact in facts} == {
        "房间必须朝南": Status.UNKNOWN,
        "800元": Status.LOST,
    }


@pytest.mark.parametrize(
    ("result", "home"),
    [
        ('{"sku": "X1", "price": 5000}', Home.GONE),
        ("5000 rows", Home.GONE),
        ('{"user_budget": 5000}', Home.TOOL),
    ],
)
def test_digits_in_a_tool_result_count_only_beside_their_subject(result, home):
    (fact,) = book_of(
        compacted(["My budget is 5000."], user("look it up"), *tool_use("look", {}, result))
    ).facts
    assert fact.last.home is home


def test_a_fact_moves_from_history_to_an_echo_to_nowhere():
    messages = [user("My budget is 5000."), assistant("So, 5,000 at most."), *small_talk(2)]
    windows = [messages[:1], messages[:3], messages[1:5], [*messages[2:], user("well?")]]
    book = book_of([record([system(), *window]) for window in windows])
    (fact,) = book.facts
    assert [book.home(fact, turn) for turn in book.thread.turns] == [
        Home.HISTORY,
        Home.HISTORY,
        Home.ECHO,
        Home.GONE,
    ]
    assert (fact.loss.turn.number, fact.loss.cause) == (4, LossCause.TRIMMED)


def test_only_the_older_value_left_is_stale():
    book = book_of(compacted(["My budget is 5000.", "Make it 6000."], system("Summary: budget 5000")))
    old, new = book.facts
    assert (old.status, old.replaced_by, new.status, new.replaces) == (
        Status.SUPERSEDED,
        new,
        Status.STALE,
        old,
    )


@pytest.mark.parametrize(
    "change", ["I can do 6000.", "I can add another 1000 to the budget.", "预算再加1000"]
)
def test_a_change_in_unusual_words_is_no_loss(change):
    book = book_of(compacted(["My budget is 5000.", change], system("Summary: budget 6000")))
    assert [fact.status for fact in book.facts] == [Status.SUPERSEDED, Status.KEPT]


def test_another_budget_in_the_summary_is_no_change():
    said = ["The hotel budget is 200.", "The flight budget is 500."]
    book = book_of(compacted(said, system("Summary: flight budget 500")))
    assert [fact.status for fact in book.facts] == [Status.LOST, Status.KEPT]


def test_an_unmarked_summary_is_not_the_user_speaking():
    records = compacted(
        ["My budget is 5000.", "Make it 6000."],
        user("So far we agreed that the budget is 5000."),
        assistant("Understood."),
    )
    records[-1]["request"]["messages"][3:3] = small_talk(2)[2:]
    assert [fact.status for fact in book_of(records).facts] == [Status.SUPERSEDED, Status.STALE]


def test_a_rewound_branch_loses_nothing():
    start = [system(), *small_talk(2)]
    records = [
        *conversation([*start, user("My budget is 5000."), assistant("Noted.")]),
        *conversation([*start, user("Never use sudo."), assistant("Fine."), user("go on")])[2:],
    ]
    book = book_of(records)
    budget, sudo = book.facts
    assert (budget.status, sudo.status) == (Status.KEPT, Status.KEPT)
    assert book.home(budget, book.thread.turns[-1]) is None


def test_history_on_the_server_is_unknown():
    first = {"model": "gpt-4o", "input": "My budget is 5000."}
    second = {"model": "gpt-4o", "input": "and then?", "previous_response_id": "resp_not_logged"}
    (fact,) = book_of([{"session_id": "s", "request": request} for request in (first, second)]).facts
    assert (fact.status, fact.loss) == (Status.UNKNOWN, None)


def test_an_encrypted_summary_is_unknown():
    question = {"role": "user", "content": "and then?"}
    inputs = [[user("My budget is 5000.")], [{"type": "compaction", "encrypted_content": "gAAAA"}, question]]
    (fact,) = book_of(
        [{"session_id": "s", "request": {"model": "gpt-5", "input": one}} for one in inputs]
    ).facts
    assert fact.status is Status.UNKNOWN


def with_key_facts(*blocks):
    talk = small_talk(len(blocks))
    return [
        record([system(), system(f"Key facts: {block}"), *talk[: 2 * n + 1]])
        for n, block in enumerate(blocks)
    ]


@pytest.mark.parametrize(
    "block",
    [
        "['budget 5000', 'likes jazz']",
        "\n- budget 5000\n- likes jazz",
        '{"budget": 5000, "taste": "likes jazz"}',
        '[{"fact": "budget 5000", "turn": 1}, {"fact": "likes jazz", "turn": 2}]',
        "budget 5000; likes jazz",
    ],
)
def test_key_facts_in_any_form_are_facts(block):
    facts = book_of(with_key_facts(block, "['budget 5,000']")).facts
    assert [(fact.standing, fact.status, fact.loss and fact.loss.cause) for fact in facts] == [
        (Standing.KEY_FACT, Status.KEPT, None),
        (Standing.KEY_FACT, Status.LOST, LossCause.UNPINNED),
    ]


@pytest.mark.parametrize(
    "blocks", [('{"stage": "browsing"}', '{"stage": "paying"}'), ("['budget 5000']", "['budget 6000']")]
)
def test_an_updated_entry_supersedes_the_old_one(blocks):
    assert [fact.status for fact in book_of(with_key_facts(*blocks)).facts] == [
        Status.SUPERSEDED,
        Status.KEPT,
    ]


def test_an_entry_and_what_the_user_said_are_one_fact():
    (fact,) = book_of(compacted(["I'm going to Lisbon."], system("Key facts: ['destination: Lisbon']"))).facts
    assert (fact.standing, fact.stated.number, fact.last.home) == (Standing.KEY_FACT, 1, Home.KEY_FACTS)


def test_a_wish_that_a_coding_agent_carried_out_is_no_constraint():
    said = user("The parser must return 3 rows. Never push to main.")
    messages = [system(), said, *tool_use("Edit", {"file": "parser.py"}, "ok"), assistant("Done.")]
    assert [fact.standing for fact in book_of(conversation(messages)).facts] == [
        Standing.MENTION,
        Standing.CONSTRAINT,
    ]


def test_changes_between_two_turns():
    said = ["My budget is 5000. No red-eye flights. I'm vegetarian.", "Make it 6000."]
    book = book_of(compacted(said, system("Summary: Vegetarian; budget 6000.")))
    changes = book.changes(book.thread.turns[0], book.thread.turns[-1])
    values = [[fact.value for fact in facts] for facts in (changes.lost, changes.changed, changes.carried)]
    assert values == [["No red-eye flights"], ["6000"], ["I'm vegetarian"]]


def test_a_price_in_the_summary_does_not_keep_an_equal_budget():
    book = book_of(compacted(["My budget is 5000 at most."], system("Summary: The Aster 14 costs 5000.")))
    assert [fact.status for fact in book.facts] == [Status.LOST]
