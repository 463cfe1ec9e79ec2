import gzip
import io
import json
import sys
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest

import ctxdbg
from ctxdbg.pipeline import loading, scanning, tasks
from tests.builders import record, user, write
from tests.fleet_builders import (
    MONDAY,
    POLICY,
    chat,
    claude_log,
    leak,
    sessions_by_rule,
    two_releases,
    write_by_day,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


@pytest.fixture
def stats(cli):
    def run(*arguments):
        result = cli("stats", *arguments, "--json")
        assert result.status == 0, result.err
        return result.json

    return run


@pytest.fixture
def scanned(monkeypatch):
    """The sessions of each scan that is really made."""
    scans, scan_sessions = [], scanning.scan_sessions

    def noting(analysis, **options):
        scans.append([session.id for session in analysis.trace.sessions])
        return scan_sessions(analysis, **options)

    for module in (loading, tasks):
        monkeypatch.setattr(module, "scan_sessions", noting)
    return scans


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_slices_batches_and_workers_change_nothing(stats, in_small_steps, workers):
    logs = write_by_day([*two_releases(), *leak()])
    with Path(logs, "2026-03-03.jsonl").open("a") as log:
        log.write("not json\n")
    whole = stats(logs, "--by", "release", "--no-cache")
    in_small_steps()
    assert stats(logs, "--by", "release", "--no-cache", "--workers", workers) == whole
    assert [entry["line"] for entry in whole["skipped"]] == [50]


def test_a_batch_holds_few_sessions_and_each_is_whole(stats, in_small_steps, scanned):
    in_small_steps()
    figures = stats(write_by_day(two_releases()))
    assert [len(batch) for batch in scanned] == [3] * 8
    assert (figures["sessions"], figures["calls"]) == (24, 72)


def test_leaks_are_found_between_batches_and_counted_by_session(stats, in_small_steps):
    in_small_steps()
    alice, bob = leak()
    carol = bob | {"session_id": "carol", "user_id": "carol"}
    others = [
        line for n in range(6) for line in chat(f"s{n}", MONDAY + timedelta(hours=n + 1), prompt="Help.")
    ]
    (rule,) = stats(write_by_day([alice, *others, bob, carol]))["rules"]
    assert (rule["rule"], rule["sessions"], rule["worst"]["session"]) == ("session-leak", 2, "bob")
    assert "alice" in rule["worst"]["message"]


def test_a_users_own_words_in_a_later_session_are_no_leak(stats, in_small_steps):
    in_small_steps()
    alice, bob = leak()
    assert stats(write_by_day([alice, bob | {"user_id": "alice"}]))["rules"] == []


def one_call_sessions(prompt_of, **options):
    starts = (MONDAY + timedelta(seconds=n) for n in range(20))
    return [
        chat(f"s{n}", start, calls=1, prompt=prompt_of(n), **options)[0] for n, start in enumerate(starts)
    ]


def test_the_first_session_of_a_batch_breaks_the_cache_too(stats, in_small_steps):
    in_small_steps()
    logs = write_by_day(one_call_sessions(lambda _: POLICY, clock=True))
    assert sessions_by_rule(stats(logs)) == {"cache-break": 19}


def test_a_prompt_that_an_earlier_batch_sent_breaks_nothing(stats, in_small_steps):
    in_small_steps()
    logs = write_by_day(one_call_sessions(lambda n: f"Variant {'AB'[n % 2]}.\n{POLICY}"))
    assert sessions_by_rule(stats(logs)) == {"cache-break": 1}


def test_a_window_that_one_session_ran_into_holds_for_all_batches(stats, in_small_steps):
    in_small_steps()
    lines = one_call_sessions(lambda _: POLICY)
    refusal = {"message": "This model's maximum context length is 1520 tokens."}
    lines.append(record([user("Hi")], session="late", timestamp=lines[-1]["timestamp"], error=refusal))
    assert sessions_by_rule(stats(write_by_day(lines)))["window-pressure"] >= 20


def test_a_pin_is_missing_only_if_no_session_has_it(stats, in_small_steps):
    in_small_steps()
    logs = write_by_day(one_call_sessions(lambda n: "Say VOUCHER." if n == 15 else "Help."))
    assert stats(logs, "--pin", "VOUCHER")["rules"] == []
    assert sessions_by_rule(stats(logs, "--pin", "COUPON")) == {"lost-fact": 1}


def test_sessions_without_ids_get_the_names_that_inspect_gives(cli, stats, in_small_steps):
    in_small_steps()
    starts = [MONDAY + timedelta(minutes=n) for n in range(5)]
    chats = (
        chat(None, at, forgets=n == 3, calls=4, prompt="Help.", user_id=f"u{n}")
        for n, at in enumerate(starts)
    )
    logs = write_by_day([line for lines in chats for line in lines])
    (found,) = (one for one in cli("inspect", logs, "--json").json["findings"] if one["severity"] == "error")
    (rule,) = stats(logs)["rules"]
    assert rule["worst"]["session"] == found["session"] == "inferred-4"


@pytest.mark.parametrize("way", ["gzip", "stdin", "url", "utf-16"])
def test_a_log_gives_the_same_however_it_arrives(stats, in_small_steps, monkeypatch, way):
    in_small_steps()
    plain = Path(write([line for line in two_releases() if line["session_id"] in ("s0", "s8", "s9", "s10")]))
    Path("packed.gz").write_bytes(gzip.compress(plain.read_bytes()))
    Path("wide.jsonl").write_text(plain.read_text(), "utf-16")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(plain.read_bytes())))
    figures = stats(
        {"gzip": "packed.gz", "stdin": "-", "url": plain.resolve().as_uri(), "utf-16": "wide.jsonl"}[way]
    )
    assert (figures["calls"], sessions_by_rule(figures)) == (12, {"lost-fact": 2, "cache-break": 3})
    assert (figures["rules"][0]["worst"]["line"], figures["skipped"]) == (6, [])


