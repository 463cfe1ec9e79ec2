import pytest

from tests.ingest.formats.event_logs import blocks, read_document, results, said, say, seen, tool_call, typed

TASK = say("user", "fix")
ASKED = say("assistant", "look", action="ls", tool_calls=[tool_call("c")])
SUBMIT = say("assistant", "submit", action="submit")


def output(text):
    return say("tool", text, tool_call_ids=["c"])


def run(history, *steps):
    return read_document({"history": history, "trajectory": steps, "info": {}}, "issue-1.traj").calls


@pytest.mark.parametrize(("key", "outcome"), [("messages", [SUBMIT, output("diff")]), ("query", [])])
def test_a_steps_logged_input_is_preferred_to_the_history(key, outcome):
    sent = [TASK, ASKED, output("(7 lines omitted)"), *outcome]
    history = [TASK, ASKED, output("whole"), SUBMIT]
    first, second = run(history, {"action": "ls"}, {"action": "submit", key: sent})
    assert (said(first), said(second)) == (["look", "{}"], ["submit"])
    assert seen(second) == ["fix", "look", "{}", "(7 lines omitted)"]
    assert (blocks(second)[-1].call_id, second.labels.group) == ("c", "issue-1")


def test_the_old_layout_has_demos_and_results_as_user_messages():
    demo = [say("user", "example", is_demo=True), say("assistant", "like so", is_demo=True)]
    history = [*demo, TASK, say("assistant", "ls"), say("user", "a.py"), SUBMIT]
    _, second = run(history, {"response": "ls"}, {"response": "submit"})
    assert (typed(second), results(second)) == (["fix"], [("a.py", False)])


def test_a_malformed_answer_is_a_call_that_the_history_lacks():
    calls = run([TASK, SUBMIT], {"response": "garbled", "action": ""}, {"response": "submit"})
    assert [(seen(call), said(call)) for call in calls] == [(["fix"], ["garbled"]), (["fix"], ["submit"])]
