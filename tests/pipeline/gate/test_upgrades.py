"""An upgrade never fails a build by itself."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import xxhash

from ctxdbg.rules import all_rules
from tests.builders import record, system, user, write

RULE = "empty-completion"


@pytest.fixture
def check(cli):
    """Check an empty answer against the baseline of a full one, which knew these revisions."""

    def run(revisions, *flags):
        cli("check", write([record([user("Hi")], "Hello.")]), "--write-baseline", "baseline.json")
        stored = json.loads(Path("baseline.json").read_text())
        assert stored["version"] == 2
        assert stored["rules"][RULE] >= 1
        Path("baseline.json").write_text(json.dumps(stored | {"rules": revisions}))
        return cli("check", write([record([user("Hi")], "")]), "--baseline", "baseline.json", *flags)

    return run


def test_a_rule_that_the_baseline_knew_fails(check):
    assert check({RULE: 1}).status == 1


@pytest.mark.parametrize("flags", [[], ["--fail-on", "note"]])
def test_a_rule_that_it_did_not_know_only_asks_for_a_refresh(check, flags):
    result = check({}, "--json", *flags)
    (finding,) = result.json["findings"]
    assert (result.status, finding["severity"]) == (0, "note")
    assert "--write-baseline" in finding["evidence"][0]


@pytest.mark.parametrize(("known", "status"), [(1, 0), (2, 1)])
def test_so_does_the_added_part_of_a_widened_rule(check, monkeypatch, known, status):
    rule = all_rules()[RULE]
    merge = rule.merge
    monkeypatch.setattr(rule, "merge", lambda *both: (replace(one, revision=2) for one in merge(*both)))
    result = check({RULE: known})
    assert (result.status, "refresh" in result.out) == (status, not status)


@pytest.mark.parametrize(("survived", "status"), [("never push to main", 1), ("never touch the tests", 0)])
def test_under_version_1_a_lost_prohibition_fails_only_if_it_had_survived(cli, survived, status):
    said = user("Please never push to main, whatever happens.")
    lossy = write(
        [record([said], "Understood."), record([system("Summary: The parser was fixed."), user("Go on")])]
    )
    cli("check", lossy, "--write-baseline", "baseline.json")
    (recording,) = json.loads(Path("baseline.json").read_text())["recordings"]
    (thread,) = recording["threads"]
    thread["surviving_facts"] = [xxhash.xxh3_64_hexdigest(survived.encode())]
    old = {"file": recording["file"], "calls": 2, "findings": [], "threads": [thread]}
    Path("baseline.json").write_text(json.dumps({"version": 1, "recordings": [old]}))
    assert cli("check", lossy, "--baseline", "baseline.json").status == status


@pytest.mark.parametrize(("version", "status"), [(1, 0), (2, 1)])
def test_what_a_hand_off_withholds_was_not_followed_in_version_1(cli, shared, version, status):
    trace = shared / "cases/apps/agents-sdk-handoff-labelled.jsonl"
    cli("check", trace, "--write-baseline", "baseline.json")
    stored = json.loads(Path("baseline.json").read_text())
    for thread in stored["recordings"][0]["threads"]:
        thread["surviving_facts"] = [xxhash.xxh3_64_hexdigest(b"4412")]
    Path("baseline.json").write_text(json.dumps(stored | {"version": version}))
    assert cli("check", trace, "--baseline", "baseline.json").status == status
