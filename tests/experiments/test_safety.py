"""Both commands spend money and send a private trace."""

import io
import json
from pathlib import Path

import pytest

from ctxdbg.support.endpoint import Endpoint
from tests.builders import tool_call
from tests.experiments.shop import body_in, trace

USUAL_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY")


@pytest.fixture(params=["rerun", "blame"])
def command(request):
    return request.param


@pytest.fixture
def run(cli, model, command):
    return lambda path, *flags: cli(command, path, "--endpoint", model.url, "--bad", "90", *flags)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_sends_only_to_the_endpoint_on_the_command_line(cli, command, run, model, serve, monkeypatch):
    other = serve()
    for variable in ("OPENAI_BASE_URL", "http_proxy"):
        monkeypatch.setenv(variable, other.url)
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    Path("ctxdbg.toml").write_text(f'[judge]\nuse = "{other.url}"\nmodel = "m"\n')
    path = trace(envelope={"url": f"{other.url}/chat/completions"}, api_base=other.url, api_key="sk-logged")
    cli(command, path, "--bad", "90", "--yes")
    assert model.received == []
    assert run(path, "--yes").status == 0
    assert other.received == []
    assert other.url not in str(model.received)
    assert "sk-logged" not in str(model.received)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_follows_no_redirect(run, model, serve, status):
    other = serve()
    model.answer, model.reply_headers = lambda _: (status, {}), {"Location": f"{other.url}/chat/completions"}
    result = run(trace(), "--yes")
    assert (result.status, len(model.received), other.received) == (2, 1, [])
    assert "redirect" in result.err


def test_a_models_name_cannot_change_the_path(cli, model):
    cli("rerun", trace("gemini", model="../../x?y"), "--endpoint", model.url, "--yes", "-n", 1)
    assert model.received[0].path == "/v1/models/..%2F..%2Fx%3Fy:generateContent"


@pytest.mark.parametrize(
    ("api", "header", "value"),
    [
        ("openai-chat", "authorization", "Bearer ours"),
        ("anthropic", "x-api-key", "ours"),
        ("gemini", "x-goog-api-key", "ours"),
    ],
)
def test_sends_our_key_and_no_providers(run, model, monkeypatch, api, header, value):
    for variable in USUAL_KEYS:
        monkeypatch.setenv(variable, "theirs")
    run(trace(api), "--yes", "--max-calls", 1)
    monkeypatch.setenv("CTXDBG_API_KEY", "ours")
    run(trace(api), "--yes", "--max-calls", 1)
    assert [request.headers.get(header) for request in model.received] == [None, value]
    assert "theirs" not in str(model.received)


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://api.openai.com/v1", "OPENAI_API_KEY"),
        ("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
        ("https://generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY"),
        ("http://api.openai.com/v1", ""),
        ("https://api.openai.com.example/v1", ""),
    ],
)
def test_a_usual_key_is_chosen_only_for_its_provider(monkeypatch, url, key):
    """This only picks a key. Nothing is sent."""
    monkeypatch.delenv("CTXDBG_API_KEY", raising=False)
    for variable in USUAL_KEYS:
        monkeypatch.setenv(variable, variable)
    assert Endpoint(url).key("CTXDBG_API_KEY") == key


@pytest.mark.parametrize("status", [400, 401])
def test_never_prints_the_key(run, model, monkeypatch, status):
    monkeypatch.setenv("CTXDBG_API_KEY", "sk-secret")
    model.answer = lambda _: (status, {"error": {"message": "What is sk-secret?"}})
    assert "secret" not in "".join(run(trace(), "--yes")[1:])


@pytest.mark.parametrize(("typed", "sends"), [("y\n", True), ("\n", False), ("no\n", False), ("", False)])
def test_shows_the_most_that_it_spends_and_asks(run, model, monkeypatch, typed, sends):
    monkeypatch.setattr("sys.stdin", Terminal(typed))
    result = run(trace(max_tokens=100_000), "--max-calls", 20)
    plan = result.err.partition("Send? [y/N]")[0]
    assert all(words in plan for words in (model.url, "at most 20 calls", "input tokens", "~$20.0"))
    assert (bool(model.received), result.status) == (sends, 0 if sends else 2)


