import re
from pathlib import Path

import duckdb
import pytest
from pyarrow import parquet

from tests.builders import write
from tests.conftest import ROOT
from tests.fleet_builders import MONDAY, chat, two_releases, write_by_day


@pytest.mark.slow
def test_the_query_in_the_docs_finds_what_was_planted(cli):
    assert cli("stats", write_by_day(two_releases()), "-o", "tables").status == 0
    query = re.search(r"```sql\n(.*?)```", (ROOT / "docs/fleet.md").read_text("utf-8"), re.DOTALL)[1]
    assert duckdb.sql(query).fetchall() == [("v2", "cache-break", 16), ("v2", "lost-fact", 8)]
    turns = parquet.read_table("tables/turns.parquet")
    assert (turns.num_rows, sum(turns["input_tokens"].to_pylist())) == (72, 72 * 1_500)


def test_tables_are_versioned_and_hold_no_text_of_the_conversation(cli):
    cli("stats", write(chat("s1", MONDAY, forgets=True, question="Is my budget enough?")), "-o", "tables")
    for name in ("sessions", "turns", "findings"):
        table = parquet.read_table(f"tables/{name}.parquet")
        assert table.num_rows
        assert table.schema.metadata[b"ctxdbg.tables"] == b"1"
        assert not re.search("budget|dollars|Policy|answer", str(table.to_pylist()))


def test_only_tables_of_ours_are_replaced(cli):
    trace = write(chat("s1", MONDAY, prompt="Help."))
    assert [cli("stats", trace, "-o", "tables").status for _ in range(2)] == [0, 0]
    Path("tables/turns.parquet").write_text("mine")
    assert cli("stats", trace, "-o", "tables").status == 2
    assert Path("tables/turns.parquet").read_text() == "mine"


def test_a_run_that_fails_leaves_no_table(cli):
    assert (
        cli("stats", write(chat("s1", MONDAY, prompt="Help.")), "--by", "nothing", "-o", "tables").status == 2
    )
    assert list(Path("tables").iterdir()) == []