def test_an_archive_that_breaks_off_is_reported(stats, in_small_steps):
    in_small_steps()
    lines = "".join(json.dumps(line) + "\n" for line in two_releases()[:24])
    Path("cut.gz").write_bytes(gzip.compress(lines.encode())[:-100])
    figures = stats("cut.gz")
    assert 0 < figures["calls"] < 24
    assert [entry["line"] for entry in figures["skipped"]] == [figures["calls"] + 1]


@pytest.fixture
def claude_logs(tmp_path, monkeypatch, in_small_steps):
    in_small_steps()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    write(claude_log("a", ["msg_01", "msg_02"]), "projects/shop/a.jsonl")
    write(claude_log("a", ["msg_03"], agent="helper"), "projects/shop/a/subagents/agent-helper.jsonl")
    write(claude_log("b", ["msg_11"]), "projects/shop/b.jsonl")
    write([{"type": "summary", "summary": "A title", "leafUuid": "x"}], "projects/shop/title.jsonl")


@pytest.mark.usefixtures("claude_logs")
@pytest.mark.parametrize("arguments", ["--claude", "projects"])
def test_a_subagents_log_is_scanned_once_with_its_session(stats, scanned, arguments):
    figures = stats(arguments)
    assert (figures["sessions"], figures["calls"], figures["skipped"]) == (2, 4, [])
    assert Counter(name for scan in scanned for name in scan) == {"a": 1, "b": 1}


@pytest.mark.usefixtures("claude_logs")
def test_the_calls_that_a_resumed_session_copies_count_once(stats):
    write(claude_log("c", ["msg_11", "msg_12"]), "projects/shop/c.jsonl")
    assert stats("--claude")["input_tokens"] == 5 * 900


@pytest.mark.usefixtures("claude_logs")
def test_a_second_run_scans_only_the_logs_that_changed(stats, scanned):
    first = stats("--claude")
    scanned.clear()
    assert (stats("--claude"), scanned) == (first, [])
    write(claude_log("a", ["msg_04"], agent="second"), "projects/shop/a/subagents/agent-second.jsonl")
    assert (stats("--claude")["calls"], scanned) == (5, [["a"]])


@pytest.mark.usefixtures("claude_logs")
@pytest.mark.parametrize("flags", [["--no-cache"], ["--window", "1000"]])
def test_kept_results_serve_only_the_same_settings(stats, scanned, flags):
    stats("projects/shop/b.jsonl")
    stats("projects/shop/b.jsonl", *flags)
    assert scanned == [["b"], ["b"]]


def test_a_further_day_of_request_logs_leaves_the_earlier_batches_alone(stats, in_small_steps, scanned):
    in_small_steps()
    stats(write_by_day(two_releases()[:18]))
    scanned.clear()
    assert stats(write_by_day(chat("new", MONDAY + timedelta(days=3))))["sessions"] == 7
    assert scanned == [["new"]]


@pytest.mark.usefixtures("claude_logs")
def test_the_commands_share_one_cache(cli, stats, scanned):
    stats("projects")
    scanned.clear()
    log = "projects/shop/a.jsonl"
    for command in (
        ["inspect", log],
        ["check", "projects", "--fail-on", "note"],
        ["report", log, "-o", "a.html"],
    ):
        assert cli(*command).status == 0
    assert (ctxdbg.check(log), scanned) == ([], [])


@pytest.mark.usefixtures("claude_logs")
def test_a_result_without_the_rules_that_only_give_notes_does_not_serve_json(cli, stats, scanned):
    for run in (
        lambda: cli("stats", "projects"),
        lambda: stats("projects"),
        lambda: cli("stats", "projects"),
    ):
        run()
    assert scanned == [["a"], ["b"], ["a"], ["b"]]
