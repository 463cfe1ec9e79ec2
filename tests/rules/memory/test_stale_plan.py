import json

import pytest

from tests.builders import assistant, conversation, findings, record, small_talk, system, tool_use, user

RULE = "stale-plan"
PLAN = "Plan:\n- [ ] Book the flight to Osaka\n- [ ] Reserve a hotel"
BOOKED = "I have booked the flight to Osaka. Next I will reserve a hotel."


def trip(plan, said, later_plan=None, turns=5):
    """The model says something on turn 1; from turn 3 on the prompt may hold another plan."""
    talk = [user("go ahead"), assistant(said), *small_talk(turns)]
    plans = [plan, plan, *[later_plan or plan] * turns]
    return [
        record([system(), system(plans[n]), *talk[: 2 * n + 1]], talk[2 * n + 1]) for n in range(turns + 1)
    ]


@pytest.mark.parametrize(
    ("plan", "said", "step"),
    [
        (PLAN, BOOKED, "Book the flight to Osaka"),
        (
            "## Current plan\n1. Send the invoice (pending)\n2. Call Ann (done)",
            "The invoice was sent.",
            "Send the invoice",
        ),
        (
            "当前计划：\n1. 预订机票（待办）\n2. 预订酒店（待办）",
            "机票已预订成功，接下来预订酒店。",
            "预订机票",
        ),
        ("Plan: " + json.dumps([{"step": "写周报", "status": "pending"}]), "周报已经写好了。", "写周报"),
        (
            json.dumps({"plan": [{"task": "Run the tests", "done": False}]}),
            "I ran the tests.",
            "Run the tests",
        ),
    ],
)
def test_a_step_that_stays_open_after_it_is_done(plan, said, step):
    (found,) = findings(RULE, trip(plan, said))
    assert found.turn.number == 5
    assert found.message == f"the plan still lists “{step}” as open, but turn 2 shows it is done"
    assert len(found.evidence) == 1


@pytest.mark.parametrize(
    "updated", [PLAN.replace("[ ]", "[x]", 1), "Plan:\n- [ ] Reserve a hotel", "Be kind."]
)
def test_not_when_the_plan_was_updated(updated):
    assert not findings(RULE, trip(PLAN, BOOKED, updated))


def test_not_before_several_turns_have_passed():
    assert not findings(RULE, trip(PLAN, BOOKED, turns=3))


@pytest.mark.parametrize(
    "said",
    [
        "I will book the flight to Osaka.",
        "I haven't booked the flight to Osaka.",
        "Have you booked the flight to Osaka?",
        "I searched for a flight to Osaka.",
        "Once the flight to Osaka is booked, we go on.",
        "I booked the train to Kyoto.",
    ],
)
def test_not_when_the_step_is_only_spoken_of(said):
    assert not findings(RULE, trip(PLAN, said))


def test_not_when_the_step_itself_holds_the_word_done():
    assert not findings(RULE, trip("Plan:\n- [ ] reply done", "The last step is 'reply done'."))


def todos(status):
    return tool_use("TodoWrite", {"todos": [{"content": "Send the invoice", "status": status}]}, "ok")


@pytest.mark.parametrize(
    ("result", "update", "count"),
    [("ok", [], 1), ("ok", todos("completed"), 0), ("Error: no address", [], 0)],
)
def test_a_todo_tool_and_a_tool_that_does_the_step(result, update, count):
    work = [*todos("pending"), *tool_use("send_invoice", {}, result), *update, assistant("Right.")]
    assert len(findings(RULE, conversation([user("bill them"), *work, *small_talk(5)]))) == count
