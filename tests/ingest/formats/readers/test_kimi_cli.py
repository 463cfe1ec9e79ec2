import pytest

from ctxdbg.errors import NoCallsError
from tests.ingest.formats.event_logs import read_lines, say, seen


def usage(tokens):
    return {"role": "_usage", "token_count": tokens}


def test_the_count_before_an_answer_is_its_input():
    first, second = read_lines(
        *(say("user", "one"), usage(100), say("assistant", "1"), usage(105)),
        *(say("user", "two"), say("assistant", "2")),
    ).calls
    assert (first.reply.usage.input, second.reply.usage.input, seen(second)) == (
        100,
        None,
        ["one", "1", "two"],
    )


def test_the_wire_file_is_refused_with_the_file_to_open():
    with pytest.raises(NoCallsError, match=r"Open the context\.jsonl"):
        read_lines({"timestamp": 1, "message": {"type": "TurnBegin", "payload": {}}})
