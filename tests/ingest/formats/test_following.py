import gzip
import json
from pathlib import Path

import pytest

from ctxdbg.ingest.formats import load
from ctxdbg.ingest.formats.following import Follower
from tests.builders import conversation, small_talk, write

RECORDS = conversation(small_talk(4))
LINES = [json.dumps(line).encode() + b"\n" for line in RECORDS]


def append(data, name="trace.jsonl"):
    with Path(name).open("ab") as file:
        file.write(data)


def lines_of(reading):
    return [call.line for call in reading.calls]


def following_from(records):
    follower = Follower([write(records)])
    follower.poll()
    return follower


def note_whole_reads(monkeypatch):
    names, read_files = [], load.read_files

    def noting(files, *rest):
        names.extend(Path(file.path).name for file in files)
        return read_files(files, *rest)

    monkeypatch.setattr(load, "read_files", noting)
    return names


def test_an_idle_poll_gives_nothing_and_growth_is_read_from_the_end(monkeypatch):
    follower = following_from(RECORDS[:2])
    whole_reads = note_whole_reads(monkeypatch)
    assert follower.poll() is None
    append(LINES[2] + b"\n" + LINES[3])
    assert lines_of(follower.poll()) == [1, 2, 3, 5]
    assert (follower.replaced, whole_reads) == ([], [])


@pytest.mark.parametrize("indent", [None, 1])
def test_a_half_written_record_is_read_once_it_is_complete(indent):
    follower = following_from(RECORDS[:1])
    record = json.dumps(RECORDS[1] | {"note": "预算", "ok": True}, indent=indent, ensure_ascii=False).encode()
    for byte in record[:-1]:
        append(bytes([byte]))
        reading = follower.poll()
        assert (lines_of(reading), reading.skipped) == ([1], [])
    append(b"}")
    assert lines_of(follower.poll()) == [1, 2]


def test_a_damaged_line_is_reported_once():
    follower = following_from(RECORDS[:1])
    for data in (b"oops\n", LINES[1], LINES[2]):
        append(data)
        assert [skipped.line for skipped in follower.poll().skipped] == [2]


def test_an_empty_file_is_waited_for():
    follower = following_from([])
    append(LINES[0][:20])
    assert follower.poll() is None
    append(LINES[0][20:])
    assert lines_of(follower.poll()) == [1]


@pytest.mark.parametrize("rotated", [False, True])
@pytest.mark.parametrize("turns", [1, 4])
def test_a_replaced_file_is_read_again(rotated, turns):
    follower = following_from(RECORDS[:2])
    if rotated:
        Path("trace.jsonl").rename("old")
    write(conversation(small_talk(turns), session="s2"))
    assert [call.labels.session for call in follower.poll().calls] == ["s2"] * turns
    assert follower.replaced == ["trace.jsonl"]


def test_a_truncation_is_reported_with_the_first_new_call():
    follower = following_from(RECORDS)
    write([])
    assert follower.poll() is None
    append(LINES[0])
    assert (lines_of(follower.poll()), follower.replaced) == ([1], ["trace.jsonl"])


def test_a_new_file_in_a_folder_is_read_alone(monkeypatch):
    write(RECORDS[:2], "logs/a.jsonl")
    follower = Follower(["logs"])
    follower.poll()
    whole_reads = note_whole_reads(monkeypatch)
    write(RECORDS[2:], "logs/b.jsonl")
    assert [Path(call.path).stem for call in follower.poll().calls] == ["a", "a", "b", "b"]
    assert whole_reads == ["b.jsonl"]


def test_a_sub_agents_log_is_found_and_then_read_without_its_parent(monkeypatch):
    def add_exchange(name, number, **more):
        for role, parent in (("user", f"assistant{number - 1}"), ("assistant", f"user{number}")):
            message = {"role": role, "id": f"m{number}", "content": f"{role} {number}"}
            ids = {"uuid": f"{role}{number}", "parentUuid": parent, "sessionId": "s"}
            append(json.dumps({"type": role, "message": message} | ids | more).encode() + b"\n", name)

    add_exchange("s.jsonl", 1)
    follower, child = Follower(["s.jsonl"]), "s/subagents/agent-a.jsonl"
    follower.poll()
    Path(child).parent.mkdir(parents=True)
    add_exchange(child, 5, isSidechain=True, agentId="a")
    assert len(follower.poll().calls) == 2
    whole_reads = note_whole_reads(monkeypatch)
    add_exchange(child, 6, isSidechain=True, agentId="a")
    assert (len(follower.poll().calls), whole_reads) == (3, ["agent-a.jsonl"])


def test_a_gzipped_log_may_grow():
    follower = Follower(["trace.gz"])
    for count, line in enumerate(LINES, 1):
        append(gzip.compress(line), "trace.gz")
        assert len(follower.poll().calls) == count


def test_an_agent_log_ends_up_as_if_it_were_read_whole(shared):
    log = shared / "traces/claude-code/rewind.jsonl"
    content, follower = log.read_bytes(), Follower(["trace.jsonl"])
    for start in range(0, len(content), 7_000):
        append(content[start : start + 7_000])
        reading = follower.poll()
        assert not (reading and reading.skipped)
    assert lines_of(reading) == lines_of(Follower([str(log)]).poll())
