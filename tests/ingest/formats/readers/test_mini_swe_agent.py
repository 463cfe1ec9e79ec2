from ctxdbg.model import Missing
from tests.ingest.formats.event_logs import read_document, results, say, seen, tool_call, typed


def test_usage_comes_from_extra_which_was_never_sent():
    response = {"model": "deepseek-chat", "usage": {"prompt_tokens": 70}}
    messages = [
        say("user", "fix"),
        say("assistant", None, tool_calls=[tool_call("c")], extra={"response": response, "timestamp": 5}),
        say("tool", "cut", tool_call_id="c", extra={"raw_output": "whole", "returncode": 1, "timestamp": 6}),
        say("assistant", "done", extra={"timestamp": 8}),
        say("exit", "diff"),
    ]
    first, second = read_document({"trajectory_format": "mini-swe-agent-1.1", "messages": messages}).calls
    assert (first.request.model, first.reply.usage.input, first.request.missing) == (
        "deepseek-chat",
        70,
        Missing.TOOLS,
    )
    assert (seen(second), results(second), second.timestamp) == (["fix", "{}", "cut"], [("cut", True)], 6)


def test_in_a_bare_list_tool_output_is_separated_from_typed_text():
    texts = [
        "fix",
        "<returncode>1</returncode>",
        "<returncode>0</returncode>",
        "The user added a new task: test",
    ]
    reading = read_document([m for text in texts for m in (say("user", text), say("assistant", "ls"))])
    assert reading.files[0].format == "mini-swe-agent"
    assert typed(reading.calls[-1]) == [texts[0], texts[3]]
    assert results(reading.calls[-1]) == [(texts[1], True), (texts[2], False)]
