"""Real files, against figures that were derived without ctxdbg."""

import csv
import shutil
from pathlib import Path

import pytest

import ctxdbg
from ctxdbg.analysis import Analysis
from ctxdbg.errors import InputError
from tests.conftest import ROOT

TABLE = ROOT.parent / "shared/traces/EXPECTED.tsv"
ROWS = (
    list(csv.DictReader(TABLE.read_text().splitlines(), delimiter="\t")) if TABLE.exists() else [{"file": ""}]
)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_calls_peak_and_partitions(shared, row):
    alone = shutil.copy(shared / "traces" / row["file"], Path("trace"))
    if row["model_calls"] == "0":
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
