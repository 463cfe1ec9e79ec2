import pytest

from tests.budget_builders import prose
from tests.builders import assistant, conversation, findings, small_talk, tool_use, user

RULE = "growth-spike"
ALONE = {"check": {"select": [RULE]}}


def reading(*sizes, chinese=False, **options):
    uses = (tool_use("read_log", {"page": n}, prose(size, n, chinese)) for n, size in enumerate(sizes))
    return conversation([user("look"), *(message for use in uses for message in use)], **options)


@pytest.mark.parametrize("chinese", [False, True])
def test_it_names_the_partition_and_the_block(chinese):
    (finding,) = findings(RULE, reading(100, 100, 5_000, 100, chinese=chinese), **ALONE)
    assert (finding.turn.number, finding.subject, finding.tool) == (4, "tool_results", "read_log")
    assert prose(5_000, 2, chinese) == finding.block.text


@pytest.mark.parametrize("sizes", [(100, 100, 3_800, 100), (2_000, 2_000, 5_000, 2_000), (5_000,)])
def test_small_or_usual_steps_and_threads_with_no_usual_step_pass(sizes):
    assert not findings(RULE, reading(*sizes), **ALONE)


def test_a_large_first_turn_is_no_growth():
    assert not findings(RULE, conversation([user(prose(9_000)), assistant("ok"), *small_talk(4)]))


def test_one_finding_for_all_sessions():
    lines = reading(100, 100, 5_000) + reading(100, 6_000, 100, session="s2")
    assert [finding.evidence[-1] for finding in findings(RULE, lines, **ALONE)] == [
        "this holds on 2 turns in 2 sessions"
    ]
