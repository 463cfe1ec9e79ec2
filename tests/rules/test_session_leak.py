import pytest

from tests.builders import assistant, conversation, findings, record, system, tool_use, user, verdict

RULE = "session-leak"
ALICE = [user("Please ship order ORD-88231 to 12 Elm Street"), assistant("It leaves for Elm Street today.")]
LI = [user("请把订单88231907寄到朝阳区建国路"), assistant("好的，今天发往建国路。")]
QUESTION = user("Do you sell garden chairs?")


def alice(messages=ALICE, **options):
    return conversation([system(), *messages], session="alice", **options)


def bob(*before, **options):
    return [record([system(), *before, QUESTION], "We do.", session="bob", **options)]


@pytest.mark.parametrize("exchange", [ALICE, LI])
def test_two_users_who_share_a_history_are_one_finding(exchange):
    again = [system(), *exchange, QUESTION, assistant("We do."), user("thanks")]
    (found,) = findings(RULE, [*alice(exchange), *bob(*exchange), record(again, session="alice")])
    assert (found.turn.session.id, found.turn.number, found.severity) == ("bob", 1, "error")
    assert f"“{exchange[0]['content']}”, said in session “alice”" in found.message
    assert found.evidence[-1] == "the same happens in 1 more session"


def test_separate_histories_pass():
    result = verdict(RULE, [*alice(), *bob()])
    assert (result.findings, result.ran) == ([], [RULE])


def test_a_leak_needs_no_replies():
    records = [record([system(), ALICE[0]], session="alice"), record([*ALICE, QUESTION], session="bob")]
    assert len(findings(RULE, records)) == 1


def test_a_message_that_is_still_unanswered_leaks_too():
    assert len(findings(RULE, [*alice(), *bob(ALICE[0])])) == 1


def test_a_leak_into_a_running_anthropic_conversation():
    def call(session, *messages):
        body = {"model": "claude-sonnet-4-5", "max_tokens": 99, "system": "Help.", "messages": messages}
        return {"session_id": session, "request": body}

    later = call("bob", QUESTION, assistant("We do."), *ALICE, user("In green?"))
    (found,) = findings(RULE, [call("bob", QUESTION), call("alice", ALICE[0]), later])
    assert found.turn.number == 2


@pytest.mark.parametrize(
    ("exchange", "memory", "leaked"),
    [
        (ALICE, "Summary: the customer is waiting for ORD-88231.", "ORD-88231"),
        (LI, "对话摘要：用户在等88231907发货。", "88231907"),
        (
            [user("I am allergic to peanuts"), assistant("Noted.")],
            "Key facts: ['I am allergic to peanuts']",
            "peanuts",
        ),
        ([user("write to ann@example.org"), assistant("Sent.")], "Key facts: email ann@example.org", "ann@"),
    ],
)
def test_shared_memory(exchange, memory, leaked):
    (found,) = findings(RULE, [*alice(exchange), *bob(system(memory))])
    assert leaked in found.message


def test_one_session_with_two_users():
    later = record([system(), *ALICE, QUESTION], session="alice", user_id="u2")
    (found,) = findings(RULE, [*alice(user_id="u1"), later])
    assert found.turn.number == 2
    assert "2 users" in found.message


def test_not_when_both_typed_it():
    assert not findings(RULE, [*alice(), *conversation([system(), *ALICE, QUESTION], session="bob")])


def test_not_when_both_typed_it_and_the_log_begins_later():
    asked = user("What is your return policy?")
    first = alice([asked, assistant("Thirty days, with a receipt.")])
    assert not findings(RULE, [*first, *bob(asked, assistant("You can send anything back for a month."))])


def test_not_for_a_stock_phrase_in_a_history_that_began_before_the_log():
    agreed = [user("yes, please go ahead"), assistant("Done.")]
    assert not findings(RULE, [*alice(agreed), *bob(user("cancel my plan"), assistant("Sure?"), *agreed)])


def test_not_for_the_same_users_own_memory():
    assert not findings(RULE, [*alice(user_id="u1"), *bob(*ALICE, user_id="u1")])
    assert findings(RULE, [*alice(user_id="u1"), *bob(*ALICE, user_id="u2")])


def test_not_for_an_example_that_a_user_also_types():
    first = record([system(), *ALICE, ALICE[0]], ALICE[1], session="alice")
    assert not findings(RULE, [first, *bob(*ALICE)])


@pytest.mark.parametrize(
    "source",
    [
        [system("Order numbers look like ORD-88231.")],
        [system("Evidence: ['ORD-88231 was recalled']")],
        [user("any recalls?"), *tool_use("recalls", {}, "ORD-88231"), assistant("Only ORD-88231.")],
    ],
)
def test_not_for_prompts_retrieved_text_or_tool_results(source):
    assert not findings(RULE, [*alice(), *bob(system("Summary: we spoke of ORD-88231."), *source)])


def test_not_for_a_product_that_both_talk_about():
    first = alice([user("Is the RTX4090 in stock?"), assistant("Yes.")])
    assert not findings(RULE, [*first, *bob(system("Summary: they compared the RTX4090 with others."))])


def test_without_ids_it_does_not_run():
    result = verdict(RULE, conversation([system(), *ALICE], session=None))
    assert (result.ran, result.not_run[RULE].reason) == ([], "no session ids")


@pytest.mark.parametrize(
    "leaked",
    [
        lambda said: [system(f"Summary: user: {said}"), user("Best tent?")],
        lambda said: [user(f"Chat history:\nUser: {said}\nAssistant: Sure.\n\nQuestion: Best tent?")],
    ],
)
def test_a_leak_in_a_summary_or_a_flattened_history(leaked):
    said = "Where is my order ORD-88231? It was for my sister."
    records = [record([user(said)], "Sure.", session="a"), record(leaked(said), "Alpine.", session="b")]
    assert [found.turn.session.id for found in findings("session-leak", records)] == ["b"]
