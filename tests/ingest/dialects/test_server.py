"""What the model saw, where the server adds to a request or takes from it."""

from pathlib import Path

import pytest

from ctxdbg.ingest.formats.export import labelled_call, trace_lines
from ctxdbg.ingest.threads import load_trace
from ctxdbg.model import Missing
from tests.builders import assistant, user, write

SUMMARY = {"type": "compaction", "id": "cmp_1", "encrypted_content": "AAAA"}


def turns(*lines):
    """Whatever a test reads must read the same from its export."""
    found = list(load_trace([write(lines)]).turns())
    Path("exported.jsonl").write_bytes(b"".join(trace_lines([labelled_call(turn) for turn in found])))
    again = list(load_trace(["exported.jsonl"]).turns())
    assert list(map(outline, again)) == list(map(outline, found))
    return found


def outline(turn):
    call = turn.call
    return turn.session.id, list(turn.snapshot.blocks()), call.request.missing, call.reply.blocks


def seen(turn):
    return [block.text or block.signature for block in turn.snapshot.blocks()]


def said(text, identity="msg_1"):
    return {"type": "message", "id": identity, "role": "assistant", "content": text}


def responses(items, *output, id="resp_1", url="/v1/responses", status="completed", **request):
    return {
        "url": url,
        "request": {"model": "gpt-5.4", "input": items, **request},
        "response": {"id": id, "status": status, "output": list(output)},
    }


def test_a_conversation_is_one_session_with_its_history():
    found = turns(
        responses("I am Ann", said("Hi Ann"), conversation="conv_a"),
        responses("I am Bo", said("Hi Bo"), conversation="conv_b"),
        responses("Refused", conversation="conv_a") | {"response": None, "error": "overloaded"},
        responses("Who am I?", said("Ann"), conversation={"id": "conv_a"}),
    )
    assert [turn.session.id for turn in found] == ["conv_a"] * 3 + ["conv_b"]
    assert seen(found[2]) == ["I am Ann", "Hi Ann", "Who am I?"]
    assert Missing.HISTORY in found[2].call.request.missing  # it may have begun before the trace


@pytest.mark.parametrize("reference", [{"type": "item_reference", "id": "msg_2"}, {"id": "msg_2"}])
def test_an_item_reference_is_resolved(reference):
    first = responses([user("one")], said("thinking aloud"), said("the answer", "msg_2"))
    *_, last = turns(first, responses([user("one"), reference, user("two")], id="resp_2"))
    assert (seen(last), last.call.request.missing) == (["one", "the answer", "two"], Missing.NOTHING)


def test_an_unknown_item_reference_marks_the_history_as_missing():
    (turn,) = turns(responses([user("one"), {"type": "item_reference", "id": "msg_9"}, user("two")]))
    assert Missing.HISTORY in turn.call.request.missing


def test_a_compaction_item_replaces_what_is_still_sent_before_it():
    prompt = {"role": "developer", "content": "Be brief."}
    (turn,) = turns(responses([prompt, user("locker 4471"), said("Noted"), SUMMARY, user("Which?")]))
    assert seen(turn) == ["Be brief.", "AAAA", "Which?"]


def test_a_compaction_in_a_stored_response_replaces_the_chain():
    *_, last = turns(
        responses("locker 4471", SUMMARY, said("Noted")),
        responses("Which?", id="resp_2", previous_response_id="resp_1"),
    )
    assert seen(last) == ["AAAA", "Noted", "Which?"]


def test_messages_kept_by_the_compact_endpoint_stay_in_the_context():
    kept = [user("locker 4471"), said("Noted"), SUMMARY]
    *_, last = turns(
        responses(kept[:2], *kept, url="/v1/responses/compact") | {"session_id": "s"},
        responses([*kept, user("Which?")], id="resp_2") | {"session_id": "s"},
    )
    assert seen(last) == ["locker 4471", "Noted", "AAAA", "Which?"]


