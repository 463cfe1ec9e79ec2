from ctxdbg.analysis.origins.summaries import summary_body
from tests.builders import analyse, record, user

BODY = "Summary: The user wants a tent.\n- Please note that it must be light."


def test_the_programs_orders_are_no_part_of_the_summary():
    wrapper = "\n\nIf you need details, they are in /logs/a1b2c3.jsonl\nContinue with the last task."
    analysis = analyse([record([user(BODY + wrapper), user("Go on.")])])
    turn = analysis.trace.sessions[0].main.turns[0]
    assert summary_body(analysis.step(turn).arrived[0], turn) == BODY
