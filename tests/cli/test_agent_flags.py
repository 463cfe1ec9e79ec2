"""`--claude` and `--codex`, on every command that reads a trace."""

import json
import re
import shlex
from pathlib import Path

import pytest

from ctxdbg.cli.app import COMMANDS
from tests.ingest.formats.event_logs import write_lines

READ_NO_TRACE = {"record", "proxy", "explain"}
QUESTION = "Never deploy on a Friday."


@pytest.fixture(autouse=True)
def logs(tmp_path, monkeypatch):
    """One session of each agent in this folder. A command fails twice in each."""
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    here = str(Path.cwd())
    messages, items = [{"role": "user", "content": QUESTION}], [{"role": "user", "content": QUESTION}]
    for name in "abcde":
        call = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": "make"}}
        result = {"type": "tool_result", "tool_use_id": name, "content": "Error: no rule", "is_error": True}
        messages += [
            {"role": "assistant", "id": name, "content": [call]},
            {"role": "user", "content": [result]},
        ]
        items += [
            {"type": "function_call", "call_id": name, "name": "shell", "arguments": '{"command": "make"}'},
            {"type": "function_call_output", "call_id": name, "output": "Error: no rule"},
        ]
    write_lines(
        tmp_path / "claude/projects" / re.sub(r"[\W_]", "-", here) / "s.jsonl",
        [
            {"uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None, "sessionId": "s", "cwd": here}
            | {"type": message["role"], "message": message}
            for n, message in enumerate(messages)
        ],
    )
    write_lines(
        tmp_path / "codex/sessions/rollout-s.jsonl",
        [{"type": "session_meta", "payload": {"id": "s", "cwd": here}}]
        + [{"type": "response_item", "payload": {"type": "message"} | item} for item in items],
    )


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - READ_NO_TRACE))
def test_every_command_that_reads_a_trace_has_both_flags(cli, name):
    assert {"--claude", "--codex"} <= set(cli(name, "--help").out.split())


@pytest.mark.parametrize("flag", ["--claude", "--codex"])
@pytest.mark.parametrize(
    "command",
    [
        "diff 1 2",
        "show 1",
        "facts",
        "why Friday",
        "check",
        "agents",
        "simulate --recommended",
        "export -o o",
        "blame 2 --bad make",
    ],
)
def test_the_flag_gives_the_same_result_as_naming_the_log(cli, tmp_path, command, flag):
    (log,) = (tmp_path / flag.lstrip("-")).rglob("*.jsonl")
    by_flag, by_name = cli(*command.split(), flag), cli(*command.split(), "--trace", log)
    assert by_flag.err.startswith(f"Using {log}.")
    assert by_flag.status in (0, 1)
    assert (by_flag.status, by_flag.out) == (by_name.status, by_name.out)


@pytest.mark.parametrize("flag", ["--claude", "--codex"])
def test_advise_reads_the_logs_of_this_folder(cli, flag):
    assert json.loads(cli("advise", flag, "--json").out)["sessions"] == 1


@pytest.mark.parametrize("flag", ["--claude", "--codex"])
@pytest.mark.parametrize("name", ["inspect", "check"])
def test_the_commands_in_findings_can_be_run(cli, name, flag):
    printed = re.findall(
        r"^\W*ctxdbg ((?:show|diff|why|inspect) .*)$", cli(name, flag, "--all").out, re.MULTILINE
    )
    assert printed
    assert {cli(*shlex.split(command)).status for command in printed} == {0}
