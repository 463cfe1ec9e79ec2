import bz2
import gzip
import json
import lzma
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdbg.errors import InputError
from ctxdbg.ingest.records import BadRecord, Record, open_lines, split_records, streams

VALUES = [{"n": 1, "text": "预算最多五千元"}, {"n": 2, "list": [{"a": "}{"}]}, {"n": 3}]
LINES = [json.dumps(value, ensure_ascii=False) for value in VALUES]
CLEAN = "\n".join(LINES) + "\n"
PRETTY = "".join(json.dumps(value, indent=2) + "\n" for value in VALUES)


def read(data):
    Path("file").write_bytes(data if isinstance(data, bytes) else data.encode())
    return list(split_records(open_lines("file")))


SAVED_FORMS = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "no last newline": CLEAN.strip(),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "GB18030": CLEAN.encode("gb18030"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzipped UTF-16": gzip.compress(CLEAN.encode("utf-16")),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "UTF-32": CLEAN.encode("utf-32"),
    "Python reprs": "".join(f"{value}\n" for value in VALUES),
    "array": json.dumps(VALUES),
    "pretty array": json.dumps(VALUES, indent=2),
    "array by lines": "[\n" + ",\n".join(LINES) + "\n]\n",
    "pretty objects": PRETTY,
    "pretty objects, touching": PRETTY.replace("}\n{", "}{"),
    "all on one line": "".join(LINES),
    "logger prefix": "".join(f"[2026-01-05 10:00:00] INFO {{main}} llm: {line}\n" for line in LINES),
    "prefix with quotes": "".join(f'level=info msg="call" body={line}\n' for line in LINES),
    "prefix and pretty": "".join(f"INFO call {json.dumps(value, indent=2)}\n" for value in VALUES),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(form):
    assert [getattr(record, "value", record) for record in read(SAVED_FORMS[form])] == VALUES


def test_records_and_their_children_know_their_lines():
    records = read(PRETTY)
    assert [record.line for record in records] == [1, 5, 13]
    assert [(child.line, child.value) for child in records[1].children("list")] == [(8, {"a": "}{"})]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (b'{"n": 2, "text": "cut', "the record is cut off"),
        (b'{"n": 2, "list": [', "the record is cut off"),
        ('{"n": "预'.encode()[:-1], "the record is cut off"),
        (b'{"n": 2 "x": 1}', "invalid JSON at column 9"),
        (b'rest of a line"}, {"role": "user"}]}', "not a JSON object"),
        (b"Server started", "not a JSON object"),
        ('{"n": "这是一段很长的中文句子'.encode() + b'\xff"}', "is not UTF-8"),
        (b'{"n": ' + b"[" * 5000 + b"]" * 5000 + b"}", "nested too deeply"),
    ],
)
def test_a_damaged_line_is_reported_and_the_rest_is_read(bad, reason):
    first, damage, *rest = read(b'{"n": 1}\n' + bad + b'\n{"n": 3}\n{"n": 4}\n')
    assert (first, rest) == (Record({"n": 1}, 1), [Record({"n": 3}, 3), Record({"n": 4}, 4)])
    assert damage.line == 2
    assert reason in damage.reason


def test_a_damaged_pretty_printed_object_is_reported_once():
    found = read(PRETTY.replace('"n": 2,', '"n": 2'))
    assert [type(item) for item in found] == [Record, BadRecord, Record]
    assert "line 7" in found[1].reason


def test_a_trailing_comma_is_not_reported_as_cut_off():
    (damage,) = read('{\n "n": 1,\n}\n')
    assert damage.reason.startswith("invalid JSON at line")


def test_json_after_a_title_line_is_not_read_as_csv():
    assert read('Starting, please wait\n{"a": 1,"{\'b": 2}\n')[-1].value == {"a": 1, "{'b": 2}


def test_a_cut_off_archive_keeps_its_whole_lines():
    lines = "".join(json.dumps({"n": n, "pad": str(n**9)}) + "\n" for n in range(500))
    found = read(gzip.compress(lines.encode())[:-200])
    assert found[400].value["n"] == 400
    assert "cut off" in found[-1].reason


def test_a_gzip_bomb_is_refused():
    with pytest.raises(InputError, match="expands to more than"):
        read(gzip.compress(b" " * (40 << 20)))


def test_an_overlong_line_is_refused(monkeypatch):
    monkeypatch.setattr(streams, "LONGEST_RECORD", 1 << 20)
    with pytest.raises(InputError, match="line 2 is longer than the limit of 1 MB"):
        read(b"{}\n" + b"x" * (2 << 20))


MESSAGES = st.lists(st.sampled_from(["a" * 1500, "预算" * 700, '"messages": [', "]}", "b"]), max_size=5)


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans(), MESSAGES), max_size=12), st.booleans())
def test_skipping_resent_history_changes_nothing(steps, compact):
    histories, expected = [[], [], []], []
    for session, trim, texts in steps:
        histories[session] = histories[session][trim:] + [{"content": text} for text in texts]
        expected.append({"id": session, "request": {"messages": histories[session], "tools": [1]}, "z": []})
    separators = (",", ":") if compact else None
    lines = [json.dumps(value, separators=separators, ensure_ascii=compact) for value in expected]
    assert [record.value for record in read("\n".join(lines))] == expected
