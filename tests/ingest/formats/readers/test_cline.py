import pytest

from tests.ingest.formats.event_logs import read, read_document, say, seen, typed, write_lines

ANSWER = say(
    "assistant", "ok", modelInfo={"id": "gpt-5"}, metrics={"inputTokens": 900, "cacheReadTokens": 800}
)


def session(*messages):
    return {"version": 1, "agent": "lead", "sessionId": "s", "messages": messages}


def test_each_answer_is_a_call_and_a_file_is_not_the_users_words():
    parts = [{"type": "text", "text": "Fix it"}, {"type": "file", "path": "a.py", "content": "pass"}]
    first, second = read_document(session(say("user", parts), ANSWER, say("user", "More"), ANSWER)).calls
    assert (typed(second), first.reply.usage.input, first.request.model) == (["Fix it", "More"], 900, "gpt-5")
    assert "pass" in seen(first)[1]


def test_a_compaction_beside_it_replaces_the_start():
    write_lines("s/s.messages.json", [session(say("user", "one"), ANSWER, say("user", "two"), ANSWER)])
    write_lines("s/s.compaction.json", [{"source_message_count": 2, "messages": [say("user", "So far")]}])
    assert [seen(call) for call in read("s").calls] == [["one"], ["So far", "two"]]


@pytest.mark.parametrize(("tool", "is_sent"), [("run_commands", False), ("read_files", True)])
def test_the_middle_of_a_long_result_is_not_sent(tool, is_sent):
    asks = say("assistant", [{"type": "tool_use", "id": "c1", "name": tool, "input": {}}])
    output = [{"query": "q", "result": f"start{'.' * 5000}middle{'.' * 5000}end"}]
    result = say("user", [{"type": "tool_result", "tool_use_id": "c1", "content": output}])
    text = seen(read_document(session(say("user", "Go"), asks, result, ANSWER)).calls[-1])[-1]
    assert ("start" in text, "middle" in text, "end" in text) == (True, is_sent, True)


def test_a_display_only_error_is_not_a_call():
    error = say("assistant", "Overloaded", metadata={"displayOnly": True})
    (call,) = read_document(session(say("user", "Go"), error, ANSWER)).calls
    assert seen(call) == ["Go"]
