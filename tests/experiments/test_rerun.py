import json
import sys
from pathlib import Path

import pytest

from ctxdbg.output.terminal.wording import EXPERIMENTS
from ctxdbg.rules import all_rules
from tests.builders import assistant, conversation, small_talk, system, tool_call, user, write
from tests.experiments.shop import APIS, LIMIT, QUESTION, STALE, body_in, compacted_trace, trace

PATHS = ["/chat/completions", "/responses", "/messages", "/models/gemini-2.5-pro:generateContent"]


@pytest.fixture
def rerun(cli, model):
    return lambda path, *flags: cli("rerun", path, "--endpoint", model.url, "--yes", *flags)


def last_sent(model):
    return json.dumps(model.received[-1].body)


@pytest.mark.parametrize(("api", "path"), list(zip(APIS, PATHS, strict=True)))
def test_sends_what_was_recorded(rerun, model, api, path):
    result = rerun(trace(api, some_setting=[1], stream=True), "-n", 2, "--json").json
    recorded = body_in(api) | {"some_setting": [1]}
    if api == "gemini":
        del recorded["model"]
    assert [(request.path, request.body) for request in model.received] == [(f"/v1{path}", recorded)] * 2
    assert [answer["text"] for answer in result["answers"]] == ["90 days"] * 2
    assert (result["calls"], result["recorded"]["text"], result["after"]) == (2, "You have 90 days.", None)


def test_gives_a_rate_before_and_after(rerun):
    result = rerun(trace(), "--without", "old POLICY", "--bad", "90", "-n", 3, "--json").json
    assert (result["before"], result["after"]) == ({"bad": 3, "of": 3}, {"bad": 0, "of": 3})
    assert result["cost"] == pytest.approx(6 * (1000 * 2.5 + 100 * 10) / 1e6)


def test_shows_the_answers_beside_the_recorded_one(rerun):
    shown = rerun(trace(), "--without", STALE, "--bad", "90", "--good", "30", "-n", 2).out
    for line in (
        "bad     You have 90 days.",
        "2× bad     90 days",
        "0 of 2 bad, 2 good",
        "2× good    30 days",
    ):
        assert line in shown


@pytest.mark.parametrize(
    ("what", "gone", "kept"),
    [
        ("90 days. Refunds", "Refunds take", "We close at six."),
        ("tool_results", "Shipping", "Ghent"),
        ("history", "kettle", "Be polite."),
        ("system", "Be polite.", "kettle"),
        ("messages[1]", "kettle", "Good to hear."),
        ("tools", '"tools"', "Shipping"),
        ("Ghent", "Ghent", "Shipping"),
    ],
)
def test_cuts_a_text_a_partition_or_a_block(rerun, model, what, gone, kept):
    assert rerun(trace(), "--without", what, "-n", 1).status == 0
    assert len(model.received) == 1
    assert gone not in last_sent(model)
    assert kept in last_sent(model)
    assert QUESTION in last_sent(model)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--without", "unicorn"], "matches nothing"),
        (["--restore"], "nothing to restore"),
        (["--require", "0.8"], "--good"),
        (["--require", "most", "--bad", "90"], "not a rate"),
        (["--bad", "("], "not a regular expression"),
    ],
)
def test_a_flag_that_cannot_work_sends_nothing(rerun, model, flags, complaint):
    result = rerun(trace(), *flags)
    assert (result.status, model.received) == (2, [])
    assert complaint in result.err


@pytest.mark.parametrize("api", APIS)
def test_restores_what_the_user_said_and_adds_a_text(rerun, model, api):
    rerun(compacted_trace(api), "--restore", "--add", "Be exact.", "-n", 1)
    assert (
        last_sent(model).index(LIMIT) < last_sent(model).index("Be exact.") < last_sent(model).index(QUESTION)
    )


def test_a_policy_takes_the_place_of_the_applications_trimming(rerun, model):
    messages = [system(), user(LIMIT), assistant("Noted."), *small_talk(5), user(QUESTION)]
    records = conversation(messages)
    records[-1]["request"]["messages"] = [system(), *messages[-3:]]
    Path("ctxdbg.toml").write_text("[policy]\nkeep_turns = 2\nbatch = 1\n")
    rerun(write(records), "--policy", "-n", 1)
    assert LIMIT.rstrip(".") in last_sent(model)
    assert "Noted." not in last_sent(model)


def test_a_model_is_compared_with_the_recorded_one_unless_there_is_another_change(rerun, model):
    rerun(trace(), "--model", "small", "--bad", "90", "-n", 1)
    rerun(trace(), "--model", "small", "--bad", "90", "-n", 1, "--without", STALE)
    assert [request.body["model"] for request in model.received] == ["gpt-4o", "small", "small", "small"]


