from ctxdbg.analysis.tools.runs import UNNAMED, tool_runs
from tests.builders import analyse, conversation, record, system, tool_call, tool_result, tool_use, user


def runs_in(records):
    analysis = analyse(records)
    (thread,) = analysis.trace.threads()
    return [(run.turn.number, run.tool, run.result.text) for run in tool_runs(analysis, thread)]


def test_a_result_answers_the_nearest_call_with_its_id():
    first, second = tool_call("find", call_id="call_0"), tool_call("book", call_id="call_0")
    messages = [user("go"), first, tool_result(first, "a"), second, tool_result(second, "b")]
    assert runs_in(conversation(messages)) == [(2, "find", "a"), (3, "book", "b")]


def test_without_ids_results_are_paired_by_name():
    calls = {"role": "model", "parts": [{"functionCall": {"name": name, "args": {}}} for name in "ab"]}
    results = {"role": "user", "parts": [{"functionResponse": {"name": n, "response": {}}} for n in "ba"]}
    analysis = analyse([{"contents": [{"role": "user", "parts": [{"text": "go"}]}, calls, results]}])
    assert [run.call.name for run in tool_runs(analysis, *analysis.trace.threads())] == ["b", "a"]


def test_the_reply_names_a_call_that_the_history_leaves_out():
    call, result = tool_use("find", {}, "a")
    assert runs_in([record([user("go")], call), record([user("go"), result])]) == [(2, "find", "a")]


def test_a_result_with_no_call_at_all():
    assert runs_in([record([user("go"), {"role": "tool", "content": "a"}])]) == [(1, UNNAMED, "a")]


def test_a_history_that_is_appended_twice_holds_one_run():
    once = [user("go"), *tool_use("find", {}, "a")]
    assert runs_in([*conversation(once), record([*once, *once, user("and?")])]) == [(2, "find", "a")]


def test_a_window_that_slides_over_identical_runs_holds_each():
    records = [record([system(), user("go"), *tool_use("find", {}, "a")]) for _ in range(3)]
    assert [turn for turn, *_ in runs_in(records)] == [1, 2, 3]
