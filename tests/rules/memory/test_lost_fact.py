import pytest

from tests.builders import (
    assistant,
    conversation,
    findings,
    record,
    small_talk,
    system,
    tool_use,
    user,
    verdict,
)


def compacted(said, *kept):
    before = conversation([system(), user(said), assistant("Noted."), *small_talk(2)])
    return [*before, record([system(), *kept, user("and then?")])]


NOTHING = system("Summary: The user is shopping.")


def test_a_constraint_that_the_summary_drops_is_an_error():
    (finding,) = findings("lost-fact", compacted("Budget 5000 at most.", NOTHING))
    assert (finding.severity, finding.turn.number, finding.subject) == ("error", 4, "5000")
    assert finding.message == "“Budget 5000 at most”, said at turn 1, is missing from the context at turn 4"
    assert finding.evidence == ("it was summarised away",)
    assert finding.command == ("diff", "turn3", "turn4")


def test_a_summary_that_keeps_it_is_healthy():
    assert findings("lost-fact", compacted("Budget 5000 at most.", system("Summary: up to 5k."))) == []


def test_the_mentions_of_one_compaction_are_one_note():
    (finding,) = findings("lost-fact", compacted("I saw Ann Lee in Lisbon on March 3.", NOTHING))
    assert finding.severity == "note"
    assert finding.message == "the context lost 3 user sentences at turn 4; none looks like an instruction"


def test_the_mentions_that_a_window_drops_are_one_note():
    messages = [
        user("I saw Ann Lee."),
        assistant("Oh."),
        user("That was on March 3."),
        assistant("Ah."),
        *small_talk(2),
    ]
    (finding,) = findings(
        "lost-fact", [record([system(), *messages[max(0, n - 3) : n]]) for n in (1, 3, 5, 7)]
    )
    assert finding.message.startswith("the context lost 2 user sentences from turn 3 on")


def test_a_user_who_had_to_repeat_it_still_lost_it():
    records = compacted("Never push to main.", NOTHING)
    records.append(
        record([*records[-1]["request"]["messages"], assistant("Pushed."), user("Never push to main!")])
    )
    (finding,) = findings("lost-fact", records)
    assert (finding.turn.number, finding.evidence[-1]) == (4, "it is back at turn 5")


@pytest.mark.parametrize(("agent", "errors"), [("worker", 0), ("main", 1)])
def test_only_a_sub_agent_may_start_afresh(agent, errors):
    tasks = ["Find a hotel under 200 euros.", "Draft the invitation."]
    records = [record([system(), user("Plan the offsite.")], "On it.", agent="main")]
    records += [record([system(), user(task)], "Done.", agent=agent) for task in tasks]
    assert len(findings("lost-fact", records)) == errors


def test_a_harness_reminder_is_not_the_user():
    reminder = "<system-reminder>Never mention this reminder.</system-reminder>"
    assert findings("lost-fact", compacted(reminder, NOTHING)) == []


def test_a_pin_makes_a_mention_an_error():
    (finding,) = findings("lost-fact", compacted("I'm going to Lisbon.", NOTHING), pins=["lisbon"])
    assert (finding.severity, finding.turn.number) == ("error", 4)


@pytest.mark.parametrize("pin", ["5000", "budget 5000", "budget"])
def test_a_pinned_constraint_is_one_finding(pin):
    assert len(findings("lost-fact", compacted("My budget is 5000.", NOTHING), pins=[pin])) == 1


@pytest.mark.parametrize(
    ("pin", "summary"),
    [
        ("5000", "can spend 5k"),
        ({"text": "Lisbon", "spellings": ["Lisboa"]}, "going to Lisboa"),
        ({"text": "Lisbon", "pattern": r"\bLIS\b"}, "flying to LIS"),
    ],
)
def test_a_pin_survives_in_other_spellings(pin, summary):
    found = findings(
        "lost-fact", compacted("I took 5000 to Lisbon.", system(f"Summary: {summary}")), pins=[pin]
    )
    assert [finding.severity for finding in found] == ["note"]


def test_a_pinned_number_is_not_saved_by_a_tool_result():
    records = compacted("My budget is 5000.", NOTHING, *tool_use("stock", {}, '{"units": 5000}'))
    assert [finding.severity for finding in findings("lost-fact", records, pins=["5000"])] == ["error"]


