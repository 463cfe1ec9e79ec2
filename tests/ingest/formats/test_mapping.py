import json

from ctxdbg.config.fields import FieldPaths, ReadOptions
from ctxdbg.ingest.formats import read_calls
from ctxdbg.model import Store
from tests.ingest.formats.event_logs import said, say, seen, write_lines

BODY = {"model": "m", "messages": [say("user", "Go")]}
RECORD = {"at": 5, "app.conv": "c1", "llm": json.dumps({"sent": BODY, "results": ["ok"]})}


def read(record, **paths):
    return read_calls([str(write_lines("log", [record]))], Store(), ReadOptions(fields=FieldPaths(**paths)))


def test_paths_go_through_text_lists_and_dotted_keys():
    reading = read(RECORD, request="llm.sent", response="llm.results.0", session="app.conv", time="at")
    (call,) = reading.calls
    assert (seen(call), said(call), call.labels.session, call.timestamp) == (["Go"], ["ok"], "c1", 5)
    assert reading.files[0].warnings == ()


def test_a_path_that_matches_no_record_gives_a_warning():
    (warning,) = read(RECORD, request="llm.sent", session="conv").files[0].warnings
    assert "fields.session is conv, but no record has it" in warning


def test_field_paths_do_not_affect_other_logs():
    reading = read({"request": BODY}, request="llm.sent", session="conv")
    assert (len(reading.calls), reading.files[0].warnings) == (1, ())


def test_without_paths_the_requests_are_found_and_missing_replies_give_a_warning():
    (warning,) = read(RECORD).files[0].warnings
    assert "the field llm.sent has no replies" in warning


def test_a_prompt_may_be_one_string():
    (call,) = read({"in": "[1] Go", "out": "ok"}, request="in", response="out").calls
    assert (seen(call), said(call)) == (["[1] Go"], ["ok"])
