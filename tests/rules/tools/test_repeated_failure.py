import json

import pytest

from tests.builders import conversation, findings, tool_use, user
from tests.session_builders import CodingSession

RULE = "repeated-failure"


def tries(*results, same_call=False):
    runs = (tool_use("stock", {"sku": 0 if same_call else n}, result) for n, result in enumerate(results))
    return conversation([user("is it in stock?"), *(message for run in runs for message in run)])


@pytest.mark.parametrize(
    "error", ["Error: timeout (request 8f{}a)", "查询失败：超时{}毫秒", '{{"error": "busy", "at": {}}}']
)
def test_the_third_failure_with_the_same_error_is_the_finding(error):
    (found,) = findings(RULE, tries(*map(error.format, range(5))))
    assert (found.severity, found.turn.number, found.tool) == ("error", 4, "stock")
    assert "5 times" in found.message


def test_arguments_that_the_error_echoes_do_not_count():
    runs = (tool_use("open", {"name": name}, f"Error: no file {name}") for name in ("alpha", "beta", "gamma"))
    assert findings(RULE, conversation([user("go"), *(message for run in runs for message in run)]))


def test_an_identical_call_that_fails_twice_is_a_warning():
    (found,) = findings(RULE, tries("Error: down", "Error: down", same_call=True))
    assert (found.severity, found.turn.number) == ("warning", 3)


def test_anthropics_error_flag_counts():
    messages = [user("go")]
    for n in range(3):
        call = {"type": "tool_use", "id": f"t{n}", "name": "stock", "input": {"n": n}}
        result = {"type": "tool_result", "tool_use_id": f"t{n}", "content": "no luck", "is_error": True}
        messages += [{"role": "assistant", "content": [call]}, user([result])]
    assert findings(RULE, [{"model": "claude-sonnet-4-5", "max_tokens": 9, "messages": messages}])


@pytest.mark.parametrize(("data", "fires"), [({}, True), ({"hotels": [{"name": "Sol"}]}, False)])
def test_geminis_error_key_is_read_as_in_other_dialects(data, fires):
    result = {**data, "error": "a supplier timed out"}
    contents = [{"role": "user", "parts": [{"text": "go"}]}]
    for n in range(3):
        contents += [
            {"role": "model", "parts": [{"functionCall": {"name": "stock", "args": {"n": n}}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "stock", "response": result}}]},
        ]
    assert bool(findings(RULE, [{"model": "gemini-2.5-pro", "contents": contents}])) is fires
    assert bool(findings(RULE, tries(*[json.dumps(result)] * 3))) is fires


@pytest.mark.parametrize(
    "results",
    [
        ["Error: down", "Error: down"],
        ["Error: down", "Error: down", "3 left", "Error: down"],
        ["Error: sku is missing", "Error: sku must be text", "Error: unknown warehouse"],
        ["The manual lists each error code"] * 3,
    ],
)
def test_not_for_two_tries_a_success_progress_or_a_mention(results):
    assert not findings(RULE, tries(*results))


def test_it_marks_failed_runs_of_tau_bench_and_hardly_any_passed_one(shared):
    path = shared / "traces/tau-bench/gpt-4o-airline.json"
    passed = {
        f"task{run['task_id']}-trial{run['trial']}" for run in json.loads(path.read_bytes()) if run["reward"]
    }
    marked = {found.turn.session.id for found in findings(RULE, path)}
    assert 10 <= len(marked - passed) <= 12
    assert len(marked & passed) == 1


def test_calls_made_side_by_side_are_one_try():
    uses = [tool_use("edit", {"line": 1}, "Error: read the file first") for _ in range(4)]
    together = uses[0][0] | {"tool_calls": [call["tool_calls"][0] for call, _ in uses]}
    assert not findings(RULE, conversation([user("go"), together, *(result for _, result in uses)]))
    assert findings(RULE, conversation([user("go"), *(message for use in uses for message in use)]))


@pytest.mark.parametrize(("later_steps", "severity"), [(0, "error"), (1, "note")])
def test_a_coding_agents_failure_is_a_note_once_the_agent_gets_past_it(later_steps, severity):
    session = CodingSession()
    for _ in range(3):
        session.use("Edit", {"file_path": "/src/a.go"}, 10, "String to replace not found.", failed=True)
    (finding,) = findings(RULE, session.work(later_steps).say(5).records)
    assert finding.severity == severity


def test_it_quotes_the_line_that_holds_the_error():
    session = CodingSession()
    output = "Exit code 1\n" + "compiling a module\n" * 30 + "sh: 1: protoc: command not found"
    for _ in range(3):
        session.use("Bash", {"command": "make"}, 10, output, failed=True)
    (finding,) = findings(RULE, session.say(5).records)
    assert "protoc: command not found" in finding.evidence[0]


@pytest.mark.parametrize(
    ("error", "revision"),
    [("Tool stock not found", 2), ("1 validation error for stock", 2), ("Error: tool stock not found", 1)],
)
def test_a_wording_that_an_older_baseline_did_not_know_has_a_newer_revision(error, revision):
    (finding,) = findings(RULE, tries(error, error, error))
    assert finding.revision == revision
