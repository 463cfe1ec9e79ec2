import re

import pytest

from ctxdbg.analysis.agents.propagation import spreads
from ctxdbg.views.agents import survey
from tests.agent_builders import Crew, prose
from tests.builders import analyse, conversation, record, small_talk, system, user, write

TASK = "Find the cheapest flight to Lisbon."


def surveyed(records, **settings):
    analysis = analyse(records, **settings)
    return survey(analysis, analysis.trace.sessions[0])


def hops(crew, text):
    analysis = analyse(crew.records)
    (found,) = spreads(analysis, analysis.trace.sessions, text)
    return [(hop.turn.thread.name, hop.route, hop.source and hop.source.thread.name) for hop in found]


def test_parents_come_from_labels_or_from_the_call_that_held_the_task():
    crew = Crew()
    crew.agent("lead").call("delegate", {"task": TASK})
    crew.agent("travel", f"New task:\n{TASK}").say()
    crew.agent("critic", parent="lead").say()
    crew.agent("fares", parent="travel").say()
    crew.agent("stranger").say()
    nodes = surveyed(crew.records).nodes
    assert [(node.thread.name, node.depth) for node in nodes] == [
        ("lead", 0),
        ("travel", 1),
        ("fares", 2),
        ("critic", 1),
        ("stranger", 0),
    ]
    assert nodes[1].started_by.call.name == "delegate"


def test_a_guessed_parent_never_closes_a_circle():
    crew = Crew()
    crew.agent("a", parent="b").call("delegate", {"task": TASK})
    crew.agent("b", TASK).say()
    assert [node.thread.name for node in surveyed(crew.records).nodes] == ["b", "a"]


def test_a_side_call_is_no_agent():
    title = record([system("Write a title in five words."), user("A chat about fruit")], "Fruit")
    nodes = surveyed([*conversation([system(), *small_talk(3)]), title]).nodes
    assert [node.is_agent for node in nodes] == [True, False]


def test_tokens_and_cost():
    crew = Crew()
    usage = lambda tokens: {"prompt_tokens": tokens, "completion_tokens": 100}  # noqa: E731
    crew.agent("a", "one two three").call("look", {}, prose(9), usage=usage(200)).say(usage=usage(700))
    (node,) = surveyed(crew.records, prices={"gpt-4o": {"input": 10, "output": 50}}).nodes
    assert (node.peak.total, node.totals.input, node.totals.output, node.handed) == (700, 900, 200, 3)
    assert node.totals.cost.dollars == pytest.approx((900 * 10 + 200 * 50) / 1e6)
    assert [(fetch.tool, fetch.results) for fetch in node.fetches] == [("look", 1)]


def test_one_unknown_price_leaves_the_sum_unknown(cli):
    crew = Crew()
    crew.agent("a").say()
    crew.agent("b").say(model="home-made")
    found = surveyed(crew.records)
    assert ([node.totals.unpriced for node in found.nodes], found.totals.unpriced) == ([0, 1], 1)
    assert re.search(r"all +2 +\S+ +\?", cli("agents", write(crew.records)).out)


@pytest.mark.parametrize(
    "result",
    ['{"value": "red", "version": 4}', '["red", 4]', "('red', 4)", '{"result": ["red", 4]}', "red"],
)
def test_a_read_is_tied_to_the_write_that_made_its_version(result):
    crew = Crew()
    crew.agent("a").read("colour", "grey", 3).write("colour", "red", 3).say()
    crew.agent("b").call("get_state", {"key": "colour"}, result).write("colour", "blue", 3, False).say()
    (key,) = surveyed(crew.records).keys
    history = [
        (
            one.number,
            one.value,
            one.write and one.write.action.agent.name,
            [r.action.agent.name for r in one.reads],
        )
        for one in key.versions
    ]
    assert history == [("3", "grey", None, ["a"]), ("4", "red", "a", ["b"])]
    assert [write.value for write in key.refused] == ["blue"]


@pytest.mark.parametrize("odd", [None, [], {}, [[]], 1e400, -1, "(", "[" * 400 + "]" * 400, {"value": {}}])
def test_odd_arguments_and_results_are_still_one_key(odd):
    crew = Crew()
    for name in "ab":
        agent = crew.agent(name).call("get_state", {"key": "k"}, odd).write("k", odd, odd, odd)
        agent.call("get_state", odd, odd).say()
    assert [key.name for key in surveyed(crew.records).keys] == ["k"]


def test_a_string_is_followed_by_every_route():
    crew = Crew()
    lead = crew.agent("lead").call("delegate", {"task": TASK}, "Take flight TP-1949.")
    crew.agent("travel", TASK).write("flight", "TP-1949", 0).say("Take flight TP-1949.")
    crew.agent("hotel", parent="lead").read("flight", "TP-1949", 1).say()
    lead.call("delegate", {"task": "Book a taxi to meet TP-1949."})
    crew.agent("taxi", "Book a taxi to meet TP-1949.").say()
    assert hops(crew, "TP-1949") == [
        ("travel", "reply", None),
        ("hotel", "state", "travel"),
        ("lead", "tool_result", "travel"),
        ("taxi", "hand_off", "lead"),
    ]


def test_agents_that_come_by_it_separately_are_not_each_others_source():
    crew = Crew()
    for name in "ab":
        crew.agent(name, "Use code K-42.").call("search", {}, "TP-1949").say("K-42 and TP-1949")
    assert hops(crew, "K-42") == [("a", "prompt", None), ("b", "prompt", None)]
    assert hops(crew, "TP-1949") == [("a", "tool_result", None), ("b", "tool_result", None)]