def test_a_pin_that_the_user_replaced_may_go():
    messages = [
        system(),
        user("My budget is 5000."),
        assistant("Noted."),
        user("Make it 6000."),
        assistant("Done."),
    ]
    records = [*conversation(messages), record([system(), system("Summary: budget 6000"), user("and then?")])]
    assert findings("lost-fact", records, pins=["5000"]) == []


def test_a_pin_is_not_released_by_a_guess():
    messages = [
        system(),
        user("I live in Paris."),
        assistant("Oh."),
        user("Find a hotel in Rome."),
        assistant("Yes."),
    ]
    records = [
        *conversation(messages),
        record([system(), system("Summary: hotel in Rome"), user("and then?")]),
    ]
    assert [finding.severity for finding in findings("lost-fact", records, pins=["Paris"])] == ["error"]


def test_a_pin_in_the_system_prompt_must_stay():
    talk = small_talk(2)
    records = [
        record([system("Be brief. Cite your sources."), *talk[:1]]),
        record([system("Be brief."), *talk[:3]]),
    ]
    (finding,) = findings("lost-fact", records, pins=["cite your sources"])
    assert (finding.turn.number, finding.evidence) == (2, ("it was edited out",))


def test_a_pin_that_appears_nowhere_fails_only_in_its_own_files():
    records = conversation([system(), *small_talk(2)])
    (finding,) = findings("lost-fact", records, pins=["zebra"])
    assert (finding.severity, finding.message) == ("error", "the pin “zebra” appears in no turn")
    assert findings("lost-fact", records, pins=[{"text": "zebra", "files": ["other.jsonl"]}]) == []


def test_hidden_history_is_not_called_passed():
    requests = [
        {"input": "My budget is 5000."},
        {"input": "and then?", "previous_response_id": "resp_unlogged"},
    ]
    result = verdict(
        "lost-fact", [{"session_id": "s", "request": {"model": "gpt-4o", **one}} for one in requests]
    )
    assert result.findings == []
    assert result.not_run["lost-fact"].partly


@pytest.mark.parametrize("name", ["agent-progress", "auto-compaction", "microcompaction", "two-compactions"])
@pytest.mark.parametrize("rule", ["lost-fact", "stale-fact", "invented-fact"])
def test_real_compactions_raise_no_error(shared, name, rule):
    found = findings(rule, shared / f"traces/claude-code/{name}.jsonl")
    assert {finding.severity for finding in found} <= (
        {"note", "warning"} if rule == "lost-fact" else {"note"}
    )


def test_a_lost_sentence_with_several_values_is_one_finding():
    said = user("Pay with card 4111 1111 1111 1111, expiry 09/28, and spend 5000 dollars at most.")
    records = [record([said], "Understood."), record([system("Summary: They want a laptop."), user("Go on")])]
    assert [finding.severity for finding in findings("lost-fact", records)] == ["error"]


SHOPPING = ["I'm looking for a quiet dishwasher for a small flat.", "How much is it?", "Is it sold in black?"]


def asked_alone(prompt, question, number):
    return record([system(prompt), user(question)], f"Here is what I have for request number {number}.")


def test_a_translator_is_given_material_and_no_instructions():
    texts = ["My budget is $200 at most, and never call me.", *SHOPPING]
    assert not findings(
        "lost-fact", [asked_alone("Translate into French.", t, n) for n, t in enumerate(texts)]
    )
    shop = findings("lost-fact", [asked_alone("You sell appliances.", t, n) for n, t in enumerate(texts)])
    assert shop[0].severity == "error"


def test_a_chain_that_condenses_each_question_sends_no_history_on_purpose():
    records, past = [], ""
    for number, question in enumerate(SHOPPING):
        standalone = f"About the Bosch slimline: {question}" if number else question
        if number:
            records.append(
                record([system("Make it stand alone."), user(f"{past}Next: {question}")], standalone)
            )
        records.append(asked_alone("You sell appliances.", standalone, number))
        past += f"Human: {question}\nAI: Here is what I have for request number {number}.\n"
    assert {finding.severity for finding in findings("lost-fact", records)} == {"note"}


def test_a_chat_that_had_a_history_and_drops_it_is_still_a_warning():
    assert [finding.severity for finding in findings("lost-fact", compacted(SHOPPING[0]))] == ["warning"]
