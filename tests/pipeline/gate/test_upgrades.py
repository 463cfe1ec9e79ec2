"""What a baseline excuses after an upgrade of ctxdbg."""

import json
from pathlib import Path

import pytest

from ctxdbg.model import replace
from ctxdbg.rules import all_rules
from tests.builders import assistant, record, system, user, write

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


def as_version_1(path, **thread_changes):
    """Version 1 lists no rules and no sessions."""
    (recording,) = json.loads(Path(path).read_text())["recordings"]
    del recording["sessions"]
    recording["threads"] = [thread | thread_changes for thread in recording["threads"]]
    Path(path).write_text(json.dumps({"version": 1, "recordings": [recording]}))


def test_under_version_1_a_new_fault_fails_and_the_report_says_that_the_baseline_is_old(cli):
    said, go_on = user("Please never push to main, whatever happens."), user("Go on")
    healthy = [record([said], "Understood."), record([said, assistant("Understood."), go_on])]
    cli("check", write(healthy), "--write-baseline", "baseline.json")
    as_version_1("baseline.json", surviving_facts=[])
    passing = cli("check", "trace.jsonl", "--baseline", "baseline.json")
    assert (passing.status, "is old" in passing.out) == (0, False)

    write([healthy[0], record([system("Summary: The parser was fixed."), go_on])])
    failing = cli("check", "trace.jsonl", "--baseline", "baseline.json")
    assert (failing.status, "lost-fact error" in failing.out, "baseline is old" in failing.out) == (
        1,
        True,
        True,
    )


def test_tools_that_a_baseline_never_read_from_an_agents_log_are_no_change(cli, shared):
    log = shared / "traces/claude-code/manual-compaction.jsonl"
    cli("check", log, "--write-baseline", "baseline.json")
    (thread, *_) = json.loads(Path("baseline.json").read_text())["recordings"][0]["threads"]
    peaks = {name: tokens for name, tokens in thread["peaks"].items() if name != "tools"}
    assert peaks != thread["peaks"]
    as_version_1("baseline.json", tools="0" * 16, peaks=peaks)
    assert cli("check", log, "--baseline", "baseline.json", "--fail-on", "note").status == 0
