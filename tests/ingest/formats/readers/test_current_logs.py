"""Current logs of Claude Code and Codex, against the counts that the logs themselves give."""

import pytest

import ctxdbg


@pytest.mark.slow
def test_calls_and_peak(shared):
    table = (shared / "more-traces/EXPECTED.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in table if line.startswith(("claude-code/", "codex/"))]
    assert rows
    for file, calls, peak in rows:
        sizes = [turn.call.reply.usage.input for turn in ctxdbg.load(shared / "more-traces" / file).turns()]
        assert (file, len(sizes), max(sizes)) == (file, int(calls), int(peak))