def test_a_server_that_lacks_the_recorded_model_still_tests_the_other(rerun, model):
    model.answer = lambda sent: (404, {"error": "no such model"}) if "gpt-4o" in sent else "30 days"
    result = rerun(trace(), "--model", "small", "--bad", "90", "--require", "1")
    assert result.status == 0
    assert "no such model" in result.out


def test_sends_the_request_as_edited(rerun, model, monkeypatch):
    edit = "import sys,pathlib; p=pathlib.Path(sys.argv[1]); p.write_text(p.read_text().replace('Old','New'))"
    monkeypatch.setenv("VISUAL", f'"{sys.executable}" -c "{edit}"')
    assert rerun(trace(), "--edit", "--good", "30", "--require", "100%", "-n", 1).status == 0
    assert "New policy" in last_sent(model)


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("sys.exit(1)", "the editor failed"),
        ("open(sys.argv[1], 'w').write('{')", "Your edit is in"),
        ("open(sys.argv[1], 'w').write('[]')", "Your edit is in"),
    ],
)
def test_a_failed_edit_sends_nothing(rerun, model, monkeypatch, tmp_path, script, complaint):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("VISUAL", f'"{sys.executable}" -c "import sys; {script}"')
    result = rerun(trace(), "--edit")
    assert (result.status, model.received) == (2, [])
    assert complaint in result.err


def test_an_edit_cannot_add_a_tool_that_the_server_runs(rerun, model, monkeypatch):
    edited = write([body_in("openai-responses") | {"tools": [{"type": "code_interpreter"}]}], "edited.json")
    monkeypatch.setenv(
        "VISUAL", f'"{sys.executable}" -c "import sys,shutil; shutil.copy(*sys.argv[1:])" {edited}'
    )
    assert "code_interpreter" in rerun(trace("openai-responses"), "--edit", "-n", 1).out
    assert "tools" not in model.received[0].body


def test_never_reuses_an_answer(rerun, model):
    for _ in range(2):
        rerun(trace(), "-n", 2)
    assert len(model.received) == 4


@pytest.mark.parametrize(("rate", "status"), [("0.75", 0), ("80%", 1)])
def test_require_decides_the_exit_status(rerun, model, rate, status):
    model.answer = lambda _: "90 days" if len(model.received) == 2 else "30 days"
    assert rerun(trace(), "--bad", "90", "--require", rate, "-n", 4).status == status


@pytest.mark.parametrize(
    ("message", "pattern"),
    [
        (assistant("<think>Is it 90?</think>"), r"^\s*$"),
        (assistant("") | {"reasoning_content": "Is it 90?"}, r"^\s*$"),
        (tool_call("refund", {"days": 90}), r"refund\(.*90"),
    ],
)
def test_patterns_match_tool_calls_but_not_reasoning(rerun, model, message, pattern):
    model.answer = lambda _: (200, {"choices": [{"message": message, "finish_reason": "stop"}]})
    assert rerun(trace(), "--bad", pattern, "-n", 1, "--json").json["before"] == {"bad": 1, "of": 1}


def test_an_answer_that_was_cut_off_is_not_good_for_lacking_the_bad_words(rerun, model):
    model.answer = lambda _: (
        200,
        {"choices": [{"message": assistant("You have"), "finish_reason": "length"}]},
    )
    result = rerun(trace(), "--bad", "90", "--require", "1", "-n", 1)
    assert (result.status, "0 of 1 bad, 0 good" in result.out) == (1, True)


def test_a_body_in_a_loggers_own_shape_is_rebuilt(rerun, model):
    rerun(trace("openai-responses", tools=body_in("openai-chat")["tools"]), "-n", 1)
    rerun(trace(object="traffic.completion", system_fingerprint="-1"), "-n", 1)
    responses, chat = (request.body for request in model.received)
    assert responses["tools"][0]["name"] == "search"
    assert chat.keys() == {"model", "messages", "tools"}


def test_history_that_the_server_held_is_sent_in_full(rerun, model):
    answer = {"id": "r1", "output": [{"type": "message", "role": "assistant", "content": "Noted."}]}
    first = {"request": {"model": "gpt-4o", "input": LIMIT}, "response": answer}
    rerun(write([first, {"request": {"model": "gpt-4o", "input": QUESTION, "previous_response_id": "r1"}}]))
    assert model.received[0].body["input"] == [user(LIMIT), assistant("Noted."), user(QUESTION)]
    assert "previous_response_id" not in model.received[0].body


def test_each_suggested_experiment_belongs_to_a_rule():
    assert EXPERIMENTS.keys() <= all_rules().keys()


def test_a_lost_fact_prints_the_command_that_tests_it(cli, model, samples):
    shown = cli("inspect", samples / "shopping-en.jsonl").out
    command = shown.partition("fill in and run:\n      ctxdbg ")[2].splitlines()[0].replace("URL", model.url)
    assert cli(*command.split(), "--yes", "-n", 1).status == 0
    assert ["6000" in json.dumps(request.body) for request in model.received] == [False, True]
