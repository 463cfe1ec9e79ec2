"""Traces that were made after public bug reports, with the rule and the turn that explain each."""

import csv

import pytest

import ctxdbg


def reports(folder):
    with (folder / "INDEX.tsv").open(encoding="utf-8") as index:
        return list(csv.DictReader(index, delimiter="\t"))


@pytest.mark.parametrize("name", ["invariants", "faults"])
def test_each_bug_is_found_by_its_rule_on_its_turn(shared, name):
    folder, missed = shared / "cases" / name, []
    for row in reports(folder):
        options = {"window": int(row["flags"].split()[1])} if row["flags"] else {}
        found = {(f.rule, str(f.turn.number)) for f in ctxdbg.check(folder / row["file"], **options)}
        if (row["rule"], row["turn"]) not in found or row.get("must_not") in dict(found):
            missed.append(row["file"])
    assert missed == []


def test_the_healthy_twins_give_no_warning(shared):
    twins = sorted((shared / "cases/invariants").glob("*.ok.jsonl"))
    assert twins
    assert [f.message for twin in twins for f in ctxdbg.check(twin) if f.severity != "note"] == []
