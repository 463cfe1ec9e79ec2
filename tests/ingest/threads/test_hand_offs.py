import pytest

from tests.builders import analyse, assistant, record, system, tool_call, tool_result, turns_of, user

DESK, BILLING = (
    system("You are the front desk. Route people."),
    system("Handle invoices and refunds, precisely."),
)
OPENING = [user("Refunds must go to my Visa."), assistant("I have made a note of that.")]
QUESTION = user("I was charged twice this month.")


def handed(passed, tool="transfer_to_billing", arguments=None, **options):
    """The desk hands over, billing answers from what it is passed, and the desk goes on."""
    call = tool_call(tool, arguments)
    answer = assistant("The second charge is on its way back.")
    return [
        record([DESK, OPENING[0]], OPENING[1], **options),
        record([DESK, *OPENING, QUESTION], call, **options),
        record([BILLING, *passed(call)], answer, **options),
        record([DESK, *OPENING, QUESTION, answer, user("Thanks")], "Welcome.", **options),
    ]


def by_line(records):
    return sorted(turns_of(analyse(records)), key=lambda turn: turn.order)


@pytest.mark.parametrize("session", ["s1", None])
@pytest.mark.parametrize(
    "passed",
    [
        lambda _: [QUESTION],
        lambda _: [assistant(f"So far:\n1. user: {OPENING[0]['content']}\n2. user: {QUESTION['content']}")],
    ],
)
def test_an_agent_that_gets_a_filtered_history_is_a_thread_of_the_same_session(passed, session):
    _, giver, taker, back = by_line(handed(passed, session=session))
    assert (taker.session, taker.thread.name, taker.handed_from) == (giver.session, "billing", giver)
    assert (taker.thread.parent, back.previous) == (giver.thread, giver)


def test_the_agent_may_be_named_in_an_argument():
    taker = by_line(handed(lambda _: [QUESTION], "transfer_to_agent", {"agent_name": "refunds"}))[2]
    assert taker.thread.name == "refunds"


def test_an_agent_that_gets_the_history_continues_the_thread():
    _, giver, taker = by_line(handed(lambda call: [*OPENING, QUESTION, call, tool_result(call, "ok")])[:3])
    assert taker.previous is taker.handed_from is giver


def test_a_transfer_that_the_same_agent_follows_up_is_no_hand_off():
    call = tool_call("transfer_to_savings")
    records = [record([DESK, QUESTION], call), record([DESK, QUESTION, call, tool_result(call, "done")])]
    assert [turn.handed_from for turn in by_line(records)] == [None, None]


def test_a_trim_under_another_agents_prompt_is_no_summary():
    answer = assistant("The second charge is on its way back.")
    analysis = analyse(
        [record([BILLING, *OPENING, QUESTION], answer), record([DESK, QUESTION, answer, user("Thanks")])]
    )
    assert analysis.step(turns_of(analysis)[-1]).events == {"trimmed"}