def test_refuses_where_there_is_no_terminal_to_ask_on(run, model, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    result = run(trace())
    assert (result.status, model.received) == (2, [])
    assert "--yes" in result.err


@pytest.mark.parametrize("answer", ["90 days", (429, {})])
def test_max_calls_is_a_hard_limit_that_includes_retries(run, model, answer):
    model.answer = lambda _: answer
    run(trace(), "--yes", "--max-calls", 3)
    assert len(model.received) == 3


def test_waits_as_long_as_a_429_asks_and_shows_progress(run, model, monkeypatch):
    waits, answer = [], model.answer
    monkeypatch.setattr("ctxdbg.support.endpoint.time.sleep", waits.append)
    model.answer = lambda sent: (429, {}) if len(model.received) == 1 else answer(sent)
    model.reply_headers = {"Retry-After": "7"}
    result = run(trace(), "--yes")
    assert (result.status, waits) == (0, [7])
    assert model.received[0] == model.received[1]
    assert "call 1 of at most" in result.err


@pytest.mark.parametrize(
    "failure",
    [
        (500, {}),
        (200, {"error": {"message": "overloaded"}}),
        (200, {"status": "ok"}),
        (200, {"choices": []}),
        (200, {"choices": [{"message": {"content": ""}, "finish_reason": "error"}]}),
        (200, "<html>"),
    ],
)
def test_a_failed_call_is_not_an_answer(cli, model, monkeypatch, failure):
    monkeypatch.setattr("ctxdbg.support.endpoint.time.sleep", lambda _: None)
    model.answer = lambda _: failure if len(model.received) % 2 else "30 days"
    flags = [trace(), "--endpoint", model.url, "--bad", r"^\s*$", "--yes", "--json"]
    result = cli("rerun", *flags, "-n", 2).json
    assert (result["calls"], result["before"]) == (4, {"bad": 0, "of": 2})
    model.answer = lambda _: failure
    assert cli("rerun", *flags, "--require", "0").status == cli("blame", *flags).status == 2


ACTING = {
    "openai-chat": ([], {"web_search_options": {}, "plugins": [{"id": "web"}]}),
    "openai-responses": (
        [{"type": "mcp", "server_label": "m", "require_approval": "never"}, {"type": "tomorrows_tool"}],
        {"tool_choice": {"type": "mcp", "server_label": "m"}, "background": True},
    ),
    "anthropic": (
        [{"type": "code_execution_20250825", "name": "code_execution"}],
        {
            "mcp_servers": [{"name": "m"}],
            "container": "c",
            "tool_choice": {"type": "tool", "name": "code_execution"},
        },
    ),
    "gemini": ([{"googleSearch": {}}, {"codeExecution": {}}], {}),
}


@pytest.mark.parametrize("api", ACTING)
def test_strips_what_the_server_would_act_on(run, model, api):
    tools, settings = ACTING[api]
    result = run(trace(api, tools=body_in(api)["tools"] + tools, **settings), "--yes")
    assert (result.status, "Left out" in result.err) == (0, True)
    for request in model.received:
        assert len(request.body["tools"]) == 1
        assert request.body.keys().isdisjoint(settings)


def test_a_tool_call_in_an_answer_is_only_read(cli, model):
    call = tool_call("bash", {"command": "touch ran"})
    model.answer = lambda _: (200, {"choices": [{"message": call, "finish_reason": "tool_calls"}]})
    result = cli("rerun", trace(), "--endpoint", model.url, "--yes", "-n", 1)
    assert "touch ran" in result.out
    assert (len(model.received), Path("ran").exists()) == (1, False)


def test_an_answer_cannot_control_the_terminal(cli, model):
    model.answer = lambda _: "\x1b]0;title\x07[red]Hello"
    shown = cli("rerun", trace(), "--endpoint", model.url, "--yes", "-n", 1).out
    assert "\x1b" not in shown
    assert "[red]Hello" in shown


def test_keeps_a_providers_tool_that_the_client_runs(cli, model):
    tools = [{"type": "bash_20250124", "name": "bash"}]
    cli("rerun", trace("anthropic", tools=tools), "--endpoint", model.url, "--yes", "-n", 1)
    assert model.received[0].body["tools"] == tools


def test_refuses_a_log_that_lacks_the_prompt_unless_approximate(run, model):
    path = trace("anthropic", envelope={"unlogged": ["instructions", "tools"]})
    result = run(path, "--yes")
    assert (result.status, model.received) == (2, [])
    assert all(words in result.err for words in ("the system prompt", "ctxdbg record", "--approximate"))
    assert "approximate" in json.dumps(run(path, "--yes", "--approximate", "--json").json["notes"])
    assert model.received[0].path == "/v1/messages"
