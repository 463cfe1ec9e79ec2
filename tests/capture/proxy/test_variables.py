"""These only plan a launch. Nothing connects to any of the hosts."""

from pathlib import Path

import pytest

from ctxdbg.capture.proxy.side_effects import side_effects
from ctxdbg.capture.proxy.variables import plan_redirection, redirected


def launched(environment, command=("app",)):
    plan = plan_redirection(environment, command)
    ports = {base.upstream: 9000 + n for n, base in enumerate(plan.base_urls.values())}
    return redirected(environment, plan.base_urls, ports), plan.warnings


@pytest.mark.parametrize(
    ("environment", "name", "expected"),
    [
        ({}, "OPENAI_BASE_URL", "https://api.openai.com/v1"),
        ({"OPENAI_API_BASE": "https://llm.example/api"}, "OPENAI_API_BASE", "https://llm.example/api"),
        ({"AZURE_OPENAI_ENDPOINT": "https://az.example/x"}, "AZURE_OPENAI_ENDPOINT", "https://az.example/x"),
        ({"OLLAMA_HOST": "gpu.example"}, "OLLAMA_HOST", "http://gpu.example:11434"),
        ({"OLLAMA_HOST": ":9000"}, "OLLAMA_HOST", "http://127.0.0.1:9000"),
    ],
)
def test_calls_go_where_they_went_before(environment, name, expected):
    assert str(plan_redirection(environment, ["app"]).base_urls[name].url) == expected


def test_only_the_host_of_a_base_url_changes_and_a_company_proxy_is_bypassed():
    changed, _ = launched({"OPENAI_BASE_URL": "https://llm.example/team/v1", "NO_PROXY": "corp"})
    assert changed["OPENAI_BASE_URL"] == "http://127.0.0.1:9000/team/v1"
    assert changed["ANTHROPIC_BASE_URL"] == "http://127.0.0.1:9001"
    assert (changed["NO_PROXY"], "OPENAI_API_BASE" in changed) == ("corp,127.0.0.1", False)


@pytest.mark.parametrize("name", ["AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", "OPENAI_API_BASE"])
def test_no_base_url_is_added_where_it_would_win_over_another_setting(name):
    assert "OPENAI_BASE_URL" not in launched({name: "https://llm.example"})[0]


@pytest.mark.parametrize(
    ("path", "command"),
    [(".env", ["app"]), ("web/.env", ["node", "web/app.js"]), ("prod.env", ["node", "--env-file=prod.env"])],
)
def test_a_base_url_in_an_env_file_is_not_displaced(path, command):
    Path("web").mkdir()
    Path(path).write_text(
        "# ANTHROPIC_BASE_URL=https://old.example\nOPENAI_BASE_URL=https://llm.example/v1\n"
    )
    changed, (warning,) = launched({}, command)
    assert ("OPENAI_BASE_URL" in changed, "ANTHROPIC_BASE_URL" in changed) == (False, True)
    assert "export OPENAI_BASE_URL" in warning


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, "true"),
        ({"ENABLE_TOOL_SEARCH": "false"}, "false"),
        ({"ANTHROPIC_BASE_URL": "https://llm.example"}, None),
    ],
)
def test_claude_codes_tool_search_is_what_it_would_have_been(environment, expected):
    assert launched(environment)[0].get("ENABLE_TOOL_SEARCH") == expected


@pytest.mark.parametrize(
    ("command", "variable", "word"),
    [
        (["/usr/bin/python3.12", "app.py"], "OPENAI_BASE_URL", "LangChain"),
        (["npx", "@google/gemini-cli"], "GOOGLE_GEMINI_BASE_URL", "gateway"),
        (["./run.sh"], "OPENAI_BASE_URL", "behave differently"),
    ],
)
def test_a_side_effect_is_told_only_if_we_cause_it(command, variable, word):
    assert word in side_effects(command, [variable])[0]
    assert side_effects(command, []) == []
