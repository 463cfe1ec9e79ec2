from tests.builders import (
    assistant,
    conversation,
    findings,
    record,
    tool_call,
    tool_result,
    tool_use,
    user,
    verdict,
)

RULE = "broken-tool-pair"
CALL, RESULT = tool_use("stock", {"sku": "鼠标"}, "3 left")
WHOLE = [user("in stock?"), CALL, RESULT, assistant("Yes.")]


def test_a_checkpointer_that_filters_tool_messages_out():
    filtered = [message for message in WHOLE if message is not RESULT]
    later = conversation([*filtered, user("price?"), assistant("5."), user("thanks")])[2:]
    (found,) = findings(RULE, [*conversation(WHOLE), *later])
    assert (found.turn.number, found.severity, found.tool) == (3, "error", "stock")
    assert "has no result" in found.message
    assert "short note" in found.fix


def test_a_window_that_cuts_a_call_from_its_result():
    (found,) = findings(RULE, [*conversation(WHOLE), record([*WHOLE[2:], user("price?")])])
    assert (found.turn.number, found.subject) == (3, "result without call")


def test_whole_pairs_may_come_and_go():
    result = verdict(RULE, [*conversation(WHOLE), record([WHOLE[3], user("price?")])])
    assert (result.findings, result.not_run) == ([], {})


def test_one_of_two_parallel_calls_in_anthropics_shape():
    calls = [{"type": "tool_use", "id": name, "name": name, "input": {}} for name in ("price", "stock")]
    messages = [user("go"), assistant(calls), user([{"type": "tool_result", "tool_use_id": "price"}])]
    (found,) = findings(RULE, [{"model": "claude-sonnet-4-5", "max_tokens": 9, "messages": messages}])
    assert found.tool == "stock"


def test_not_when_ids_are_reused():
    call = tool_call("stock", call_id="call_0")
    assert not findings(
        RULE, conversation([user("go"), call, tool_result(call, "1"), call, tool_result(call, "2")])
    )


def test_without_ids_it_does_not_run():
    bare = {"role": "tool", "content": "3 left"}
    for messages in ([user("go"), bare], [user("go"), CALL, bare]):
        result = verdict(RULE, [record(messages)])
        assert (result.findings, result.not_run[RULE].reason) == ([], "no tool call ids")


def test_not_for_server_tools_or_calls_that_the_server_holds():
    output = {"type": "function_call_output", "call_id": "c1", "output": "3"}
    search = {"type": "web_search_call", "id": "ws_1", "action": {"query": "tea"}}
    assert not findings(RULE, [{"model": "gpt-5", "previous_response_id": "resp_0", "input": [output]}])
    assert not findings(RULE, [{"model": "gpt-5", "input": [user("go"), search, user("and?")]}])


def test_the_providers_refusal_counts_even_where_all_ids_pair():
    error = {"message": "An assistant message with 'tool_calls' must be followed by tool messages"}
    (found,) = findings(RULE, [record([user("go"), CALL, user("hurry"), RESULT], error=error)])
    assert "message 2 comes between a call and its result" in found.message
    assert "the provider refused" in found.evidence[0]


def gemini(*contents, **envelope):
    opening = {"role": "user", "parts": [{"text": "Compare Oslo and Bergen"}]}
    return {"request": {"model": "gemini-2.5-pro", "contents": [opening, *contents]}, **envelope}


TWO_CALLS = {"role": "model", "parts": [{"functionCall": {"name": "sky", "args": {"n": n}}} for n in (1, 2)]}


def responses(*numbers):
    return {
        "role": "user",
        "parts": [{"functionResponse": {"name": "sky", "response": {"n": n}}} for n in numbers],
    }


def test_without_ids_gemini_is_paired_by_name_and_count():
    assert not findings(RULE, [gemini(TWO_CALLS, responses(1, 2))])
    for contents, subject in [
        ((TWO_CALLS, responses(1)), "call without result"),
        ((responses(1),), "result without call"),
    ]:
        assert [f.subject for f in findings(RULE, [gemini(*contents)])] == [subject]


def test_parallel_results_in_two_messages():
    error = {"message": "Please ensure that the number of function response parts is equal to the calls."}
    (found,) = findings(RULE, [gemini(TWO_CALLS, responses(1), responses(2), error=error)])
    assert "split over 2 user messages" in found.message


def test_it_says_that_a_trim_took_one_half():
    whole = [user("go"), CALL, RESULT]
    (found,) = findings(RULE, [record(whole, "ok"), record([RESULT, assistant("ok"), user("more")])])
    assert found.evidence == ("turn 1 still had the call; it was then dropped without its other half",)


def test_a_result_that_stands_before_its_call_is_one_finding():
    call, result = tool_use("lookup", {}, "3 rows")
    (found,) = findings(RULE, [record([user("Look it up."), result, call])])
    assert "comes before its call" in found.message
