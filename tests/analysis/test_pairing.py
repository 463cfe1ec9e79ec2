from ctxdbg.analysis.layout import layout
from ctxdbg.model import Kind
from tests.builders import analyse, record, turns_of, user


def result_tools(calls, results):
    asking = {
        "role": "assistant",
        "tool_calls": [{"function": {"name": name, "arguments": "{}"}, **more} for name, more in calls],
    }
    answers = [{"role": "tool", "content": f"result {n}", **more} for n, more in enumerate(results)]
    analysis = analyse([record([user("Plan my day."), asking, *answers])])
    entries = layout(analysis, turns_of(analysis)[0])
    return [entry.tool for entry in entries if entry.part.block.kind is Kind.TOOL_RESULT]


def test_parallel_calls_without_ids_are_answered_in_order():
    assert result_tools([("weather", {}), ("calendar", {})], [{}, {}]) == ["weather", "calendar"]


def test_ids_win_over_order():
    calls = [("weather", {"id": "a"}), ("calendar", {"id": "b"})]
    assert result_tools(calls, [{"tool_call_id": "b"}, {"tool_call_id": "a"}]) == ["calendar", "weather"]
