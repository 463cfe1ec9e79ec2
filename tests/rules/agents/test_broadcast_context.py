import json

import pytest

from tests.agent_builders import Crew, chinese_prose, prose
from tests.builders import analyse, findings, record, system, tool_definition, turns_of, user, verdict

RULE = "broadcast-context"
BACKGROUND = prose(80)


def size(text):
    analysis = analyse([record([user("hi")])])
    return analysis.meter(turns_of(analysis)[0]).text(text)


def briefed(task, workers=3, session="s1", name="worker-{}"):
    crew = Crew(session)
    crew.agent("lead").say()
    for n in range(workers):
        crew.agent(name.format(n), task(n), parent="lead").say()
    return crew


def prompted(prompt):
    crew = Crew()
    for n in range(3):
        crew.agent(f"worker-{n}", f"Do part {n}.", prompt=prompt(n)).say()
    return crew.records


def test_the_tax_is_copies_times_size():
    (found,) = findings(RULE, briefed(lambda n: BACKGROUND, 8).records)
    assert (found.severity, found.tokens) == ("warning", 8 * size(BACKGROUND))
    assert found.message.endswith(f"{8 * size(BACKGROUND):,} tokens in all")
    assert found.turn.thread.name == "worker-2"


@pytest.mark.parametrize(
    "background",
    [BACKGROUND, BACKGROUND.replace(".", ""), chinese_prose(60), "The same line again. " * 300],
    ids=["prose", "unpunctuated", "chinese", "repetitive"],
)
def test_background_is_found_inside_differing_prompts(background):
    crew = briefed(lambda n: f"{prose(3 + n, n + 1)} Use {background} and then {prose(9, n + 50)}")
    (found,) = findings(RULE, crew.records)
    assert found.tokens == pytest.approx(3 * size(background), rel=0.02)


def test_background_is_found_in_json_and_rewrapped():
    lines = BACKGROUND.replace(". ", ".\n")
    spellings = [BACKGROUND, lines, json.dumps({"notes": lines})]
    assert len(findings(RULE, briefed(spellings.__getitem__).records)) == 1


@pytest.mark.parametrize("label", ["Background:\n", "## Context\n", "<context>", "背景资料：", ""])
def test_background_is_found_in_differing_system_prompts(label):
    assert len(findings(RULE, prompted(lambda n: f"You handle part {n}.\n{label}{BACKGROUND}"))) == 1


def test_inherited_history_is_background():
    crew = Crew()
    lead = crew.agent("lead").call("read_file", {"path": "plan.md"}, BACKGROUND).say()
    for n in range(3):
        crew.agent(f"worker-{n}", history=lead.messages[1:]).say()
    (found,) = findings(RULE, crew.records)
    assert found.message.startswith("3 agents")


def test_an_agent_with_half_of_it_does_not_hide_the_others():
    crew = briefed(lambda n: BACKGROUND if n else BACKGROUND[: len(BACKGROUND) // 2], 4)
    (found,) = findings(RULE, crew.records)
    assert found.tokens == pytest.approx(3 * size(BACKGROUND), rel=0.02)


def test_the_size_is_whole_where_the_lead_held_only_some_of_it():
    crew = Crew()
    crew.agent("lead", BACKGROUND).say()
    whole = f"{BACKGROUND} {prose(20, 1)}"
    for n in range(3):
        crew.agent(f"worker-{n}", whole, parent="lead").say()
    assert findings(RULE, crew.records)[0].tokens == pytest.approx(3 * size(whole), rel=0.01)


def test_a_prompt_that_changes_on_every_turn_is_one_copy():
    crew = Crew()
    for n in range(3):
        worker = crew.agent(f"worker-{n}", f"{BACKGROUND} Step 1.").say()
        worker.messages[1] = user(f"{BACKGROUND} Step 2.")
        worker.hear("Go on.").say("Finished.")
    assert findings(RULE, crew.records)[0].tokens == pytest.approx(3 * size(BACKGROUND), rel=0.02)


def test_many_sessions_are_one_finding_whose_subject_outlasts_ids():
    first = briefed(lambda n: BACKGROUND, name="agent-a7f52{}3").records
    second = briefed(lambda n: BACKGROUND, session="s2", name="agent-c8d9b{}1").records
    assert findings(RULE, first)[0].subject == findings(RULE, second)[0].subject
    assert len(findings(RULE, first + second)) == 1


@pytest.mark.parametrize(
    ("task", "workers"),
    [
        (lambda n: prose(80, n), 8),
        (lambda n: BACKGROUND, 2),
        (lambda n: prose(30), 8),
        (
            lambda n: " ".join(
                f"Row {n}-{row}: the parcel left the depot on time and reached us." for row in range(150)
            ),
            3,
        ),
    ],
    ids=["own background", "two agents", "small", "one template"],
)
def test_not_for(task, workers):
    result = verdict(RULE, briefed(task, workers).records)
    assert (result.findings, result.ran) == ([], [RULE])


def test_the_agent_that_hands_it_out_is_not_counted():
    crew = Crew()
    crew.agent("lead", BACKGROUND).say()
    for n in range(2):
        crew.agent(f"worker-{n}", BACKGROUND, parent="lead").say()
    assert findings(RULE, crew.records) == []


@pytest.mark.parametrize(
    "prompt",
    [
        lambda n: f"You are a worker.\nBackground:\n{BACKGROUND}",
        lambda n: f"{BACKGROUND}\nYou are worker {n}.",
        lambda n: f"You are worker {n}. " + BACKGROUND.replace(". ", ". You must never "),
    ],
    ids=["identical", "named at the end", "instructions"],
)
def test_not_for_a_common_system_prompt(prompt):
    assert findings(RULE, prompted(prompt)) == []


def test_not_for_common_tools():
    tools = [tool_definition("search", BACKGROUND)]
    records = [record([system(f"You are {n}."), user("Go.")], "Done.", agent=n, tools=tools) for n in "abc"]
    assert findings(RULE, records) == []


def test_not_when_each_fetched_it():
    crew = Crew()
    for n in range(3):
        crew.agent(f"worker-{n}").call("read_briefing", {}, BACKGROUND).say()
        crew.agent(f"reader-{n}").say("Action: read").hear(f"Observation: {BACKGROUND}").say()
    assert findings(RULE, crew.records) == []
    assert findings(RULE, crew.without_replies()) == []
    assert findings(RULE, crew.records[1::2]) == []


def test_the_thresholds_are_settings():
    records = briefed(lambda n: prose(30), 2).records
    assert len(findings(RULE, records, rules={RULE: {"tokens": 300, "agents": 2}})) == 1
