import json

from ctxdbg.model import Missing, Partition
from tests.ingest.formats.span_files import CALL, asks, read, span, texts

NO_CONTENT = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 7}
TOOL_SPAN = {"gen_ai.operation.name": "execute_tool"}


def agent(name):
    return {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}


def labels(field, *spans):
    return [getattr(call.labels, field) for call in read(*spans).calls]


def test_nested_reports_are_one_call_with_the_innermost_count():
    reading = read(
        span("c", NO_CONTENT, "b"), span("b", NO_CONTENT, "a"), span("a", asks("Hello", tokens=99))
    )
    (call,) = reading.calls
    assert (texts(call), call.reply.usage.input, call.line, reading.skipped) == (["Hello"], 7, 1, [])


def test_a_call_inside_a_tool_is_another_call():
    calls = read(
        span("a", asks("Outer")), span("t", TOOL_SPAN, "a"), span("b", asks("Inner"), "t", start=2)
    ).calls
    assert list(map(texts, calls)) == [["Outer"], ["Inner"]]


def test_two_instrumentations_side_by_side_report_one_call():
    attributes = asks("Hello") | {"gen_ai.response.id": "r1"}
    spans = span("a", attributes, end=3), span("b", attributes, start=2), span("later", attributes, start=5)
    assert [call.line for call in read(*spans).calls] == [2, 3]


def test_order_repeats_and_parent_cycles():
    late, early = span("a", asks("Late"), "x", start=5), span("b", asks("Early"))
    calls = read(late, early, early, span("x", {}, "y"), span("y", {}, "x")).calls
    assert list(map(texts, calls)) == [["Early"], ["Late"]]


def test_agents_and_their_parents():
    spans = (
        span("w", agent("workflow") | {"user.id": "u7"}, end=9),
        span("p", agent("planner"), "w", end=9),
        span("1", asks("Plan"), "p"),
        span("t", TOOL_SPAN, "p", start=2, end=4),
        span("s", agent("searcher"), "t", start=3),
        span("2", asks("Search"), "s", start=3),
        span("t2", TOOL_SPAN, "p", start=5, end=7),
        span("beside", agent("adder"), "w", start=6),
        span("3", asks("Add"), "beside", start=6),
    )
    assert labels("agent", *spans) == ["planner", "searcher", "adder"]
    assert labels("parent_agent", *spans) == ["", "planner", "planner"]
    assert labels("user", *spans) == ["u7"] * 3


def test_langgraph_metadata_names_session_agent_and_step():
    metadata = {
        "thread_id": "s1",
        "langgraph_node": "model",
        "langgraph_checkpoint_ns": "research:1a|model:2b",
    }
    found = read(span("a", asks("Hello") | {"metadata": json.dumps(metadata)})).calls[0].labels
    assert (found.session, found.agent, found.step, found.group) == ("s1", "research", "model", "")


def test_a_conversation_id_anywhere_in_the_trace_is_the_session():
    assert labels("session", span("a", asks("Hello")), span("b", {"gen_ai.conversation.id": "s1"})) == ["s1"]


def test_traces_that_continue_each_other_are_left_to_be_joined_by_content():
    spans = (
        span("a", asks("Q1", answer="A1"), trace="t1"),
        span("b", asks("Q1", "A1", "Q2", answer="A2"), trace="t2", start=2),
        span("c", asks("Q2", "A2", "Q3"), trace="t3", start=3),
        span("d", asks("Other", answer="B"), trace="t4", start=4),
        span("e", asks("Other", "B", "More"), trace="t4", start=5),
    )
    assert labels("group", *spans) == ["", "", "", "t4", "t4"]


def test_two_runs_of_one_task_stay_apart():
    spans = [
        span(f"{trace}{len(said)}", asks(*said), trace=trace, start=start + len(said))
        for trace, start in (("t1", 0), ("t2", 10))
        for said in (["Task"], ["Task", "Hi.", "Go on"])
    ]
    assert labels("group", *spans) == ["t1", "t1", "t2", "t2"]


def test_only_a_message_that_is_all_retrieved_text_is_marked():
    found = {
        "openinference.span.kind": "RETRIEVER",
        "retrieval.documents.0.document.content": "Oslo is cold.",
    }
    said = ("Source 1: Oslo is cold.", "Oslo is cold.", "Oslo is cold. Why?")
    first, later = read(
        span("r", found), span("a", asks(*said), start=2), span("b", asks(*said), trace="t2", start=3)
    ).calls
    assert [block.partition for block in first.request.snapshot.blocks()] == [Partition.RETRIEVAL, None, None]
    assert later.request.snapshot == first.request.snapshot


def test_tools_that_are_called_but_never_logged_are_missing():
    calling = asks("Hello") | {"gen_ai.output.messages": [{"role": "assistant", "tool_calls": [CALL]}]}
    calls = read(span("a", calling), span("b", asks("Later"), start=2)).calls
    assert [call.request.missing for call in calls] == [Missing.TOOLS] * 2
    assert read(span("b", asks("Later"))).calls[0].request.missing == Missing.NOTHING


def test_a_resent_tool_call_gets_the_id_from_its_result():
    messages = [
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "fc_9", "name": "weather"}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "call_1", "response": "3"}]},
    ]
    (call,) = read(span("a", {"gen_ai.input.messages": messages})).calls
    assert [block.call_id for block in call.request.snapshot.blocks()] == ["call_1", "call_1"]