def test_a_queued_call_or_a_warm_up_is_not_an_empty_answer():
    lines = (
        responses("a", status="queued", background=True),
        responses("b", prompt_cache_options={"prewarm": True}),
        responses("c"),
    )
    assert [turn.call.reply.blocks for turn in turns(*lines)] == [None, None, ()]


def test_gemini_continues_an_interaction():
    def interaction(identity, question, answer, **request):
        steps = [{"type": "model_output", "content": [{"type": "text", "text": answer}]}]
        return {
            "request": {"model": "gemini-3.5-flash", "input": question, **request},
            "response": {"id": identity, "status": "completed", "steps": steps},
        }

    first, second = turns(
        interaction("i1", "a", "b"), interaction("i2", "c", "d", previous_interaction_id="i1")
    )
    assert (second.previous, seen(second)) == (first, ["a", "b", "c"])


def used(name, result):
    return [
        assistant([{"type": "tool_use", "id": name, "name": name, "input": {"of": name}}]),
        user([{"type": "tool_result", "tool_use_id": name, "content": result}]),
    ]


def edited(messages, asked, applied):
    request = {"model": "claude-sonnet-4-6", "messages": messages, "context_management": {"edits": [asked]}}
    edits = [{"type": asked["type"], **applied}] if applied else []
    (turn,) = turns(
        {"request": request, "response": {"content": [], "context_management": {"applied_edits": edits}}}
    )
    return seen(turn)


CLEARED = "[Tool result cleared by the server]"


@pytest.mark.parametrize(
    ("terms", "uses", "expected"),
    [
        ({}, 0, ['{"of":"a"}', "first", '{"of":"b"}', "second"]),
        ({}, 1, ['{"of":"a"}', CLEARED, '{"of":"b"}', "second"]),
        ({"exclude_tools": ["a"]}, 1, ['{"of":"a"}', "first", '{"of":"b"}', CLEARED]),
        ({"clear_tool_inputs": ["b"]}, 2, ['{"of":"a"}', CLEARED, "{}", CLEARED]),
    ],
)
def test_results_that_the_server_cleared_are_not_seen(terms, uses, expected):
    messages = [user("go"), *used("a", "first"), *used("b", "second")]
    asked = {"type": "clear_tool_uses_20250919", **terms}
    assert edited(messages, asked, uses and {"cleared_tool_uses": uses}) == ["go", *expected]


def test_thinking_that_the_server_cleared_is_not_seen():
    def thought(text):
        return assistant([{"type": "thinking", "thinking": text}, {"type": "text", "text": "ok"}])

    messages = [user("1"), thought("old"), user("2"), thought("new"), user("3")]
    found = edited(messages, {"type": "clear_thinking_20251015"}, {"cleared_thinking_turns": 1})
    assert found == ["1", "ok", "2", "new", "ok", "3"]


def test_messages_before_a_requested_summary_stay_in_the_context():
    *_, last = turns(
        responses([user("locker 4471"), said("Noted"), {"type": "compaction_trigger"}], SUMMARY),
        responses([user("locker 4471"), SUMMARY, user("Which?")], id="resp_2"),
    )
    assert seen(last) == ["locker 4471", "AAAA", "Which?"]


@pytest.mark.parametrize(("caller", "is_seen"), [("direct", True), ("code_execution_20260120", False)])
def test_a_result_that_goes_to_a_script_is_not_seen(caller, is_seen):
    called = {"caller": {"type": caller}}
    asks = {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "rows"} | called]}
    result = user([{"type": "tool_result", "tool_use_id": "c", "content": "600 rows"}])
    output = {"type": "function_call_output", "call_id": "c", "output": "600 rows"} | called
    for line in ({"model": "claude", "messages": [user("Go"), asks, result]}, responses([output])):
        assert ("600 rows" in seen(turns(line)[0])) == is_seen
