import pytest

from ctxdbg.analysis.tools.runs import tool_runs
from ctxdbg.rules.grading import carrying, load_of
from tests.budget_builders import prose
from tests.builders import analyse, conversation, findings, record, small_talk, tool_use, user
from tests.session_builders import CodingSession

BLOATED = "bloated-output"


def severities(rule, records, **settings):
    return [found.severity for found in findings(rule, records, **settings)]


@pytest.mark.parametrize(
    ("tool", "arguments", "tokens", "steps", "expected"),
    [
        ("Read", {"file_path": "/src/big.go"}, 22_000, 50, "warning"),
        ("Read", {"file_path": "/src/big.go"}, 22_000, 1, "note"),
        ("Read", {"file_path": "/src/usual.go"}, 6_000, 20, "note"),
        ("Bash", {"command": "git diff main"}, 9_000, 120, "note"),
        ("Bash", {"command": "go test -v ./..."}, 9_000, 120, "warning"),
        ("Bash", {"command": "go test -v ./..."}, 6_000, 20, "note"),
        ("mcp__linear__read_issues", {}, 9_000, 120, "warning"),
    ],
)
def test_a_coding_agents_result_is_as_loud_as_its_user_can_act(tool, arguments, tokens, steps, expected):
    assert severities(BLOATED, CodingSession().use(tool, arguments, tokens).work(steps).records) == [expected]


def test_a_sub_agent_is_there_to_absorb_large_reads():
    helper = CodingSession(isSidechain=True, agentId="a1").read("big.go", 22_000).work(50)
    assert severities(BLOATED, CodingSession().work(1).records + helper.records) == ["note"]


def test_an_applications_own_dump_is_loud_however_late_it_comes():
    talk = [user(prose(30_000)), *small_talk(20)[1:], user("all"), *tool_use("stock", {}, prose(4_100, 1))]
    assert severities(BLOATED, conversation(talk)) == ["warning"]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"warning_tokens": 4_000}, "warning"),
        ({"error-tokens": 5_000}, "error"),
        ({"note_tokens": 9}, "note"),
    ],
)
def test_a_configured_threshold_is_obeyed_as_it_is(table, expected):
    records = CodingSession().read("usual.go", 6_000).work(1).records
    assert findings(BLOATED, records, rules={BLOATED: table})[0].severity == expected


def test_the_finding_names_the_file_and_prices_one_write_and_its_reads():
    (found,) = findings(BLOATED, CodingSession().read("big.go", 20_000).work(51).records)
    assert found.message.startswith("Read “big.go” returned")
    assert found.message.endswith("kept in the context for 51 turns")
    assert "Split the file" in found.fix
    assert found.cost.dollars == pytest.approx(found.tokens / 51 * (6.25 + 50 * 0.5) / 1e6, rel=0.01)


def test_two_copies_are_not_twice_the_turns():
    text = prose(12_000)
    session = CodingSession().read("big.go", 12_000, text).read("big.go", 12_000, text).work(9)
    assert findings(BLOATED, session.records)[0].message.endswith("kept in the context for 10 turns")


def test_a_result_that_the_client_may_have_cleared_has_only_an_upper_bound():
    session = CodingSession().read("big.go", 20_000).work(5).grow(-15_000).lose_cache().work(5)
    assert findings(BLOATED, session.records)[0].message.endswith("kept in the context for up to 10 turns")


def test_slight_noise_in_a_costly_session_is_a_note():
    noise = tool_use("test", {}, "\x1b[1;32mPASS\x1b[0m test\n" * 30)
    assert severities("noisy-output", conversation([user("go"), *noise])) == ["warning"]
    assert severities("noisy-output", conversation([user(prose(40_000)), *noise])) == ["note"]


def test_a_file_that_the_user_asked_for_is_a_note():
    session = CodingSession()
    session.records[0]["message"]["content"] = "Look through big.go for the bug."
    assert severities(BLOATED, session.read("big.go", 22_000).work(50).records) == ["note"]


def test_a_file_that_the_agent_went_on_to_edit_must_cost_more():
    def edited(steps):
        session = CodingSession().read("big.go", 22_000).use("Edit", {"file_path": "/src/big.go"}, 20)
        return severities(BLOATED, session.work(steps).records)

    assert (edited(50), edited(100)) == (["note"], ["warning"])


def test_a_share_goes_by_each_models_price():
    """Two calls send 100,000 fresh tokens each. The large result is in the one at a tenth of the price."""
    dear = record([user(prose(100_000))], "Done.", model="dear", agent="writer", usage=100_000)
    dump = [user(prose(50_000, 1)), *tool_use("stock", {}, prose(50_000, 2))]
    cheap = record(dump, "Done.", model="cheap", agent="clerk", usage=100_000)
    prices = {"dear": {"input": 10, "output": 0}, "cheap": {"input": 1, "output": 0}}
    analysis = analyse([dear, cheap], prices=prices)
    (run,) = tool_runs(analysis, analysis.trace.sessions[0].threads[1])
    stake = carrying(analysis, [load_of(analysis, run.turn, run.result)], control=None)
    assert stake.share == pytest.approx(0.05 / 1.1, rel=0.05)


@pytest.mark.parametrize(
    ("tool", "arguments", "target"),
    [
        ("Read", {"file_path": "/src/big.go"}, ("file", "/src/big.go")),
        ("Bash", {"command": "cd app && go test ./..."}, ("command", "go test ./...")),
        ("mcp__linear__read_issues", {}, ("server", "linear")),
        ("stock", {}, ("tool", "stock")),
    ],
)
def test_a_finding_names_its_target(tool, arguments, target):
    (finding,) = findings(BLOATED, CodingSession().use(tool, arguments, 6_000).work(2).records)
    assert finding.target == target


def test_a_sub_agents_report_is_named_as_one():
    (finding,) = findings(BLOATED, CodingSession().use("Task", {"prompt": "Survey."}, 12_000).work(2).records)
    assert "sub-agent's report" in finding.fix
