import json
import pickle
import shlex
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from ctxdbg.config import Config
from ctxdbg.ingest.formats.paths import expand
from ctxdbg.pipeline.survey import survey
from ctxdbg.views.stats import stats_view
from tests.builders import conversation, record, tool_use, user, write
from tests.fleet_builders import COST_EACH, MONDAY, PRICES, chat, sessions_by_rule, two_releases, write_by_day


@pytest.fixture
def logs():
    Path("ctxdbg.toml").write_text(PRICES)
    return write_by_day(two_releases())


def test_the_figures_are_those_that_were_planted(cli, logs):
    figures = cli("stats", logs, "--by", "release", "--json").json
    old, new = figures["groups"]
    assert (figures["schema"], figures["sessions"], figures["calls"]) == (1, 24, 72)
    assert figures["input_tokens"] == sum(figures["partitions"].values()) == 72 * 1_500
    assert figures["cost"] == pytest.approx(72 * COST_EACH)
    assert (old["key"], old["sessions"], old["calls"], old["rules"]) == ("v1", 8, 24, [])
    assert sessions_by_rule(new) == sessions_by_rule(figures) == {"lost-fact": 8, "cache-break": 16}
    assert {"from": "v1", "to": "v2", "rule": "cache-break", "old": 0, "new": 1}.items() <= figures[
        "changes"
    ][0].items()


def test_a_prompt_is_new_once_whatever_time_it_tells(cli, logs):
    prompts = cli("stats", logs, "--json").json["prompts"]
    assert [(one["first_seen"], one["sessions"]) for one in prompts] == [
        ("2026-03-02T20:05:00+00:00", 8),
        ("2026-03-03T00:05:00+00:00", 16),
    ]


def test_a_session_counts_on_the_day_it_began_and_a_call_on_its_own(cli, logs):
    days = cli("stats", logs, "--by", "day", "--json").json["groups"]
    assert [(day["key"], day["sessions"], day["calls"]) for day in days] == [
        ("2026-03-02", 8, 23),
        ("2026-03-03", 16, 49),
    ]


@pytest.mark.parametrize(
    ("flags", "calls"),
    [
        (["--until", "2026-03-02"], 23),
        (["--since", "2026-03-03"], 49),
        (["--since", "2026-03-02T22:05+02:00", "--until", "2026-03-02T20:45"], 3),
        (["--since", "2026-04-01"], 0),
    ],
)
def test_since_and_until_choose_calls(cli, logs, flags, calls):
    assert cli("stats", logs, *flags, "--json").json["calls"] == calls
    assert f"{calls} calls" in cli("stats", logs, *flags).out


def test_calls_without_a_time_are_not_dropped_in_silence(cli):
    result = cli("stats", write([record([user("Hi")], "Hello.")]), "--since", "7d")
    assert "1 call with no timestamp" in result.err


def test_it_fits_one_screen_and_its_commands_open_the_faults(cli, logs):
    lines = cli("stats", logs).out.splitlines()
    commands = [shlex.split(line.partition("$ ctxdbg")[2]) for line in lines if "$ ctxdbg" in line]
    assert len(lines) <= 24
    assert all(len(line) <= 80 for line in lines if "$ ctxdbg" not in line)
    assert [cli(*command).status for command in commands] == [0, 0]
    assert "500" in cli(*commands[0]).out


def test_a_tools_results_count_on_every_call_that_sends_them(cli):
    messages = [user("Look."), *tool_use("search", {}, "word " * 900), *tool_use("fetch", {}, "word " * 900)]
    tools = cli("stats", write(conversation(messages)), "--json").json["tools"]
    assert tools == {"search": pytest.approx(1_800, rel=0.02), "fetch": pytest.approx(900, rel=0.02)}


def test_a_session_counts_under_each_model_that_it_used(cli):
    lines = chat("s1", MONDAY, prompt="Help.")
    lines[-1]["request"]["model"] = "in-house"
    figures = cli("stats", write(lines), "--by", "model", "--json").json
    assert [(g["key"], g["sessions"], g["calls"]) for g in figures["groups"]] == [
        ("gpt-4o", 1, 2),
        ("in-house", 1, 1),
    ]
    assert (figures["unpriced_calls"], figures["groups"][1]["cost"]) == (1, None)


def test_groups_that_differ_by_chance_show_no_change(cli):
    chats = (
        chat(
            f"s{n}",
            MONDAY + timedelta(hours=n),
            prompt="Help.",
            forgets=n in (0, 1, 3),
            metadata={"arm": n % 2},
        )
        for n in range(12)
    )
    figures = cli(
        "stats", write_by_day([line for lines in chats for line in lines]), "--by", "arm", "--json"
    ).json
    assert [sessions_by_rule(group) for group in figures["groups"]] == [{"lost-fact": 1}, {"lost-fact": 2}]
    assert figures["changes"] == []


def test_a_groups_name_stays_text(cli):
    out = cli(
        "stats", write(chat("s1", MONDAY, prompt="Help.", tag="\x1b[2J\n::error::x")), "--by", "tag"
    ).out
    assert "\x1b" not in out
    assert "\n::error" not in out


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--by", "relase"], "Did you mean release?"),
        (["--since", "tuesday"], "--since tuesday is not a time"),
        (["--since", "2026-03-05", "--until", "2026-03-01"], "is not before"),
    ],
)
def test_a_wrong_flag_is_explained(cli, flags, said):
    result = cli("stats", write(chat("s1", MONDAY, prompt="Help.", release="v1")), *flags)
    assert (result.status, result.out) == (2, "")
    assert said in result.err


def test_input_without_calls_is_an_error(cli, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", "nowhere")
    assert cli("stats", write([{"level": "info"}])).status == cli("stats", "--codex").status == 3


def test_the_view_is_plain_data():
    with survey(expand([write(chat("s1", MONDAY, forgets=True))]), Config()) as fleet:
        view = stats_view(fleet, "day")
    assert pickle.loads(pickle.dumps(view)) == view


@pytest.mark.slow
def test_the_support_bots_week(cli, shared):
    make = [sys.executable, shared / "bench/make_fleet.py", "week", "--sessions", "100"]
    planted = json.loads(subprocess.run(make, capture_output=True, check=True).stdout)
    for group in cli("stats", "week", "--by", "release", "--json", "--workers", "1").json["groups"]:
        truth, found = planted.pop(group["key"]), sessions_by_rule(group)
        totals = ("sessions", "calls", "input_tokens", "cached_tokens", "output_tokens")
        assert [group[name] for name in totals] == [truth[name] for name in totals]
        assert found.get("lost-fact", 0) == truth["lost_limits"]
        assert found.get("bloated-output", 0) == truth["dumps"]
        assert found.get("cache-break", 0) == (truth["sessions"] if group["key"] == "v2" else 0)
    assert not planted
