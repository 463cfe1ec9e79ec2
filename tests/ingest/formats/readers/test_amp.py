from tests.ingest.formats.event_logs import read_document, results, say


def test_results_usage_and_window():
    usage = {"model": "claude-opus-4-6", "inputTokens": 3, "totalInputTokens": 900, "maxInputTokens": 168000}
    use = {"type": "tool_use", "id": "c1", "name": "Read", "input": {}}
    result = {"type": "tool_result", "toolUseID": "c1", "run": {"status": "done", "result": {"content": "a"}}}
    messages = [
        say("user", "Go"),
        say("assistant", [use]),
        say("user", [result]),
        say("assistant", "", usage=usage),
    ]
    _, call = read_document({"v": 1, "id": "T-1", "messages": messages}).calls
    assert results(call) == [('{"content":"a"}', False)]
    assert (call.reply.usage.input, call.request.window) == (900, 168000)
