import pytest

from ctxdbg.errors import InputError
from tests.ingest.formats.span_files import TOOL, chat, read, texts, tools

PAYLOAD = {
    "call_type": "acompletion",
    "startTime": 1_700_000_000.0,
    "model": "claude-sonnet-4",
    "messages": chat("Hello"),
    "response": "Hi.",
    "prompt_tokens": 100,
    "model_parameters": {"tools": [TOOL], "extra_headers": {"x-api-key": "sk-secret"}},
    "end_user": "u7",
}


@pytest.mark.parametrize("start", [1_700_000_000.0, "2023-11-14 22:13:20.000000"])
def test_a_payload(start):
    reading = read(PAYLOAD | {"startTime": start}, PAYLOAD | {"call_type": "aembedding"})
    (call,) = reading.calls
    assert (texts(call), tools(call), call.reply.usage.input) == (["Hello"], [TOOL["function"]], 100)
    assert (call.timestamp, call.labels.user, reading.skipped) == (1_700_000_000, "u7", [])
    assert "sk-secret" not in repr(call)


def test_a_failure():
    details = {"error_code": "400", "error_class": "ContextWindowExceededError", "error_message": "too long"}
    error = (
        read(PAYLOAD | {"status": "failure", "response": {}, "error_information": details})
        .calls[0]
        .reply.error
    )
    assert (error.message, error.type, error.status) == ("too long", "ContextWindowExceededError", 400)


def test_redacted_messages_name_the_setting():
    redacted = PAYLOAD | {"messages": chat("redacted-by-litellm")}
    assert "turn_off_message_logging" in read(redacted).files[0].notes[0]
    with pytest.raises(InputError, match="turn_off_message_logging"):
        read(redacted | {"prompt_tokens": 0, "response": {}})
