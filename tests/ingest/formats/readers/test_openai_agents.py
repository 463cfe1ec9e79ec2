import json

import pytest

from ctxdbg.errors import NoCallsError
from tests.ingest.formats.event_logs import blocks, read, say, seen, write_database


def test_a_run_of_the_models_items_is_one_call_and_results_pair_by_order():
    asks = [{"type": "function_call", "name": name, "arguments": "{}", "call_id": ""} for name in "ab"]
    outputs = [{"type": "function_call_output", "output": name, "call_id": ""} for name in "ab"]
    cells = [*map(json.dumps, [say("user", "Go"), *asks, *outputs, say("assistant", "Done")]), "{"]
    rows = [
        {"id": n, "session_id": "s", "message_data": cell, "created_at": None}
        for n, cell in enumerate(cells, 1)
    ]
    write_database("s.db", agent_messages=rows)
    reading = read("s.db")
    _, a, b, of_a, of_b = blocks(reading.calls[1])
    assert a.call_id == of_a.call_id != b.call_id == of_b.call_id
    assert (len(reading.calls), [skipped.line for skipped in reading.skipped]) == (2, [7])


def test_an_unknown_database_gives_a_clear_error():
    write_database("shop.db", orders=[{"id": 1}])
    with pytest.raises(NoCallsError, match="an SQLite database with unknown tables"):
        read("shop.db")


def test_a_branch_does_not_see_the_messages_that_it_left():
    texts = ("one", "1", "two", "2", "other", "3")
    messages = [
        {"id": at, "session_id": "s", "created_at": None}
        | {"message_data": json.dumps({"role": ("user", "assistant")[at % 2], "content": text})}
        for at, text in enumerate(texts)
    ]
    branches = {"main": (0, 1, 2, 3), "alternative": (0, 1, 4, 5)}
    structure = [{"branch_id": name, "message_id": at} for name, ids in branches.items() for at in ids]
    write_database("s.db", agent_messages=messages, message_structure=structure)
    assert list(map(seen, read("s.db").calls)) == [["one"], ["one", "1", "two"], ["one", "1", "other"]]
