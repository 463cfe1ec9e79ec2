"""Real files, against figures that were derived without ctxdbg."""

import csv
import shutil
from pathlib import Path

import pytest

import ctxdbg
from ctxdbg.analysis import Analysis
from ctxdbg.errors import InputError
from tests.conftest import ROOT

REFUSED = ("cursor/agent-transcript.jsonl", "kimi-cli/long/wire.jsonl")
ROWS = [
    row | {"folder": table.parent.name}
    for table in sorted(ROOT.parent.glob("shared/*traces/EXPECTED.tsv"))
    for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t")
] or [{"file": ""}]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_calls_peak_and_partitions(shared, row):
    alone = shutil.copy(shared / row["folder"] / row["file"], Path("trace"))
    if row["model_calls"] == "0" or row["file"] in REFUSED:
        with pytest.raises(InputError, match="no model calls"):
            ctxdbg.load(alone)
        return
    analysis = Analysis(ctxdbg.load(alone))
    sizes = [analysis.size(turn) for turn in analysis.trace.turns()]
    assert analysis.trace.skipped == []
    assert row["model_calls"] in ("", str(len(sizes)))
    assert row["peak_reported_input"] in ("", str(max(size.reported or 0 for size in sizes)))
    for size in sizes:
        assert sum(size.partitions.values()) == (size.counted if size.reported is None else size.reported)
        assert all(tokens > 0 for tokens in size.partitions.values())
