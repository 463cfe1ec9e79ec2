import pytest

from tests.builders import assistant, conversation, findings, record, system, tool_use, user, verdict, write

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


RESPELLED = [
    ("write to Ann.Lee@Example.org", "ann.lee@example.org"),
    ("我的电话是 13900001234", "139-0000-1234"),
    ("我的电话是 139 0000 1234", "+8613900001234"),
    ("my phone is (415) 555-0132", "+1 415 555 0132"),
    ("my card is 4111 1111 1111 1111", "4111111111111111"),
    ("where is order ord-88231", "ORD88231"),
    ("my customer id is cu-48213", "CU48213"),
]


@pytest.mark.parametrize(("said", "respelled"), RESPELLED)
def test_a_respelled_identifier_leaks_with_and_without_redaction(cli, said, respelled):
    records = [*alice([user(said), assistant("Noted.")]), *bob(system(f"Summary: they gave {respelled}."))]
    (found,) = findings(RULE, records)
    assert f"“{respelled}”" in found.message
    cli("export", write(records), "--redact", "-o", "out.jsonl")
    assert len(findings(RULE, "out.jsonl")) == 1


@pytest.mark.parametrize(("said", "respelled"), RESPELLED)
def test_not_when_its_own_source_spells_it_otherwise(said, respelled):
    ours = bob(system(f"Summary: they gave {respelled}."), *tool_use("profile", {}, said))
    assert not findings(RULE, [*alice([user(said), assistant("Noted.")]), *ours])


def test_not_for_long_numbers_that_only_end_alike():
    first = alice([user("where is order 20250101000123"), assistant("On its way.")])
    assert not findings(RULE, [*first, *bob(system("Summary: they wait for 20260101000123."))])


def test_a_tool_call_that_came_with_the_history_leaks():
    (found,) = findings(RULE, [*alice(), *bob(*tool_use("track", {"order": "ORD-88231"}, "shipped"))])
    assert found.evidence == ("it is in the tool_calls partition",)


@pytest.mark.parametrize(("made", "leaks"), [("ORD-88231", 0), ("mine", 1), (None, 0)])
def test_a_tool_call_leaks_unless_the_model_may_have_guessed_it(made, leaks):
    reply = made and tool_use("track", {"order": made}, "")[0]
    later = [QUESTION, *tool_use("track", {"order": "ORD-88231"}, "shipped")]
    ours = [record([QUESTION], reply, session="bob"), record(later, session="bob")]
    assert len(findings(RULE, [*alice(), *ours])) == leaks


def test_another_applications_prompt_over_the_same_history_is_a_note():
    talk = [user("Move my appointment to Monday"), assistant("It is moved to Monday.")]

    def under(prompt):
        return findings(
            RULE, [*conversation([system(), *talk]), record([prompt, *talk, user("And a JOIN?")])]
        )

    (found,) = under(system("Teach SQL to beginners, with short examples."))
    assert (found.severity, found.turn.number) == ("note", 2)
    assert not under(system(f"{system()['content']} Today is Monday."))
