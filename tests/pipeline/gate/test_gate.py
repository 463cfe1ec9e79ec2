import json
from pathlib import Path

import pytest

from tests.builders import conversation, record, small_talk, system, tool_use, user, write

BUDGET = user("My budget is 5000 euros at most.")


def scenario(*, rows=20, forget=False, prompt="Be brief.", mention=BUDGET, **options):
    messages = [system(prompt), mention, *tool_use("search", {}, "laptop " * rows), *small_talk(2)]
    last = (
        [system(prompt), system("Summary: they looked at goods."), user("Well?")]
        if forget
        else [*messages, user("Well?")]
    )
    return [*conversation(messages, **options), record(last, "Done.", **options)]


def rules(result):
    return [finding["rule"] for finding in result.json["findings"]]


@pytest.mark.parametrize(
    ("rows", "flags", "status"), [(5000, [], 0), (5000, ["--fail-on", "warning"], 1), (25_000, [], 1)]
)
def test_the_threshold(cli, rows, flags, status):
    assert cli("check", write(scenario(rows=rows)), "--select", "bloated-output", *flags).status == status


def test_select_and_ignore(cli):
    trace = write(scenario(rows=25_000, forget=True))
    assert rules(
        cli("check", trace, "--json", "--select", "lost-fact,bloated-output", "--ignore", "lost-fact")
    ) == ["bloated-output"]
    assert "Did you mean lost-fact" in cli("check", trace, "--select", "lost-fac").err
    assert cli("check", trace, "--select", "lost-fact", "--ignore", "lost-fact").status == 2


def test_a_selected_rule_that_cannot_run_fails(cli):
    trace = write(scenario(session=None))
    assert cli("check", trace).status == 0
    assert "session-leak" in cli("check", trace).out
    result = cli("check", trace, "--select", "session-leak")
    assert (result.status, "could not run" in result.out) == (1, True)


def test_damaged_lines_fail_unless_allowed(cli):
    trace = write(scenario())
    Path(trace).write_text(Path(trace).read_text() + '{"request": {"mess')
    result = cli("check", trace, "--json", "--write-baseline", "baseline.json")
    assert (result.status, result.json["skipped"][0]["line"], Path("baseline.json").exists()) == (3, 5, False)
    assert cli("check", trace, "--allow-skipped").status == 0


def test_an_empty_file_among_good_ones_fails(cli):
    write(scenario(), "runs/a.jsonl")
    write([], "runs/b.jsonl")
    assert cli("check", "runs").status == cli("check", "runs/a.jsonl", "runs/b.jsonl").status == 3


def test_a_pin_must_appear_in_some_file_not_in_each(cli):
    write(scenario(), "runs/a.jsonl")
    write(conversation(small_talk(2, "other"), session="s2"), "runs/b.jsonl")
    assert cli("check", "runs", "--pin", "5000 euros").status == 0
    assert cli("check", "runs", "--pin", "gift wrap").status == 1


@pytest.mark.parametrize("flags", [("--select", "bloated-output"), ("--ignore", "lost-fact,unpinned-fact")])
def test_a_pin_is_checked_whichever_rules_are_chosen(cli, flags):
    trace = write(scenario(forget=True, prompt="Be brief. Offer gift wrap."))
    assert cli("check", trace, *flags, "--pin", "gift wrap").status == 0
    assert rules(cli("check", trace, *flags, "--pin", "5000 euros", "--json")) == ["lost-fact"]


def test_a_leak_is_found_across_files(cli, samples):
    for number, line in enumerate((samples / "shared-history.jsonl").read_text().splitlines()):
        write([json.loads(line)], f"runs/{number}.jsonl")
    assert rules(cli("check", "runs", "--json")) == ["session-leak"]


def test_silencing_one_file_does_not_hide_the_other(cli):
    for name in "ab":
        write(scenario(rows=25_000), f"runs/{name}.jsonl")
    Path("ctxdbg.toml").write_text(
        '[[silence]]\nrule = "bloated-output"\nfile = "a.jsonl"\nreason = "a fixture"'
    )
    found = cli("check", "runs", "--json", "--select", "bloated-output").json
    assert ([finding["path"] for finding in found["findings"]], found["silenced"]) == (["runs/b.jsonl"], 1)


def test_the_configuration_changes_a_severity(cli):
    Path("ctxdbg.toml").write_text('[rules.lost-fact]\nseverity = "note"')
    assert cli("check", write(scenario(forget=True)), "--select", "lost-fact").status == 0


def against_baseline(cli, old, new, *flags):
    assert cli("check", write(old, "old/run.jsonl"), "--write-baseline", "baseline.json").status == 0
    return cli("check", write(new, "new/run.jsonl"), "--baseline", "baseline.json", "--json", *flags)


