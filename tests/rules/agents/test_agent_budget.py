import json

import pytest

from ctxdbg.pipeline.verdicts import run_rules
from ctxdbg.rules import all_rules
from tests.agent_builders import Crew
from tests.builders import analyse, conversation, findings, small_talk, verdict

RULE = "agent-budget"
HIDDEN = {"worker-*": {"hidden_fields": ["api_key", "salary*"]}}


def sized():
    crew = Crew()
    crew.agent("lead").say(usage=9_000)
    crew.agent("worker-1", parent="lead").say(usage=900).hear("More.").say("Yes.", usage=2_400)
    return crew.records


def handed(task):
    crew = Crew()
    crew.agent("lead", task).say()
    crew.agent("worker-1", task, parent="lead").say()
    return crew


@pytest.mark.parametrize("name", ["worker-1", "worker-*", "*"])
def test_a_sub_agent_passes_its_tokens(name):
    (found,) = findings(RULE, sized(), agents={name: {"max_tokens": 2_000}})
    assert (found.severity, found.turn.number, found.tokens) == ("warning", 2, 400)
    assert found.message == "the context of worker-1 has 2,400 tokens, over its limit of 2,000"


def test_the_closest_name_wins_and_the_limit_itself_is_allowed():
    result = verdict(
        RULE, sized(), agents={"worker-*": {"max_tokens": 10}, "worker-1": {"max_tokens": 2_400}}
    )
    assert (result.findings, result.ran) == ([], [RULE])


@pytest.mark.parametrize(
    "task",
    [
        json.dumps({"state": {"api_key": "hunter2"}}),
        json.dumps(json.dumps({"api_key": "hunter2"})),
        "State: {'api_key': 'hunter2'}",
        "State\n- salary_band: hunter2",
        "State(api_key='hunter2')",
        "<api_key>hunter2</api_key>",
    ],
)
def test_a_hidden_field_in_its_prompt(task):
    (found,) = findings(RULE, handed(task).records, agents=HIDDEN)
    assert found.turn.thread.name == "worker-1"
    assert "hunter2" not in f"{found.message}{found.evidence}"


def test_a_hidden_key_that_it_reads():
    crew = handed("Go.")
    crew.agent("worker-2").read("api_key", "hunter2", 1).say()
    (found,) = findings(RULE, crew.records, agents=HIDDEN)
    assert (found.turn.number, found.evidence) == (2, ("it came in the result of get_state",))


@pytest.mark.parametrize(
    "task",
    [
        "Never ask for the api_key.",
        '{"api_key": null}',
        '{"api_key": "", "a": 1}',
        '{"api_key": "[REDACTED]"}',
    ],
)
def test_not_for_a_mention_an_empty_field_or_a_refused_read(task):
    crew = handed(task)
    crew.agent("worker-2").call("get_state", {"key": "api_key"}, {"error": "forbidden"}).say()
    assert findings(RULE, crew.records, agents=HIDDEN) == []


@pytest.mark.parametrize(
    ("agents", "reason"),
    [({}, "no [agents] limits configured"), ({"wroker": {}}, "no [agents] limits fit these agents")],
)
def test_without_limits_it_is_not_run(agents, reason):
    result = verdict(RULE, sized(), agents=agents)
    assert (result.ran, result.not_run[RULE].reason) == ([], reason)


def test_one_agent_passes_every_rule_about_several():
    rules = [name for name, rule in all_rules().items() if rule.group == "agents"]
    result = run_rules(analyse(conversation(small_talk(3))), only=rules)
    assert (len(result.ran), result.findings, result.not_run) == (6, [], {})
