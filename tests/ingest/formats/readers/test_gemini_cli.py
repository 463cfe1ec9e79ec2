from pathlib import Path

from ctxdbg.model import Event
from tests.ingest.formats.event_logs import (
    read,
    read_document,
    read_lines,
    results,
    said,
    seen,
    summaries,
    typed,
    write_lines,
)

HEADER = {"sessionId": "s1", "projectHash": "abc"}
RESPONSE = {"functionResponse": {"id": "c", "name": "ls", "response": {"output": "a"}}}
TOOL = {
    "id": "c",
    "name": "ls",
    "args": {},
    "status": "error",
    "result": [RESPONSE],
    "resultDisplay": "shown",
}


def user(identity, *texts):
    return {"id": identity, "type": "user", "content": [{"text": text} for text in texts]}


def model(identity, text, tokens=100, **more):
    return {
        "id": identity,
        "type": "gemini",
        "content": text,
        "tokens": {"input": tokens, "cached": 40},
        **more,
    }


def test_a_result_is_input_only_to_the_next_call():
    thoughts = [{"subject": "Plan", "description": "List the files."}]
    info = {"id": "i", "type": "info", "content": "Update available"}
    messages = [
        user("u", "hi"),
        model("a", "", toolCalls=[TOOL], thoughts=thoughts),
        info,
        model("b", "done", 0),
    ]
    first, second = read_document(HEADER | {"messages": messages}).calls
    assert (seen(first), said(first), seen(second)) == (["hi"], ["{}"], ["hi", "{}", "a"])
    assert (first.reply.usage.input, first.reply.usage.cache_read, second.reply.usage.input) == (
        100,
        40,
        None,
    )
    assert '"id": "b"' in Path("run.json").read_text().splitlines()[second.line]


def test_a_rewritten_message_and_a_repeated_result_count_once():
    repeat = {"id": "r", "type": "user", "content": [RESPONSE]}
    first, second = read_lines(
        HEADER,
        user("u", "hi"),
        model("a", ""),
        model("a", "", toolCalls=[TOOL]),
        repeat,
        {"$set": {"lastUpdated": "now"}},
        model("b", "done"),
    ).calls
    assert (first.line, said(first), results(second)) == (3, ["{}"], [("a", True)])


def test_a_rewind_drops_that_message_and_all_after_it():
    turns = [user("u1", "one"), model("a1", "1"), user("u2", "two"), model("a2", "2")]
    calls = read_lines(HEADER, *turns, {"$rewindTo": "u2"}, user("u3", "other"), model("a3", "3")).calls
    assert (len(calls), seen(calls[2]), calls[2].events) == (3, ["one", "1", "other"], {Event.BRANCHED})


def test_compression_is_detected_by_its_summary_and_adds_no_calls():
    summary = "<state_snapshot>So far</state_snapshot>"
    compressed = {"$set": {"messages": [user("s", summary), model("k", "Got it.")]}}
    _, last = read_lines(
        HEADER, user("u", "one"), model("a", "1"), compressed, user("v", "two"), model("b", "2")
    ).calls
    assert (seen(last), summaries(last), last.events) == (
        [summary, "Got it.", "two"],
        [summary],
        {Event.COMPACTED},
    )


def test_context_and_referenced_files_are_not_the_users_words():
    context = {"$set": {"messages": [user("c", "<session_context>Linux</session_context>")]}}
    asked = user("u", "read @a", "\n--- Content from referenced files ---", "budget 5000")
    (call,) = read_lines(HEADER, context, asked, model("a", "ok")).calls
    assert (typed(call), len(seen(call)), call.events) == (["read @a"], 4, set())


def test_a_type_is_read_in_any_letter_case_and_an_unknown_one_is_reported():
    reading = read_lines(HEADER, user("u", "hi") | {"type": "usr"}, model("a", "ok") | {"type": "Gemini"})
    assert [said(call) for call in reading.calls] == [["ok"]]
    assert [(skipped.line, "“usr”" in skipped.reason) for skipped in reading.skipped] == [(2, True)]


def test_a_subagents_chat_comes_with_its_parents():
    exchange = [user("u", "hi"), model("a", "done")]
    write_lines("chats/s1/k1.jsonl", [HEADER | {"sessionId": "k1", "kind": "subagent"}, *exchange])
    calls = read(write_lines("chats/session-1.jsonl", [HEADER, *exchange])).calls
    assert [(call.labels.session, call.labels.agent) for call in calls] == [
        ("s1", "main"),
        ("s1", "agent-k1"),
    ]


def test_a_patch_removes_and_reorders_and_a_cli_message_is_not_a_call():
    summary = "<state_snapshot>So far</state_snapshot>"
    *_, last = calls = read_lines(
        *(HEADER, user("a", "one"), model("b", "1"), user("c", "two"), model("d", "2")),
        *(user("s", summary), user("t", "Got it") | {"type": "gemini"}),
        {"$patch": {"removeIds": ["a", "b"], "orderIds": ["s", "t", "c", "d"]}},
        model("e", "3"),
    ).calls
    assert (len(calls), seen(last), last.events) == (3, [summary, "Got it", "two", "2"], {Event.COMPACTED})


def test_a_patch_changes_only_later_calls():
    masked = [
        {"functionResponse": {"id": name, "name": "ls", "response": {"output": "masked"}}} for name in "cd"
    ]
    updates = [{"id": "a", "content": "edited"}, {"id": "b", "toolCalls": [{"id": "c", "result": masked}]}]
    _, before, after = read_lines(
        *(HEADER, user("a", "one"), model("b", "", toolCalls=[TOOL]), model("c", "1")),
        *({"$patch": {"updates": updates}}, model("d", "2")),
    ).calls
    assert (seen(before), seen(after)) == (["one", "{}", "a"], ["edited", "{}", "masked", "1"])
