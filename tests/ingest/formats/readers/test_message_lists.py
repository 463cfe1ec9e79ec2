import pytest

from ctxdbg.errors import InputError
from ctxdbg.model import Api, Missing
from tests.ingest.formats.event_logs import (
    read,
    read_document,
    read_lines,
    results,
    said,
    say,
    seen,
    tool_call,
    typed,
    write_lines,
)

CHAT = [say("user", "one"), say("assistant", "1"), say("user", "two"), say("assistant", "2")]
ITEMS = [
    say("user", "hi", type="message"),
    {"type": "reasoning", "summary": [{"text": "think"}]},
    {"type": "function_call", "call_id": "c", "name": "ls", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "c", "output": "a"},
    say("assistant", "done", type="message"),
]


def test_each_fine_tuning_row_is_a_conversation():
    old_style = [{"role": "assistant", "function_call": {"name": "land", "arguments": "{}"}}]
    calls = read_lines({"messages": CHAT}, {"messages": old_style, "functions": [{"name": "land"}]}).calls
    assert [(call.labels.group, call.line, seen(call), said(call)) for call in calls] == [
        ("row1", 1, ["one"], ["1"]),
        ("row1", 1, ["one", "1", "two"], ["2"]),
        ("row2", 2, [], ["{}"]),
    ]
    assert [tool.name for tool in calls[2].request.snapshot.tools] == ["land"]
    assert calls[2].request.missing == Missing.NOTHING


@pytest.mark.parametrize(
    "rows",
    [
        [{"messages": CHAT[:1]}, {"messages": CHAT[:3]}],
        [{"messages": CHAT[:2]}, {"messages": CHAT}],
        [{"messages": CHAT, "model": "gpt-4o"}],
        [{"messages": CHAT, "session_id": "s1"}],
    ],
)
def test_a_log_of_requests_is_not_taken_for_training_data(rows):
    assert read_lines(*rows).files[0].format == "request-log"


def test_output_that_is_sent_as_a_user_message_is_a_tool_result():
    row = [say("user", "fix"), say("assistant", "<function=bash>ls</function>"), say("user", "No output.")]
    row += [say("assistant", "Action: ls"), say("user", "OBSERVATION:\na"), say("assistant", "done")]
    last = read_lines({"messages": row}).calls[-1]
    assert (typed(last), results(last)) == (["fix"], [("No output.", False), ("OBSERVATION:\na", False)])


def test_what_cannot_be_used_is_reported():
    log = write_lines("rows.jsonl", [{"messages": [7, *CHAT]}, {"messages": CHAT[:1]}])
    reading = read(log, input_format="chat-jsonl")
    assert len(reading.calls) == 2
    assert [(skipped.line, skipped.reason) for skipped in reading.skipped] == [
        (1, "messages[0] is not an object"),
        (2, "the conversation has no assistant message"),
    ]


def test_tau_bench_runs_have_names_of_their_own():
    step = [say("assistant", None, tool_calls=[tool_call("same")]), say("tool", "Error", tool_call_id="same")]
    run = {"task_id": 3, "trial": 0, "reward": 0, "traj": [CHAT[0], *step, *step]}
    calls = read_document([run, run]).calls
    assert [call.labels.group for call in calls] == ["task3-trial0"] * 2 + ["task3-trial0.2"] * 2
    assert (seen(calls[1]), calls[1].request.missing) == (["one", "{}", "Error"], Missing.TOOLS)


def test_a_bare_list_has_a_call_for_each_answer():
    calls = read_document(CHAT, "chat.json").calls
    assert [(call.labels.group, call.line, said(call)) for call in calls] == [
        ("chat", 6, ["1"]),
        ("chat", 14, ["2"]),
    ]


def test_a_bare_list_with_no_answer_is_one_request():
    (call,) = read_document(CHAT[:1]).calls
    assert (seen(call), call.reply.blocks) == (["one"], None)


def test_messages_with_session_ids_are_kept_apart():
    calls = read_lines(*(message | {"session_id": name} for message in CHAT[:2] for name in "ab")).calls
    assert [(call.labels.session, seen(call)) for call in calls] == [("a", ["one"]), ("b", ["one"])]


@pytest.mark.parametrize("items", [ITEMS, ITEMS[::-1]])
def test_a_run_of_responses_items_is_one_call_in_either_order(items):
    calls = read_document({"object": "list", "data": items}).calls
    assert [said(call) for call in calls] == [["think", "{}"], ["done"]]
    assert calls[0].request.api is Api.RESPONSES


def test_a_list_whose_roles_are_the_names_of_agents_is_refused():
    with pytest.raises(InputError, match=r"roles are unknown \(Lead, Coder\)"):
        read_document([say("user", "Go"), say("Lead", "Write it."), say("Coder", "Written.")])


def test_roo_codes_file_is_read_only_up_to_its_first_summary():
    exchange = [say("user", "Go"), say("assistant", "ok")]
    reading = read_document([*exchange, say("user", "So far", isSummary=True), *exchange])
    assert (len(reading.calls), len(reading.skipped)) == (1, 1)
