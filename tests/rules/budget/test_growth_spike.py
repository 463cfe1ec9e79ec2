import pytest

from tests.budget_builders import prose
from tests.builders import assistant, conversation, findings, small_talk, tool_use, user
from tests.session_builders import CodingSession

RULE = "growth-spike"
ALONE = {"check": {"select": [RULE]}}


def reading(*sizes, chinese=False, **options):
    uses = (tool_use("read_log", {"page": n}, prose(size, n, chinese)) for n, size in enumerate(sizes))
    return conversation([user("look"), *(message for use in uses for message in use)], **options)


@pytest.mark.parametrize("chinese", [False, True])
def test_it_names_the_partition_and_the_block(chinese):
    (finding,) = findings(RULE, reading(100, 100, 5_000, 100, chinese=chinese), **ALONE)
    assert (finding.turn.number, finding.subject, finding.tool) == (4, "tool_results", "read_log")
    assert finding.block.length == len(prose(5_000, 2, chinese))


@pytest.mark.parametrize("sizes", [(100, 100, 3_800, 100), (2_000, 2_000, 5_000, 2_000), (5_000,)])
def test_small_or_usual_steps_and_threads_with_no_usual_step_pass(sizes):
    assert not findings(RULE, reading(*sizes), **ALONE)


def test_a_large_first_turn_is_no_growth():
    assert not findings(RULE, conversation([user(prose(9_000)), assistant("ok"), *small_talk(4)]))


def test_one_finding_for_all_sessions():
    lines = reading(100, 100, 5_000) + reading(100, 6_000, 100, session="s2")
    assert [finding.evidence[-1] for finding in findings(RULE, lines, **ALONE)] == [
        "this happens on 2 turns in 2 sessions"
    ]


def test_a_large_result_is_not_also_a_spike_but_a_paste_is_one_at_its_largest():
    assert not findings(RULE, reading(100, 100, 5_000, 100))
    pastes = (m for size in (5_000, 9_000) for m in (user(prose(size, size)), assistant("ok")))
    (finding,) = findings(RULE, conversation([*small_talk(5), *pastes]))
    assert (finding.turn.number, finding.severity) == (7, "warning")


def test_a_jump_that_only_the_usage_shows_is_blamed_on_nothing_without_evidence():
    (finding,) = findings(RULE, CodingSession().work(4).read("notes.txt", 30).grow(40_000).work(30).records)
    assert (finding.turn.number, finding.subject, finding.severity) == (6, "unlogged", "note")
    assert not any("Read" in line for line in finding.evidence)
    assert not findings(RULE, CodingSession().work(4).read("spec.txt", 30).work(6).records)


def test_a_document_that_came_with_the_jump_is_its_cause():
    document = {
        "type": "document",
        "source": {"type": "base64", "media_type": "application/pdf", "data": "JVBE"},
    }
    session = CodingSession().work(4).read("spec.pdf", 30, [document]).grow(40_000).work(30)
    (finding,) = findings(RULE, session.records)
    assert (finding.severity, finding.evidence[0]) == ("warning", "these tokens came with Read “spec.pdf”")


def test_a_search_by_the_provider_is_its_cause():
    session = CodingSession().work(5)
    search = {"type": "server_tool_use", "id": "srvtoolu_01", "name": "web_search", "input": {"query": "npm"}}
    session.records[-2]["message"]["content"].insert(0, search)
    (finding,) = findings(RULE, session.grow(40_000).work(6).records)
    assert finding.evidence[0] == "these tokens came with 1 call to the provider's own web_search"


def test_a_session_that_starts_large():
    (finding,) = findings(RULE, CodingSession(286_000).work(3).records)
    assert (finding.turn.number, finding.severity) == (1, "warning")
    assert not findings(RULE, CodingSession(45_000).work(3).records)


@pytest.mark.parametrize(("injected", "severity"), [(True, "warning"), (False, "note")])
def test_a_hook_can_be_quietened_sooner_than_a_user_can_say_less(injected, severity):
    (finding,) = findings(RULE, CodingSession().work(4).say(6_000, isMeta=injected).work(170).records)
    assert (finding.severity, "hook" in finding.fix) == (severity, injected)


def test_a_background_sub_agents_report_is_named_as_one():
    session = CodingSession().work(4).say(6_000)
    session.records[-1]["message"]["content"] = f"<task-notification>{prose(6_000)}</task-notification>"
    (finding,) = findings(RULE, session.work(8).records)
    assert "sub-agent's report" in finding.fix
