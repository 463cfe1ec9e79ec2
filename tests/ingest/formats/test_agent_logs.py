import os
import re

import pytest

from ctxdbg.errors import InputError
from ctxdbg.ingest.formats.agent_logs import (
    all_claude_logs,
    all_codex_logs,
    codex_family,
    newest_claude_log,
    newest_codex_log,
)
from tests.ingest.formats.event_logs import write_lines


@pytest.fixture(autouse=True)
def homes(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))


def log(path, changed, record):
    os.utime(write_lines(path, [record]), (changed, changed))
    return path


def test_the_newest_claude_session_of_this_folder_is_found(tmp_path):
    work = tmp_path / "my.app"
    project = tmp_path / "claude/projects" / re.sub(r"[\W_]", "-", str(work))
    answer = {"type": "assistant", "cwd": str(work)}
    log(project / "old.jsonl", 1, answer)
    newest = log(project / "new.jsonl", 2, answer)
    log(project / "agent-x.jsonl", 3, answer)
    log(project / "titles.jsonl", 4, {"type": "summary"})
    log(project / "namesake.jsonl", 5, answer | {"cwd": str(tmp_path / "my-app")})
    assert newest_claude_log(work) == newest


def test_a_project_that_moved_still_has_its_log(tmp_path):
    project = tmp_path / "claude/projects" / re.sub(r"[\W_]", "-", str(tmp_path))
    moved = log(project / "old.jsonl", 1, {"type": "assistant", "cwd": "/elsewhere"})
    assert newest_claude_log(tmp_path) == moved


def test_the_newest_codex_session_of_this_folder_is_found(tmp_path):
    day, here = tmp_path / "codex/sessions/2026/01/05", {"cwd": str(tmp_path)}
    log(day / "rollout-b.jsonl", 1, {"payload": here})
    newest = log(day / "rollout-a.jsonl", 2, {"payload": here})
    log(day / "rollout-c.jsonl", 3, {"payload": {"cwd": "/elsewhere"}})
    log(day / "rollout-d.jsonl", 4, {"payload": here | {"source": {"subagent": "review"}}})
    log(day / "rollout-e.jsonl", 5, "not JSON")
    assert newest_codex_log(tmp_path) == newest


@pytest.mark.parametrize(
    ("find", "place"), [(newest_claude_log, "claude/projects"), (newest_codex_log, "codex/sessions")]
)
def test_the_error_says_where_it_looked(tmp_path, find, place):
    with pytest.raises(InputError, match=re.escape(f"looked in {tmp_path / place}")):
        find(tmp_path)


def test_all_logs_are_listed_newest_first(tmp_path):
    assert all_claude_logs() == all_codex_logs() == []
    claude = [log(tmp_path / f"claude/projects/{n}/s.jsonl", n, {}) for n in (2, 1)]
    log(tmp_path / "claude/projects/1/agent-x.jsonl", 3, {})
    folders = ("archived_sessions", "sessions/2026")
    codex = [log(tmp_path / f"codex/{name}/rollout-a.jsonl", 9 - n, {}) for n, name in enumerate(folders)]
    assert (all_claude_logs(), all_codex_logs()) == (claude, codex)


def test_a_codex_session_brings_its_rewinds_and_subagents(tmp_path):
    def rollout(name, identity, parent=None):
        header = {"id": identity, "source": {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}}
        return log(tmp_path / f"codex/sessions/rollout-{name}.jsonl", 1, {"payload": header})

    family = [rollout("1-a", "a"), rollout("2-b", "b", "a"), rollout("3-c", "c", "b"), rollout("6-a_r", "a")]
    rollout("4-x", "x"), rollout("5-y", "y", "x")
    assert sorted(codex_family(family[-1])) == family
