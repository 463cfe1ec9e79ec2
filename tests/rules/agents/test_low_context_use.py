import pytest

from tests.agent_builders import Crew, chinese_prose, prose
from tests.builders import findings, verdict

RULE = "low-context-use"


def briefed(background, answer, workers=1):
    crew = Crew()
    crew.agent("lead").say()
    for n in range(workers):
        crew.agent(f"worker-{n}", background, parent="lead").say(answer)
    return crew


@pytest.mark.parametrize("text", [prose, chinese_prose])
def test_a_tenth_is_too_little_and_a_half_is_enough(text):
    (found,) = findings(RULE, briefed(text(50), text(5), workers=3).records)
    assert (found.severity, found.turn.thread.name) == ("note", "worker-0")
    assert "seems to use only ~10% of" in found.message
    assert found.evidence[-1] == "the same goes for worker-1 and worker-2"
    assert findings(RULE, briefed(text(50), text(25)).records) == []


def test_calls_count_as_use():
    crew = briefed("Hello.", "Hello.")
    crew.agent("filer", prose(50), parent="lead").call("save", {"notes": prose(25)}, "ok").say()
    assert findings(RULE, crew.records) == []


def test_words_that_every_sentence_has_are_no_use():
    rows = " ".join(f"The warehouse report lists item {n + 100} under shelf {n + 900}." for n in range(80))
    assert (
        len(findings(RULE, briefed(rows, "The warehouse report lists each item under a shelf.").records)) == 1
    )


def test_not_for_a_short_task_a_fetched_text_a_system_prompt_or_the_lead():
    crew = Crew()
    crew.agent("lead", prose(50)).say()
    crew.agent("brief", prose(10), parent="lead").say()
    crew.agent("reader", parent="lead").call("read", {}, prose(50)).say()
    crew.agent("expert", prompt=prose(50, 1), parent="lead").say()
    result = verdict(RULE, crew.records)
    assert (result.findings, result.not_run) == ([], {})


def test_without_replies_it_is_not_run():
    result = verdict(RULE, briefed(prose(50), "Done.").without_replies())
    assert (result.findings, result.ran, result.not_run[RULE].reason) == ([], [], "no replies recorded")
