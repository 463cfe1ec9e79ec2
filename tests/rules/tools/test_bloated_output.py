import pytest

from tests.builders import conversation, findings, small_talk, tool_use, user

RULE = "bloated-output"


def dump(tokens, tool="inventory", word=" apple"):
    return [user(f"list the {tool}"), *tool_use(tool, {}, word * tokens)]


@pytest.mark.parametrize(
    ("tokens", "expected"), [(900, []), (1_100, ["note"]), (4_100, ["warning"]), (20_100, ["error"])]
)
def test_the_severity_follows_the_size(tokens, expected):
    assert [found.severity for found in findings(RULE, conversation(dump(tokens)))] == expected


def test_a_quarter_of_the_window_is_an_error():
    (found,) = findings(RULE, conversation(dump(2_100)), window=8_000)
    assert found.severity == "error"


def test_chinese_is_measured_in_tokens_and_not_in_characters():
    assert findings(RULE, conversation(dump(300, word="鼠标垫缺货，")))


def test_one_finding_a_tool_at_its_largest_result():
    records = conversation([*dump(1_100), *dump(4_100), *dump(4_200)]) + conversation(
        dump(1_200), session="s2"
    )
    (found,) = findings(RULE, records)
    assert (found.turn.number, found.subject) == (4, "inventory")
    assert "4 large results" in found.evidence[1]


def test_findings_are_ranked_by_size_times_turns_carried():
    found = findings(RULE, conversation([*dump(1_100, "early"), *small_talk(6), *dump(3_000, "late")]))
    assert [one.tool for one in found] == ["early", "late"]
    assert "kept in the context for 8 turns" in found[0].message
