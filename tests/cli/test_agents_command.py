import pytest
from rich.cells import cell_len

from tests.agent_builders import Crew
from tests.builders import write

WORKERS = ["pricing", "copy", "german", "supply", "support", "legal", "newsletter", "audit"]


@pytest.fixture
def sample(samples):
    return samples / "orchestrator.jsonl"


def test_the_report_shows_the_tree_the_tax_and_the_bad_value(cli, sample):
    status, out, _ = cli("agents", sample)
    assert status == 0
    for expected in ("├ pricing", "└ audit", "  8 × 1,", "v1 “8.90 EUR”  written by pricing (turn 1)"):
        assert expected in out
    assert "read by copy (turn 2), newsletter (turn 2), audit (turn 2)" in out
    assert max(map(cell_len, out.splitlines())) <= 80


def test_json(cli, sample):
    document = cli("agents", sample, "--json").json
    (session,) = document["sessions"]
    assert [(one["name"], one["parent"]) for one in session["agents"]] == [
        ("orchestrator", None),
        *((name, "orchestrator") for name in WORKERS),
    ]
    assert sum(one["calls"] for one in session["agents"]) == len(sample.read_text("utf-8").splitlines())
    assert session["context_tax"] == 8 * session["broadcasts"][0]["tokens"]
    assert [one["writer"]["agent"] for one in session["state"][0]["versions"]] == ["pricing", "audit"]
    assert {one["rule"] for one in document["findings"]} == {
        "broadcast-context",
        "stale-state",
        "low-context-use",
    }


def test_thread_keeps_one_branch(cli, sample):
    document = cli("agents", sample, "--thread", "supply", "--json").json
    (session,) = document["sessions"]
    assert ([one["name"] for one in session["agents"]], session["state"]) == (["supply"], [])
    assert cli("agents", sample, "--thread", "nobody").status == 2


def test_a_trace_with_one_agent_says_so(cli, samples):
    assert "No session has a second agent." in cli("agents", samples / "shopping-en.jsonl").out


def test_long_lists_fold_and_trace_text_stays_text(cli):
    crew = Crew()
    for n in range(20):
        crew.agent(f"[red]w{n}\x1b[2J").claim(f"task-{n}").write(f"key-{n}\x1b[2J", "\x1b[2J", 0).say()
    folded, whole = (cli("agents", write(crew.records), *flags).out for flags in ([], ["--all"]))
    assert "⋮ 4 more agents" in folded
    assert "⋮ 14 more keys" in folded
    assert "claimed by [red]w19" in whole
    assert "\x1b" not in folded + whole


def test_why_follows_the_bad_value(cli, sample):
    across = cli("why", "8.90 EUR", sample, "--json").json["across_agents"]
    assert [(hop["thread"], hop["route"], hop["from_thread"]) for hop in across] == [
        ("pricing", "reply", None),
        ("copy", "state", "pricing"),
        ("orchestrator", "tool_result", "copy"),
        ("german", "hand_off", "orchestrator"),
        ("audit", "state", "pricing"),
        ("newsletter", "state", "pricing"),
    ]
    assert (
        "copy turn 2: read version 1 of “list_price”, from pricing turn 1"
        in cli("why", "8.90 EUR", sample).out
    )


@pytest.mark.parametrize(
    ("path", "calls"),
    [
        ("claude-code/agent-progress.jsonl", [76, 10]),
        ("claude-code/subagent-folder", [2, 10]),
        ("claude-code/subagent-sibling", [103, 6]),
        ("otel/spans-genai-messages.json", [3, 2, 3]),
    ],
)
def test_real_sub_agents_raise_no_alarm(cli, shared, path, calls):
    document = cli("agents", shared / "traces" / path, "--json").json
    lead, *others = document["sessions"][0]["agents"]
    assert [one["calls"] for one in (lead, *others)] == calls
    assert {one["parent"] for one in others} == {lead["name"]}
    assert document["findings"] == []
