import pytest

from tests.budget_builders import prose
from tests.builders import findings, record, small_talk, system
from tests.session_builders import CodingSession

RULE = "compaction-thrash"


def compacting(at, label="Summary: "):
    talk, start, summary, lines = small_talk(30), 0, [], []
    for turn in range(1, 31):
        if turn in at:
            start, summary = 2 * turn - 4, [system(f"{label}the talk up to turn {turn}")]
        lines.append(record([system(), *summary, *talk[start : 2 * turn - 1]], talk[2 * turn - 1]))
    return lines


@pytest.mark.parametrize("label", ["Summary: ", "对话摘要："])
def test_three_within_ten_turns(label):
    (finding,) = findings(RULE, compacting({5, 9, 14, 16}, label))
    assert finding.turn.number == 14
    assert "(turns 5, 9, 14)" in finding.message


@pytest.mark.parametrize("at", [{5, 9, 15}, {5, 7}])
def test_fewer_or_further_apart(at):
    assert not findings(RULE, compacting(at))


def test_a_retry_of_a_compacted_turn_is_no_second_compaction():
    lines = compacting({5, 7})
    assert not findings(RULE, [*lines[:7], lines[6], *lines[7:]])


def test_a_sliding_window_is_no_compaction():
    talk = small_talk(12)
    assert not findings(RULE, [record(talk[max(0, n - 5) : n], talk[n]) for n in range(1, 24, 2)])


@pytest.mark.parametrize("same_file", [True, False])
def test_re_reads_are_blamed_where_they_refill_the_context(same_file):
    session = CodingSession()
    for n in range(4):
        session.read("route.py" if same_file else f"part{n}.py", 900, prose(900, n * (not same_file)))
        session.work(1).compact()
    (finding,) = findings(RULE, session.work(1).records)
    assert ("results again" in finding.message, "route.py" in finding.evidence[0]) == (same_file, same_file)
