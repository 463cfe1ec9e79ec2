import json
from pathlib import Path

import pytest

from tests.builders import conversation, system, tool_use, user, write


def session(name, question, rows):
    messages = [system(), user(question), *tool_use("search", {}, "laptop " * rows)]
    return conversation(messages, session=name)


def against(cli, old, new, version=2):
    cli("check", write(old, "old/run.jsonl"), "--write-baseline", "baseline.json")
    if version == 1:
        stored = json.loads(Path("baseline.json").read_text())
        del stored["rules"], stored["recordings"][0]["sessions"]
        Path("baseline.json").write_text(json.dumps(stored | {"version": 1}))
    return cli("check", write(new, "new/run.jsonl"), "--baseline", "baseline.json", "--json")


def test_sessions_that_open_alike_match_by_id(cli):
    small, large = session("small", "Hello", 10), session("large", "Hello", 600)
    assert against(cli, large + small, small + large).status == 0


def test_sessions_with_new_ids_match_by_how_they_open(cli):
    old = session("a1", "Compare laptops, run 12345", 600) + session("a2", "Find a phone", 10)
    new = session("b1", "Find a phone", 10) + session("b2", "Compare laptops, run 67890", 600)
    assert against(cli, old, new).status == 0
    by_position = against(cli, old, new, version=1).json["findings"]
    assert [(one["rule"], one["severity"]) for one in by_position] == [("baseline-growth", "note")]


def test_growth_is_found_in_the_session_that_moved(cli):
    old = session("large", "Laptops", 600) + session("small", "Phones", 10)
    new = session("small", "Phones", 500) + session("large", "Laptops", 10)
    found = against(cli, old, new).json["findings"]
    assert [(one["rule"], one["session"]) for one in found] == [("baseline-growth", "small")]


@pytest.mark.parametrize(("rows", "status"), [(10, 0), (600, 1)])
def test_a_session_with_nothing_in_common_matches_by_order(cli, rows, status):
    assert against(cli, session("a", "Hello", 10), session("b", "Good day", rows)).status == status


def test_files_with_new_names_match_by_their_sessions(cli):
    small, large = session("small", "Phones", 10), session("large", "Laptops", 600)
    for name, records in {"old/a": large, "old/b": small, "new/x": small, "new/y": large}.items():
        write(records, f"{name}.jsonl")
    cli("check", "old", "--write-baseline", "baseline.json")
    assert cli("check", "new", "--baseline", "baseline.json").status == 0


def test_ids_and_openings_are_stored_as_hashes(cli):
    against(cli, *[session("customer-77", "Find a phone", 10)] * 2)
    stored = Path("baseline.json").read_text()
    assert "customer" not in stored
    assert "phone" not in stored


@pytest.mark.parametrize(
    ("is_older", "only_moved", "severity"),
    [(True, True, "note"), (True, False, "error"), (False, True, "error")],
)
def test_an_older_baseline_forgives_text_that_now_counts_elsewhere(cli, is_older, only_moved, severity):
    trace = write(conversation([system("Use tabs. " * 200), user("Hello")]))
    cli("check", trace, "--write-baseline", "baseline.json")
    stored = json.loads(Path("baseline.json").read_text())
    peaks = stored["recordings"][0]["threads"][0]["peaks"]
    peaks |= {"system": 0, "user": peaks["system"] if only_moved else 0}
    if is_older:
        del stored["rules"]["baseline-growth"]
    Path("baseline.json").write_text(json.dumps(stored))
    result = cli("check", trace, "--baseline", "baseline.json", "--json")
    assert [(one["rule"], one["severity"]) for one in result.json["findings"]] == [
        ("baseline-growth", severity)
    ]
    assert result.status == (severity == "error")


def test_an_older_baseline_forgives_growth_from_sessions_that_are_now_joined(cli):
    split = session("a", "Laptops", 10) + session("b", "Phones", 600)
    cli("check", write(split), "--write-baseline", "baseline.json")
    stored = json.loads(Path("baseline.json").read_text())
    del stored["rules"]["baseline-growth"]
    Path("baseline.json").write_text(json.dumps(stored))
    result = cli("check", write(session("a", "Laptops", 600)), "--baseline", "baseline.json", "--json")
    assert result.status == 0
    assert "baseline-growth" in [one["rule"] for one in result.json["findings"]]
