import pytest

from tests.budget_builders import prose
from tests.builders import assistant, conversation, findings, record, system, user, verdict

RULE = "partition-budget"
TALK = conversation([message for n in range(4) for message in (user(f"go {n}"), assistant(prose(300, n)))])


def test_a_cap_in_tokens_fires_once_from_the_first_turn_over_it():
    (finding,) = findings(RULE, TALK, budgets={"history": 500})
    assert (finding.turn.number, finding.subject) == (3, "history")
    assert not findings(RULE, TALK, budgets={"history": 1_000})


def test_a_share_is_of_the_window_less_the_reserve():
    assert not findings(RULE, TALK, budgets={"assistant": "50%"}, window=2_000)
    (finding,) = findings(RULE, TALK, budgets={"assistant": "50%"}, window=2_000, output_reserve=400)
    assert "over its budget of 800 (50% of the usable window)" in finding.message


@pytest.mark.parametrize(
    "evidence", [f"Evidence: {prose(600)}", f"参考资料：{prose(600, chinese=True)}"], ids=["en", "zh"]
)
def test_retrieval_has_a_default_that_the_configuration_replaces(evidence):
    lines = [record([system(evidence), user("hi")])]
    assert [finding.subject for finding in findings(RULE, lines, window=2_000)] == ["retrieval"]
    assert not findings(RULE, lines, window=4_000)
    assert not findings(RULE, lines, window=2_000, budgets={"retrieval": "50%"})


def test_only_a_share_needs_the_window():
    lines = [record([user("hi")], model="qwen3")]
    assert verdict(RULE, lines, budgets={"history": "50%"}).ran == []
    assert verdict(RULE, lines, budgets={"history": 50}).ran == [RULE]
