import gzip
import json
from pathlib import Path

import pytest

from ctxdbg.errors import InputError
from ctxdbg.model import Call, Request, Snapshot
from ctxdbg.rewrite.redaction.masking import without_credentials
from ctxdbg.rewrite.redaction.raw_records import RawRecords
from tests.builders import analyse, record, turns_of, user, write

RECORDS = [record([user(f"第{number}个问题")], "好") for number in range(3)]
LINES = "".join(json.dumps(line, ensure_ascii=False) + "\n\n" for line in RECORDS)
KEY = "sk-0123456789abcdef"


def at(path, line):
    return Call(path, line, Request(Snapshot()))


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode(),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.encode("gb18030"),
        gzip.compress(LINES.encode()),
        "".join(f"12:00 INFO {json.dumps(line)}\r\n" for line in RECORDS).encode(),
        json.dumps(RECORDS, indent=2).encode(),
        "".join(json.dumps(line, indent=2) for line in RECORDS).encode(),
    ],
    ids=["utf-8", "bom", "utf-16", "gb18030", "gzip", "prefixed", "array", "glued"],
)
def test_each_call_finds_its_record(content):
    Path("trace").write_bytes(content)
    records = RawRecords()
    assert [records.of(turn.call).value for turn in reversed(turns_of(analyse("trace")))] == RECORDS[::-1]


def test_a_record_inside_a_document_may_start_in_mid_line():
    Path("a.har").write_text('{"log": {\n"entries": [{\n"n": 1\n}, {\n"n": 2\n}]}}')
    assert [RawRecords().of(at("a.har", line)).value for line in (2, 4)] == [{"n": 1}, {"n": 2}]


def test_a_cassette_gives_its_interaction():
    Path("a.yaml").write_text(f"interactions:\n- n: 1\n- request:\n    headers:\n      x-api-key: [{KEY}]\n")
    assert RawRecords().of(at("a.yaml", 3)).value == {"request": {"headers": {"x-api-key": ["[hidden]"]}}}


def test_records_that_share_a_line_are_all_given():
    Path("a.json").write_text(json.dumps(RECORDS))
    assert RawRecords().of(at("a.json", 1)) == (RECORDS, ["3 records start on this line."])


def test_lines_are_found_in_a_long_file_and_after_it_is_rewritten():
    records = RawRecords()
    for padding in (70_000, 30_000):
        path = write({"n": number, "text": "x" * padding} for number in range(1, 41))
        assert [records.of(at(path, line)).value["n"] for line in (40, 1, 17, 4, 5)] == [40, 1, 17, 4, 5]


@pytest.mark.parametrize(
    ("path", "words"),
    [("-", "standard input"), ("absent", "No such file"), ("trace.jsonl", "no record starts")],
)
def test_it_says_why_a_record_cannot_be_had(path, words):
    write(RECORDS)
    with pytest.raises(InputError, match=words):
        RawRecords().of(at(path, 9))


@pytest.mark.parametrize(
    "value",
    [
        {"headers": {"Authorization": f"Bearer {KEY}"}},
        {"request_headers": {"X-Anything": [KEY]}},
        {"headers": [{"name": "x-goog-api-key", "value": KEY}]},
        {"headers": [["api-key", KEY]]},
        {"headers": f"X-Custom: {KEY}"},
        {"cookies": [{"name": "sid", "value": KEY}]},
        {"queryString": [{"name": "k", "value": KEY}]},
        {"url": f"https://example.com/v1?alt=sse&key={KEY}"},
        {"path": f"/v1/models?key={KEY}"},
        {"url": f"https://me:{KEY}@example.com/"},
        {"kwargs": {"api_key": KEY}},
        {"body": json.dumps({"extra_headers": {"x": KEY}})},
        {"attributes": [{"key": "http.request.header.x_auth", "value": {"stringValue": KEY}}]},
        {"headers": {"x-api-key": KEY}, "error": f"Incorrect key {KEY}."},
        {"log": f"POST /v1\nCookie: sid={KEY}\n"},
        {"name": "span", "value": 1, "headers": {"x": KEY}},
        {"headers": {"type": "string", "x": KEY}},
    ],
)
def test_credentials_are_hidden(value):
    assert KEY not in json.dumps(without_credentials(value))


def test_everything_else_stays():
    value = {
        "headers": {"Content-Type": "application/json"},
        "max_tokens": 5,
        "messages": [{"content": "Is it ready? x=1. Mail me@example.com about my password."}],
        "properties": {
            "password": {"type": "string"},
            "headers": {"type": "object", "description": "To send."},
        },
    }
    assert without_credentials(value) == value
