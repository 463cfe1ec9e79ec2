from ctxdbg.analysis.origins.summaries import summary_body
from tests.builders import analyse, conversation, record, small_talk, system, user

BODY = "Summary: The user wants a tent.\n- Please note that it must be light."


def test_the_programs_orders_are_no_part_of_the_summary():
    wrapper = "\n\nIf you need details, they are in /logs/a1b2c3.jsonl\nContinue with the last task."
    analysis = analyse([record([user(BODY + wrapper), user("Go on.")])])
    turn = analysis.trace.sessions[0].main.turns[0]
    assert summary_body(analysis.step(turn).arrived[0], turn) == BODY


def test_a_summary_is_the_part_of_the_reply_that_the_program_used():
    talk, written = small_talk(2), "They looked at apples and bridges."
    wrapped = f"Summary:\n{written}\n\nThe log is /logs/a1b2c3.jsonl\nLater messages follow."
    analysis = analyse(
        [
            *conversation([system(), *talk]),
            record([system(), *talk, user("Take notes.")], f"Hmm.\n<final>{written}</final>"),
            record([system(), user(wrapped), user("Go on.")]),
        ]
    )
    turn = analysis.trace.sessions[0].main.turns[-1]
    assert summary_body(analysis.step(turn).replacement[0], turn) == written
