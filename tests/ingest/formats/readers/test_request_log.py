import json
from pathlib import Path

import pytest

import ctxdbg
from ctxdbg.errors import InputError
from tests.builders import assistant, conversation, record, small_talk, system, user, write

BODY = {"model": "gpt-4o", "messages": [user("Hi")]}
RESPONSE = {"choices": [{"message": assistant("Hello")}], "usage": {"prompt_tokens": 8}}


def only_turn(line):
    (turn,) = ctxdbg.load(write([line])).turns()
    return turn


@pytest.mark.parametrize(
    "line",
    [
        {"session_id": "s", "request": BODY, "response": RESPONSE, "unknown": 1},
        {"conversation_id": "s", "body": json.dumps(BODY), "response": json.dumps(RESPONSE)},
        {"thread_id": "s", "input": BODY, "output": RESPONSE},
        {"sessionId": "s", **BODY, "response": "Hello", "usage": {"prompt_tokens": "8"}},
        {"session_id": "s", "model": "gpt-4o", "input": [user("Hi")], "output": RESPONSE},
        {"session_id": "s", "request": {"body": BODY}, "response": {"status_code": 200, "body": RESPONSE}},
        {"session_id": "s", **BODY, **RESPONSE},
    ],
)
def test_common_key_names_are_recognised(line):
    turn = only_turn(line)
    assert (turn.session.id, turn.model, turn.call.reply.usage.input) == ("s", "gpt-4o", 8)
    assert [block.text for block in (*turn.snapshot.blocks(), *turn.call.reply.blocks)] == ["Hi", "Hello"]


@pytest.mark.parametrize("error", ["RateLimitError: slow down", {"status": 429, "message": "slow down"}])
def test_an_error_beside_the_request(error):
    turn = only_turn({"request": BODY, "error": error})
    assert "slow down" in turn.call.reply.error.message
    assert turn.events == {"failed"}


def test_a_line_without_a_request_is_reported():
    trace = ctxdbg.load(write([{"request": BODY}, {"level": "info"}, {"request": {"messages": [7]}}]))
    assert [(entry.line, entry.reason) for entry in trace.skipped] == [
        (2, "the record has no model request (its keys: level)"),
        (3, "a message is 7, not an object"),
    ]


@pytest.mark.parametrize("key", ["model", "type", "role"])
def test_a_record_that_is_nested_too_deeply_is_the_only_one_skipped(key):
    deep = json.loads('{"a":' * 300 + "1" + "}" * 300)
    trace = ctxdbg.load(write([{"input": "Hi", "messages": [{key: deep}], key: deep}, {"request": BODY}]))
    assert [turn.call.line for turn in trace.turns()] == [2]
    assert "nested too deeply" in trace.skipped[0].reason


def test_a_folder_of_one_call_files_is_one_conversation_in_natural_order():
    for number, line in enumerate(conversation([system(), *small_talk(11)], session=None), 1):
        write([line], f"calls/call-{number}.json")
    Path("calls/notes.txt").write_text("not a trace")
    trace = ctxdbg.load("calls")
    assert [len(turn.snapshot.history) for turn in trace.sessions[0].main.turns] == list(range(2, 24, 2))
    assert trace.skipped == []


@pytest.mark.parametrize(
    ("content", "looks"),
    [
        (b"", "it is empty"),
        (b"name,age\nx,3\n", "plain text"),
        (b'{"name": "x", "version": 3}', "has the keys: name, version"),
        (b"PK\x03\x04\0\0", "the archive cannot be read"),
    ],
)
def test_a_file_without_calls_says_what_it_looked_like(content, looks):
    Path("file").write_bytes(content)
    with pytest.raises(InputError, match=looks):
        ctxdbg.load("file")


def test_a_newer_format_version_asks_for_an_upgrade():
    with pytest.raises(InputError, match="Upgrade"):
        ctxdbg.load(write([record([user("Hi")], ctxdbg=2)]))


def test_version_1_as_it_was_first_released_still_opens():
    Path("v1.jsonl").write_text(
        '{"ctxdbg": 1, "session_id": "s1", "user_id": "u7", "agent": "planner", "parent_agent": null,'
        ' "turn": 12, "run_id": "r", "step": "plan", "timestamp": "2026-01-05T10:00:00Z", "latency_ms": 840,'
        ' "url": "https://api.example.com/v1/chat/completions", "error": null,'
        ' "request": {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hi"}]},'
        ' "response_sse": "data: {\\"choices\\": [{\\"delta\\": {\\"content\\": \\"Hello\\"}}]}\\n\\n"}\n'
    )
    (turn,) = ctxdbg.load("v1.jsonl").turns()
    call = turn.call
    assert (turn.session.id, turn.thread.name, turn.number) == ("s1", "planner", 12)
    assert (call.labels.user, call.labels.step, call.timestamp, call.latency_ms) == (
        "u7",
        "plan",
        1767607200,
        840,
    )
    assert call.reply.blocks[0].text == "Hello"


@pytest.mark.parametrize(("logged", "lines"), [(json.dumps(BODY)[:40], [2]), ("[REDACTED]", [])])
def test_a_request_that_is_cut_short_is_reported_and_its_usage_still_counts(cli, logged, lines):
    response = RESPONSE | {"usage": {"prompt_tokens": 8, "completion_tokens": 2}}
    trace = write([{"request": request, "response": response} for request in (BODY, logged)])
    result = cli("check", trace, "--json")
    assert [skipped["line"] for skipped in result.json["skipped"]] == lines
    assert result.status == (3 if lines else 0)
    assert cli("stats", trace, "--json").json["input_tokens"] == 16
