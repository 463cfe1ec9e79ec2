import json
from pathlib import Path

import pytest

from ctxdbg.analysis import Analysis
from ctxdbg.ingest.formats import parallel
from ctxdbg.ingest.threads import load_trace
from tests.builders import conversation, record, small_talk, system, user, write


def test_workers_give_the_same_trace_as_one_process(monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_WORKERS_FROM_BYTES", 0)
    for number, line in enumerate(conversation([system(), *small_talk(20)], session=None)):
        write([line], f"logs/call-{number}.json")
    write([record([*small_talk(1_500, "long"), user("Done?")]), {"stray": 1}], "logs/long.jsonl")

    def reading(workers):
        done = []
        analysis = Analysis(load_trace(["logs"], progress=done.append, workers=workers))
        turns = [
            (t.session.id, t.number, t.call.path, analysis.fingerprint(t)) for t in analysis.trace.turns()
        ]
        return turns, analysis.trace.skipped, sum(done)

    together, alone = reading(2), reading(1)
    assert together == alone
    assert (len(alone[0]), len(alone[1])) == (21, 1)


@pytest.mark.parametrize(
    ("indent", "ending", "encoding", "slices"),
    [(None, "\n", "utf-8", 3), (None, "\r\n", "utf-8", 3), (0, "\n", "utf-8", 1), (None, "\n", "utf-16", 1)],
)
def test_a_large_log_reads_the_same_in_slices(monkeypatch, indent, ending, encoding, slices):
    monkeypatch.setattr(parallel, "WORTH_WORKERS_FROM_BYTES", 0)
    monkeypatch.setattr(parallel, "SMALLEST_SLICE_BYTES", 1)
    lines = [json.dumps(one, indent=indent) for one in conversation([system(), *small_talk(30)])]
    lines[28:28] = ["", "not JSON"]
    Path("log.jsonl").write_bytes(ending.join(lines).encode(encoding))
    size = Path("log.jsonl").stat().st_size

    def reading(workers):
        done = []
        analysis = Analysis(load_trace(["log.jsonl"], progress=done.append, workers=workers))
        turns = [(t.number, t.call.line, analysis.fingerprint(t)) for t in analysis.trace.turns()]
        return turns, analysis.trace.skipped, sum(done)

    turns, skipped, done = together = reading(3)
    assert together == reading(1)
    assert (len(turns), len(skipped), done) == (30, 1, size)
    assert len(parallel.split_into_slices("log.jsonl", size, 3)) == slices