def test_a_baseline_holds_across_a_new_recording_and_has_no_prompt_text(cli):
    old, new = (
        scenario(rows=5000, forget=True, session=name, timestamp=time) for name, time in (("a", 1), ("b", 2))
    )
    result = against_baseline(cli, old, new)
    assert (result.status, rules(result)) == (0, [])
    assert not any(
        word in Path("baseline.json").read_text() for word in ("my budget", "euros", "laptop", "brief")
    )


@pytest.mark.parametrize(
    ("before", "after", "flags", "fails"),
    [
        (20, 110, [], False),
        (2000, 2150, [], False),
        (2000, 2300, [], True),
        (2000, 2300, ["--growth-percent", "20"], False),
    ],
)
def test_growth_must_pass_both_limits(cli, before, after, flags, fails):
    result = against_baseline(cli, scenario(rows=before), scenario(rows=after), *flags)
    assert (result.status, "baseline-growth" in rules(result)) == (int(fails), fails)


def test_a_known_finding_that_gets_worse_is_new(cli):
    result = against_baseline(cli, scenario(rows=3900), scenario(rows=4100))
    assert (result.status, "bloated-output" in rules(result)) == (1, True)


def test_another_error_of_the_same_tool_is_new(cli):
    def failing(error):
        return conversation([user("Go"), *(m for n in range(3) for m in tool_use("pay", {"n": n}, error))])

    assert against_baseline(cli, failing("Error: down (req 1)"), failing("Error: down (req 2)")).status == 0
    assert against_baseline(cli, failing("Error: down"), failing("Error: no such account")).status == 1


def blank_replies(count):
    return [record([user(f"Question {n}?")], "" if n < count else f"Answer {n}.") for n in range(8)]


def failed_payments(count):
    tries = (m for _ in range(count) for m in tool_use("pay", {}, "Error: down"))
    return conversation([user("Go"), *tries])


@pytest.mark.parametrize(
    ("fault", "before", "after", "fails"),
    [
        (blank_replies, 1, 3, False),
        (blank_replies, 1, 6, True),
        (blank_replies, 6, 1, False),
        (failed_payments, 3, 5, False),
        (failed_payments, 3, 9, True),
        (failed_payments, 10, 15, False),
    ],
)
def test_a_known_fault_may_not_become_much_more_frequent(cli, fault, before, after, fails):
    result = against_baseline(cli, fault(before), fault(after), "--growth-tokens", "1000")
    assert result.status == int(fails)
    assert (f"it happens {after} times; the baseline has {before}" in result.out) is fails


@pytest.mark.parametrize(("calls", "found"), [(1, ["baseline-short"]), (7, [])])
def test_a_recording_that_stops_early_is_reported(cli, calls, found):
    result = against_baseline(cli, blank_replies(0), blank_replies(0)[:calls])
    assert (result.status, rules(result)) == (0, found)


def test_even_a_passing_mention_that_used_to_survive_must(cli):
    mention = user("We were in Lisbon on 12 March, by the way.")
    result = against_baseline(cli, scenario(mention=mention), scenario(mention=mention, forget=True))
    assert (result.status, rules(result)[0]) == (1, "baseline-fact")


def test_a_changed_prompt_is_reported_and_passes(cli):
    result = against_baseline(cli, scenario(), scenario(prompt="Be very brief."))
    assert (result.status, rules(result)) == (0, ["baseline-setup"])


def test_files_match_by_name_and_then_by_order(cli):
    for folder, names in (("old", "abc"), ("new", "xbz")):
        for name, rows in zip(names, (20, 5000, 2000), strict=True):
            write(scenario(rows=rows, session=name), f"{folder}/{name}.jsonl")
    cli("check", "old", "--write-baseline", "baseline.json")
    assert cli("check", "new", "--baseline", "baseline.json").status == 0


def test_a_version_1_baseline_still_opens_and_matches(cli):
    trace = write(
        [record([system("Be brief."), user("Hi"), *tool_use("search", {}, "laptop " * 5000)])], "run.jsonl"
    )
    result = cli(
        "check",
        trace,
        "--baseline",
        Path(__file__).with_name("baseline-v1.json"),
        "--json",
        "--select",
        "bloated-output",
    )
    assert (result.status, rules(result), result.json["known"]) == (0, [], 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [(json.dumps({"version": 3}), "Upgrade"), ("[]", "not a baseline"), ("{", "not a baseline")],
)
def test_a_baseline_that_cannot_be_used_is_refused(cli, content, message):
    Path("baseline.json").write_text(content)
    result = cli("check", write(scenario()), "--baseline", "baseline.json")
    assert (result.status, message in result.err) == (2, True)


def test_a_baseline_never_overwrites_a_trace(cli):
    trace, other = write(scenario()), write(scenario(), "other.jsonl")
    before = Path(other).read_text()
    assert cli("check", trace, "--write-baseline", trace).status == 2
    assert cli("check", trace, "--write-baseline", other).status == 2
    assert Path(other).read_text() == before
