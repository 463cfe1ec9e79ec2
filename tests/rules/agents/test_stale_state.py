import pytest

from tests.agent_builders import Crew
from tests.builders import findings, verdict

RULE = "stale-state"


def outdated(old=5000, new=3000):
    """The buyer has read version 1, and the planner has since written version 2."""
    crew = Crew()
    buyer = crew.agent("buyer").read("budget", old, 1).say("Noted.").hear("Go on.")
    crew.agent("planner").write("budget", new, 1).say()
    return crew, buyer


@pytest.mark.parametrize(
    "act",
    [
        lambda buyer: buyer.call("order", {"amount": 5000}, "placed").say(),
        lambda buyer: buyer.call("order", {"amount": 5000.0}),
        lambda buyer: buyer.say("I can spend $5,000."),
        lambda buyer: buyer.say("预算是5000元。"),
        lambda buyer: buyer.write("plan", "spend 5000", 0).say(),
        lambda buyer: buyer.write("budget", 4200, 1).say(),
        lambda buyer: buyer.write("budget", 4200, 1),
    ],
    ids=["call", "last call", "answer", "chinese", "other key", "write", "last write"],
)
def test_acting_on_a_replaced_version(act):
    crew, buyer = outdated()
    act(buyer)
    (found,) = findings(RULE, crew.records)
    assert (found.severity, found.turn.thread.name, found.turn.number) == ("warning", "buyer", 3)
    assert "version 1 of “budget” after planner wrote version 2" in found.message


def test_a_value_in_words():
    crew, buyer = outdated({"venue": "Lisbon", "open": True}, {"open": True, "venue": "Porto"})
    buyer.call("book_hotel", {"city": "Lisbon"})
    assert [found.severity for found in findings(RULE, crew.records)] == ["warning"]


def test_the_newer_write_may_be_an_agents_last_reply():
    crew = Crew()
    buyer = crew.agent("buyer").read("budget", 5000, 1)
    crew.agent("planner").write("budget", 3000, 1)
    buyer.say("I have 5000.")
    (found,) = findings(RULE, crew.records)
    assert found.evidence[0].endswith("if that write succeeded")


def test_several_readers_and_turns_are_one_finding():
    crew = Crew()
    readers = [crew.agent(name).read("budget", 5000, 1) for name in ("a", "b", "c")]
    crew.agent("planner").write("budget", 3000, 1).say()
    for reader in readers:
        reader.call("order", {"amount": 5000}, "placed").say("Spent 5000.")
    (found,) = findings(RULE, crew.records)
    assert found.evidence[-1] == "the same goes for b and c"


@pytest.mark.parametrize(
    "act",
    [
        lambda buyer: buyer.read("budget", 3000, 2).call("order", {"amount": 3000}, "ok").say("Not 5000."),
        lambda buyer: buyer.write("budget", 1, 1, False).read("budget", 3000, 2).write("budget", 1, 2).say(),
        lambda buyer: buyer.call("search", {}, "x").read("budget", 3000, 2).say(),
        lambda buyer: buyer.hear("It is 3000 now.").say("So 3000 and not 5000."),
        lambda buyer: buyer.say("Goodbye."),
    ],
    ids=["reread", "refused and reread", "reread later", "told", "no act"],
)
def test_not_when(act):
    crew, buyer = outdated()
    act(buyer)
    result = verdict(RULE, crew.records)
    assert (result.findings, result.not_run) == ([], {})


@pytest.mark.parametrize(("value", "result"), [(5000, True), (3000, False)], ids=["same value", "refused"])
def test_not_after_a_write_that_changed_nothing(value, result):
    crew = Crew()
    buyer = crew.agent("buyer").read("budget", 5000, 1)
    crew.agent("planner").write("budget", value, 1, result).say()
    buyer.call("order", {"amount": 5000})
    assert findings(RULE, crew.records) == []


def test_not_after_its_own_write():
    crew = Crew()
    crew.agent("planner").say()
    crew.agent("buyer").read("budget", 5000, 1).write("budget", 3000, 1).say("It was 5000.")
    assert findings(RULE, crew.records) == []


@pytest.mark.parametrize(
    "act", [lambda b: b.call("order", {"item": "desk"}), lambda b: b.write("budget", 1, 1, False).say()]
)
def test_without_a_visible_use_it_is_a_note(act):
    crew, buyer = outdated()
    act(buyer)
    assert [found.severity for found in findings(RULE, crew.records)] == ["note"]


@pytest.mark.parametrize(("write_takes_ms", "count"), [(100, 1), (9_000, 0)])
def test_overlapping_calls_count_by_when_they_end(write_takes_ms, count):
    crew = Crew()
    buyer = crew.agent("buyer").read("budget", 5000, 1)
    crew.agent("planner").write("budget", 3000, 1)
    buyer.say("I have 5000.")
    for second, (line, latency) in enumerate(zip(crew.records, (100, write_takes_ms, 100), strict=True)):
        line |= {"timestamp": 1_700_000_000 + second, "latency_ms": latency}
    assert len(findings(RULE, crew.records)) == count


def test_without_replies_it_runs_on_the_history_and_says_so():
    crew, buyer = outdated()
    buyer.call("order", {"amount": 5000}, "placed").say()
    result = verdict(RULE, crew.without_replies())
    assert len(result.findings) == 1
    assert (result.not_run[RULE].reason, result.not_run[RULE].partly) == ("no replies recorded", True)
