import json

import pytest

import ctxdbg
from ctxdbg.errors import InputError, NoCallsError
from tests.ingest.formats.event_logs import read, read_document, read_lines, say, write_lines

BODY = {"model": "gpt-4o", "messages": [say("user", "Go")]}
UNKNOWN = {"engine": {"model": "gpt-4o"}, "dialogue": [{"speaker": "user", "text": "Go"}]}
UNAUTHORISED = {"request": BODY, "status": 401, "response": {"error": {"message": "Incorrect key"}}}


def reasons(reading):
    return [skipped.reason for skipped in reading.skipped]


@pytest.mark.parametrize(
    "message",
    [
        {"role": "user", "utterance": "Go"},
        say("user", [{"type": "tool_result", "tool_use_id": "c1", "payload": "What the tool gave"}]),
        say("user", [{"type": "text", "value": "Go"}]),
        {"role": "tool", "tool_call_id": "c1", "result": "What the tool gave"},
    ],
)
def test_a_message_whose_text_was_not_found_is_reported_once(message):
    request = BODY | {"messages": [message]}
    (reason,) = reasons(read_lines(request, request))
    assert "could not find the text" in reason


def test_an_empty_message_is_not_reported():
    empty = [say("user", ""), say("user", [{"type": "tool_result", "tool_use_id": "c1", "is_error": False}])]
    assert reasons(read_lines(BODY | {"messages": empty})) == []


@pytest.mark.parametrize("record", [{"request": BODY | {"messages": []}}, UNAUTHORISED])
def test_check_fails_when_there_is_nothing_to_check(record):
    with pytest.raises(InputError, match="nothing to check"):
        ctxdbg.check(write_lines("log", [record]), allow_skipped=True)


def test_one_failed_call_among_others_is_checked():
    assert ctxdbg.check(write_lines("log", [UNAUTHORISED, {"request": BODY, "response": "ok"}])) == []


def test_a_call_with_usage_and_no_messages_is_a_turn():
    usage = {"prompt_tokens": 900, "completion_tokens": 5}
    reading = read_lines(BODY, {"request": {"model": "gpt-4o"}, "response": {"usage": usage}})
    assert (reading.calls[1].reply.usage.input, reading.skipped) == (900, [])


@pytest.mark.parametrize("line", [UNKNOWN, f"call({UNKNOWN}) took 2 s"])
def test_an_unknown_log_in_a_folder_is_reported(line):
    write_lines("logs/good.jsonl", [BODY])
    write_lines("logs/other.log", [line])
    assert [skipped.path for skipped in read("logs").skipped] == ["logs/other.log"]
    with pytest.raises(NoCallsError, match=r"(?s)record --proxy.*\[fields\]"):
        read("logs/other.log")


@pytest.mark.parametrize(
    "stray",
    [
        {"name": "app", "model": "gpt-4o"},
        {"examples": [say("user", "Hi")]},
        {"openapi": "3.1", "example": BODY},
        {"users": [{"name": "Ann", "role": "user"}], "model": "Account"},
        "name,role\nAnn,user",
        "Started the model server",
    ],
)
def test_other_stray_files_are_harmless(stray):
    write_lines("logs/good.jsonl", [BODY])
    write_lines("logs/other.txt", [stray])
    reading = read("logs")
    assert (len(reading.calls), reading.skipped) == (1, [])


def test_a_transcript_that_was_taken_for_one_request_is_reported():
    answers = [say("assistant", "ok", stats={"inputTokens": tokens}) for tokens in (50, 60, 70)]
    (reason,) = reasons(read_document({"agent": "new", "messages": [say("user", "Go"), *answers]}))
    assert "3 input token counts, but only 1 call" in reason


@pytest.mark.parametrize(("key", "misread"), [("content", False), ("attached", True)])
def test_usage_that_grows_where_no_text_was_read_is_reported(key, misread):
    messages = []
    for step in range(1, 7):
        messages.append(say("user", "Go") | {key: f"word{step} " * 1000})
        messages.append(say("assistant", "ok", usage={"prompt_tokens": 1000 * step, "completion_tokens": 1}))
    found = reasons(read(write_lines("log", [json.dumps(messages)])))
    assert ["could not be read" in reason for reason in found] == [True] * misread
