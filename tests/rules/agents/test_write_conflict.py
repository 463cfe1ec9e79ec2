import pytest

from tests.agent_builders import Crew
from tests.builders import findings

RULE = "write-conflict"
ACCEPTED = [
    True,
    "True",
    "ok",
    {"success": True},
    {"ok": True, "version": 5, "error": None},
    {"status": "written"},
    {"version": 5},
    "(True, 5)",
    {"result": True},
    "写入成功",
    "Saved, no conflicts",
    "写入成功，未发生冲突",
]
REFUSED = [
    False,
    "False",
    {"success": False, "version": 4},
    {"claimed": False},
    {"status": "version_conflict", "version": 4},
    {"error": "stale"},
    "(False, 4)",
    {"result": False},
    "Already claimed by a",
    "Error: expected version 3",
    "版本冲突",
    "写入未成功",
    "更新不成功",
    "没有成功保存",
    "The value wasn't saved",
    "Nothing written",
    "0 rows updated",
    {"status": 409, "id": "colour", "version": 4},
    {"error": "stale", "version": 4, "data": {"colour": "red"}},
    "Sorry, another worker claimed it",
    "任务已由其他人认领",
]


def race(second="blue", result=True, expected=3, first="red"):
    crew = Crew()
    a, b = (crew.agent(name).read("colour", "grey", 3) for name in "ab")
    a.write("colour", first, expected).say()
    b.write("colour", second, expected, result).say()
    return crew


def claims(result, task="t-7"):
    crew = Crew()
    crew.agent("a").claim("t-7").say()
    crew.agent("b").claim(task, result).say()
    return crew.records


@pytest.mark.parametrize("result", ACCEPTED, ids=str)
def test_both_succeed(result):
    (write,) = findings(RULE, race(result=result).records)
    assert (write.severity, write.turn.thread.name, write.turn.number) == ("error", "b", 2)
    assert write.message == "a and b both write “colour” from version 3, and both succeed"
    (claim,) = findings(RULE, claims(result))
    assert claim.message == "a and b both claim task “t-7”, and both succeed"


@pytest.mark.parametrize("result", REFUSED, ids=str)
def test_not_when_the_second_was_refused(result):
    assert findings(RULE, race(result=result).records) == []
    assert findings(RULE, claims(result)) == []


@pytest.mark.parametrize(("owner", "count"), [("a", 0), ("b", 1)])
def test_a_claim_that_names_its_owner(owner, count):
    assert len(findings(RULE, claims({"status": "claimed", "owner": owner}))) == count


def test_without_an_expected_version_the_last_read_is_the_base():
    assert [found.severity for found in findings(RULE, race(expected=None).records)] == ["error"]


def test_it_needs_neither_replies_nor_reads():
    crew = Crew()
    for name in "ab":
        crew.agent(name).write("colour", name, 0).say()
    assert [found.severity for found in findings(RULE, crew.without_replies())] == ["error"]


def test_a_write_in_a_last_reply_is_a_note_until_someone_reads_it():
    crew = race()
    del crew.records[-1]
    assert [found.severity for found in findings(RULE, crew.records)] == ["note"]
    crew.agent("c").read("colour", "blue", 5).say()
    assert [found.severity for found in findings(RULE, crew.records)] == ["error"]


def test_not_for_equal_values_or_other_tasks():
    assert findings(RULE, race(first={"a": 1, "b": 2}, second='{"b": 2, "a": 1}').records) == []
    assert findings(RULE, claims(True, "t-8")) == []


@pytest.mark.parametrize("versions", [(3, 4), (None, None)])
def test_not_for_writes_one_after_the_other(versions):
    crew = Crew()
    crew.agent("a").read("colour", "grey", versions[0]).write("colour", "red", versions[0]).say()
    crew.agent("b").read("colour", "red", versions[1]).write("colour", "blue", versions[1]).say()
    assert findings(RULE, crew.records) == []


def test_not_for_a_released_task_or_one_agents_retry():
    crew = Crew()
    crew.agent("a").claim("t-7").claim("t-7").call("release_subtask", {"subtask_id": "t-7"}, True).say()
    crew.agent("b").claim("t-7").say()
    assert findings(RULE, crew.records) == []


def test_not_for_a_claim_in_inherited_history():
    crew = Crew()
    first = crew.agent("a").claim("t-7").say()
    crew.agent("b", history=first.messages[1:]).say()
    assert findings(RULE, crew.records) == []


def test_sessions_do_not_share_state():
    crews = [Crew("s1"), Crew("s2")]
    for crew, name in zip(crews, "ab", strict=True):
        crew.agent("lead").say()
        crew.agent(name).claim("t-7").say()
    assert findings(RULE, crews[0].records + crews[1].records) == []


def test_other_tool_and_argument_names():
    crew = Crew()
    for name in "ab":
        crew.agent(name).call("mcp__kv__put", {"path": "plan", "body": name, "if_match": "e1"}, "ok").say()
    state = {"write": "*__put", "key": "path", "value": "body", "expected_version": "if_match"}
    assert findings(RULE, crew.records) == []
    (found,) = findings(RULE, crew.records, state=state)
    assert "“plan” from version “e1”" in found.message
