import json

import pytest

from tests.agent_builders import Crew, prose
from tests.builders import assistant, findings, verdict

RULE = "reasoning-leak"
THOUGHT = "I suspect that the supplier pads the invoice, but I have no proof of it yet."
CHINESE = "我怀疑供应商在发票上多报了金额，不过目前还没有找到任何可以证明这一点的材料。"
ANSWER = "The invoice comes to 4,200 euros, and it is due at the end of March."


def thinks(crew, thought=THOUGHT, name="auditor", answer=ANSWER, task="Check it."):
    return crew.agent(name, task).reply(assistant(answer) | {"reasoning_content": thought})


@pytest.mark.parametrize("thought", [THOUGHT, CHINESE])
def test_reasoning_in_another_agents_prompt(thought):
    crew = Crew()
    thinks(crew, thought)
    crew.agent("writer", f"Write the letter. Notes: {json.dumps(thought)} {ANSWER}").say()
    (found,) = findings(RULE, crew.records)
    assert (found.severity, found.turn.thread.name) == ("warning", "writer")
    assert found.message == "the reasoning of auditor at turn 1 is in the context of writer"


def test_think_text_returned_by_many_workers_is_one_finding():
    crew = Crew()
    lead = crew.agent("lead")
    for n in range(3):
        reply = f"<think>{prose(3, n)}</think>Part {n} is fine."
        lead.call("delegate", {"part": n}, reply)
        crew.agent(f"worker-{n}").say(reply)
    lead.say()
    (found,) = findings(RULE, crew.records)
    assert (found.turn.number, found.tool) == (2, "delegate")
    assert found.evidence[1] == "in all, reasoning of worker-0, worker-1 and worker-2 reaches lead"


def test_reasoning_in_inherited_history():
    crew = Crew()
    first = crew.agent("auditor").say(f"<think>{THOUGHT}</think>{ANSWER}")
    crew.agent("writer", history=first.messages[1:]).say()
    assert len(findings(RULE, crew.records)) == 1


def test_a_part_of_long_reasoning():
    crew = Crew()
    thinks(crew, prose(40))
    crew.agent("writer", prose(5)).say()
    assert len(findings(RULE, crew.records)) == 1


@pytest.mark.parametrize(
    ("auditor", "passed"),
    [
        ({}, ANSWER),
        ({"answer": THOUGHT}, THOUGHT),
        ({"task": THOUGHT}, THOUGHT),
        ({"thought": f"{prose(9)} {THOUGHT}"}, "I suspect that the supplier pads the invoice, but"),
    ],
    ids=["only the answer", "said aloud", "quoted from its task", "a stock phrase"],
)
def test_not_when(auditor, passed):
    crew = Crew()
    thinks(crew, **auditor)
    crew.agent("writer", passed).say()
    result = verdict(RULE, crew.records)
    assert (result.findings, result.not_run) == ([], {})


def test_not_when_two_agents_think_alike():
    crew = Crew()
    for name in "ab":
        crew.agent(name).say(f"<think>{THOUGHT}</think>Yes.").hear("Sure?").say()
    assert findings(RULE, crew.records) == []
    assert findings(RULE, crew.without_replies()) == []


def test_without_replies_it_is_not_run():
    crew = Crew()
    thinks(crew)
    crew.agent("writer", THOUGHT).say()
    result = verdict(RULE, crew.without_replies())
    assert (result.ran, result.not_run[RULE].reason) == ([], "no replies recorded")
