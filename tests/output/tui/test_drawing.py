import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdbg.model import Partition
from ctxdbg.output.tui.chart import Cell, Columns, stacked
from ctxdbg.output.tui.highlighting import highlight
from ctxdbg.output.tui.widgets.document import Document


def rows(document):
    return [document.row(number) for number in range(len(document))]


@given(st.integers(1, 3_000), st.integers(1, 200))
def test_every_turn_is_in_the_column_that_a_click_finds(turns, width):
    columns = Columns(turns, width)
    owners = [at for at in range(columns.count) for _ in range(turns)[columns.turns(at)]]
    assert owners == [columns.of_turn(index) for index in range(turns)]
    assert columns.left(columns.count) <= width
    for at in range(columns.count):
        assert columns.at(columns.left(at)) == columns.at(columns.left(at) + columns.width(at) - 1) == at


def test_a_bar_stacks_its_partitions_from_the_bottom():
    assert stacked({Partition.SYSTEM: 20, Partition.USER: 100}, full=240, height=3) == [
        Cell(" ", None, None),
        Cell("▄", Partition.USER, None),
        Cell("▂", Partition.SYSTEM, Partition.USER),
    ]


def test_a_tiny_turn_is_still_seen():
    assert stacked({Partition.USER: 1}, full=100_000, height=1) == [Cell("▁", Partition.USER, None)]


@given(st.text("ab 预算\n", max_size=200), st.integers(4, 30))
def test_wrapping_fits_the_width_and_loses_nothing(text, width):
    wrapped = rows(Document([(text, "")], width))
    assert all(row.cell_len <= width for row in wrapped)
    assert "".join("".join(row.plain for row in wrapped).split()) == "".join(text.split())


def test_a_match_is_marked_across_rows():
    document = Document([("one\ntwo three four", "")], 10, re.compile("three four"))
    marked = [row.plain[span.start : span.end] for row in rows(document) for span in row.spans]
    assert (document.first_match, marked) == (1, ["three", "four"])


@pytest.mark.parametrize(
    ("text", "run"),
    [
        ('{"price": 5}', ('"price"', "blue")),
        ("Key facts: ['预算']", ('"预算"', "green")),
        ("Try:\n```python\nreturn 1\n```", ("return", "magenta")),
        ("     1→def main():\n     2→    pass", ("main", "blue")),
        ("@@ -1 +1 @@\n-old\n+new\n", ("+new", "green")),
        ("```nonesuch\nreturn 1", ("\nreturn 1", "")),
    ],
)
def test_json_and_code_are_coloured(text, run):
    assert run in list(highlight(text, is_output=True))


@pytest.mark.parametrize("text", [" " * 2_000_000, "a" * 2_000_000, "```c\n" + '"' * 2_000_000], ids=range(3))
def test_degenerate_text_is_shown_whole(text):
    assert "".join(words for words, _ in highlight(text, is_output=True)) == text
    assert len(Document([(text, "")], 100)) >= len(text) // 101
