import pytest

from tests.builders import assistant, findings, record, system, user, verdict

RULE = "state-rollback"
START = [system(), user("I want the grey laptop"), assistant("It is in your cart.")]
CHARGER = [user("add a charger too"), assistant("Charger added.")]
OFFICE = [user("请寄到我的办公室"), assistant("好的，寄到办公室。")]
PAY = user("check out now")


def call(messages, second=None, **envelope):
    if second is not None:
        envelope = {"timestamp": 1_800_000_000 + second, "latency_ms": 2_000, **envelope}
    answered = messages[-1]["role"] == "assistant"
    return record(messages[:-1] if answered else messages, messages[-1] if answered else None, **envelope)


def fork(kept, times=(0, 30, 30.2, 60), other=OFFICE, start=START):
    histories = [start, [*start, *CHARGER], [*start, *other], [*start, *kept, PAY]]
    return [call(history, time) for history, time in zip(histories, times, strict=True) if len(history) > 1]


@pytest.mark.parametrize(("kept", "lost"), [(OFFICE, CHARGER), (CHARGER, OFFICE)])
def test_either_of_two_concurrent_requests_may_be_overwritten(kept, lost):
    later = call([*START, *kept, PAY, assistant("Paid."), user("thanks")], 90)
    (found,) = findings(RULE, [*fork(kept), later])
    assert (found.turn.number, found.severity) == (4, "error")
    assert lost[0]["content"] in found.message


@pytest.mark.parametrize("kept", [OFFICE, CHARGER])
def test_a_race_for_the_first_exchange(kept):
    (found,) = findings(RULE, fork(kept, start=[system()]))
    assert found.turn.number == 3


def test_not_when_both_exchanges_are_kept():
    assert not findings(RULE, fork([*CHARGER, *OFFICE]))


def test_not_when_the_user_edits_after_the_answer_came():
    assert not findings(RULE, fork(OFFICE, times=(0, 30, 45, 60)))


def test_without_times_a_rewording_passes_and_an_unlike_message_is_a_warning():
    reworded = [user("add a fast charger too"), assistant("Fast charger added.")]
    assert not findings(RULE, fork(reworded, [None] * 4, reworded))
    assert [found.severity for found in findings(RULE, fork(OFFICE, [None] * 4))] == ["warning"]
    assert [found.severity for found in findings(RULE, fork(CHARGER, [None] * 4))] == ["error"]


def test_not_for_a_regenerated_answer():
    again = [CHARGER[0], assistant("I added one.")]
    assert not findings(RULE, fork(again, other=again))


def test_not_when_the_first_request_failed():
    records = fork(OFFICE)
    records[1] = call([*START, CHARGER[0]], 30, error={"message": "overloaded"})
    assert not findings(RULE, records)


@pytest.mark.parametrize("ahead", [[], [system("Summary: a grey laptop and a charger are in the cart.")]])
def test_not_when_it_was_trimmed_from_the_front_or_summarised(ahead):
    assert not findings(RULE, [*fork(OFFICE)[:3], call([system(), *ahead, *OFFICE, PAY], 60)])


def test_not_for_a_side_question_about_the_conversation():
    title = [user("Write a title for this conversation"), assistant("Grey laptop")]
    assert not findings(RULE, fork(CHARGER, other=title))


def test_not_for_a_recorded_rewind(shared):
    assert not findings(RULE, shared / "traces/claude-code/rewind.jsonl")


def test_without_ids_it_does_not_run():
    assert verdict(RULE, [call(START, session=None)]).not_run[RULE].reason == "no session ids"
