import pytest

from tests.budget_builders import prose
from tests.builders import conversation, findings, small_talk, tool_use, user
from tests.session_builders import CodingSession

BLOATED = "bloated-output"


def severities(rule, records, **settings):
    return [found.severity for found in findings(rule, records, **settings)]


@pytest.mark.parametrize(
    ("tool", "arguments", "tokens", "steps", "expected"),
    [
        ("Read", {"file_path": "/src/big.go"}, 22_000, 20, "warning"),
        ("Read", {"file_path": "/src/big.go"}, 22_000, 1, "note"),
        ("Read", {"file_path": "/src/usual.go"}, 6_000, 20, "note"),
        ("Bash", {"command": "git diff main"}, 6_000, 20, "note"),
        ("Bash", {"command": "go test -v ./..."}, 6_000, 20, "warning"),
        ("mcp__linear__read_issues", {}, 6_000, 20, "warning"),
    ],
)
def test_a_coding_agents_result_is_as_loud_as_its_user_can_act(tool, arguments, tokens, steps, expected):
    assert severities(BLOATED, CodingSession().use(tool, arguments, tokens).work(steps).records) == [expected]


def test_a_sub_agent_is_there_to_absorb_large_reads():
    helper = CodingSession(isSidechain=True, agentId="a1").read("big.go", 22_000).work(20)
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
    (found,) = findings(BLOATED, CodingSession().read("big.go", 20_000).work(21).records)
    assert found.message.startswith("Read “big.go” returned")
    assert found.message.endswith("carried for 21 turns")
    assert "Split the file" in found.fix
    assert found.cost.dollars == pytest.approx(found.tokens / 21 * (6.25 + 20 * 0.5) / 1e6, rel=0.01)


def test_two_copies_are_not_twice_the_turns():
    text = prose(12_000)
    session = CodingSession().read("big.go", 12_000, text).read("big.go", 12_000, text).work(9)
    assert findings(BLOATED, session.records)[0].message.endswith("carried for 10 turns")


def test_a_result_that_the_client_may_have_cleared_has_only_an_upper_bound():
    session = CodingSession().read("big.go", 20_000).work(5).grow(-15_000).lose_cache().work(5)
    assert findings(BLOATED, session.records)[0].message.endswith("carried for up to 10 turns")


def test_slight_noise_in_a_costly_session_is_a_note():
    noise = tool_use("test", {}, "\x1b[1;32mPASS\x1b[0m test\n" * 30)
    assert severities("noisy-output", conversation([user("go"), *noise])) == ["warning"]
    assert severities("noisy-output", conversation([user(prose(40_000)), *noise])) == ["note"]
