"""Finds the log files that Claude Code and Codex have written on this machine."""

import os
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ctxdbg.errors import InputError
from ctxdbg.ingest.formats.file import HEAD_RECORDS, first_records
from ctxdbg.support.text.json import Json, as_dict, as_text, dig
from ctxdbg.support.text.regex import lazy_regex

_LONGEST_PROJECT_NAME = 200  # Claude Code cuts a longer name at this length, and adds a hash.
_ROLLOUTS = "rollout-*.jsonl*"
_NOT_ALPHANUMERIC = lazy_regex("[^a-zA-Z0-9]")


def all_claude_logs() -> list[Path]:
    """Return the main log of every Claude Code session, newest first."""
    return _newest_first(_session_logs(_claude_projects(), "*"))


def all_codex_logs() -> list[Path]:
    """Return every Codex rollout (log file), newest first. This includes sub-agents and archived sessions."""
    folders = (_codex_sessions(), _codex_sessions().with_name("archived_sessions"))
    return _newest_first(log for folder in folders for log in folder.rglob(_ROLLOUTS))


def project_claude_logs(folder: Path) -> list[Path]:
    """Return the logs of the sessions that began in this folder, in its git worktrees, or in a subfolder."""
    roots = _worktrees(folder)
    names = {_NOT_ALPHANUMERIC.sub("-", root)[:_LONGEST_PROJECT_NAME] for root in roots}
    # The pattern for `app` also matches `app-old`, so check the working folder inside each log.
    logs = {log for name in names for log in _session_logs(_claude_projects(), f"{name}*")}
    started = ((log, _first_folder(first_records(log))) for log in logs if log.is_file())
    return sorted(
        log for log, cwd in started if _is_inside(cwd, roots) or (not cwd and log.parent.name in names)
    )


def project_codex_logs(folder: Path) -> list[Path]:
    """Like `project_claude_logs`, for Codex. The result includes the rollouts of sub-agents."""
    roots = _worktrees(folder)
    started = ((log, as_text(_codex_header(log).get("cwd"))) for log in all_codex_logs())
    return sorted(log for log, cwd in started if _is_inside(cwd, roots))


def logs_of_session(folder: Path, id_start: str, *, claude: bool, codex: bool) -> list[Path]:
    """Return the project's logs for the sessions whose id starts with `id_start`."""
    logs = [log for log in (project_claude_logs(folder) if claude else ()) if log.name.startswith(id_start)]
    for log in project_codex_logs(folder) if codex else ():
        if f"-{id_start}" in log.name:
            logs += codex_family(log)
    return list(dict.fromkeys(logs))


def newest_claude_log(folder: Path) -> Path:
    """Return the newest Claude Code log of this working folder that contains an answer."""
    projects = _claude_projects()
    names = [_NOT_ALPHANUMERIC.sub("-", path) for path in _absolute_paths(folder)]
    patterns = (
        name[:_LONGEST_PROJECT_NAME] + "*" if name[_LONGEST_PROJECT_NAME:] else name for name in names
    )
    logs = _newest_first(log for pattern in patterns for log in _session_logs(projects, pattern))
    if (log_file := _choose_log(folder, logs)) is None:
        raise InputError(
            f"no Claude Code log for {folder}: looked in {projects / names[0]}",
            "Run this in the folder where you started Claude Code, set CLAUDE_CONFIG_DIR, or name the log.",
        )
    return log_file


def newest_codex_log(folder: Path) -> Path:
    """Return the newest Codex log of this working folder."""
    sessions = _codex_sessions()
    for log in _newest_first(sessions.rglob(_ROLLOUTS)):
        header = _codex_header(log)
        if header.get("cwd") in _absolute_paths(folder) and dig(header, "source", "subagent") is None:
            return log
    raise InputError(
        f"no Codex log for {folder}: looked in {sessions}",
        "Run this in the folder where you started Codex, set CODEX_HOME, or name the log.",
    )


def codex_family(log: Path) -> list[Path]:
    """Return all rollouts of this log's session, including those from before a rewind and of sub-agents."""
    thread_id = as_text(_codex_header(log).get("id"))
    # A file's name starts with its time.
    rollouts = sorted(_codex_sessions().rglob(_ROLLOUTS), key=lambda file: file.name)
    same_thread = [file for file in rollouts if file == log or (thread_id and f"-{thread_id}" in file.name)]
    family, threads = dict.fromkeys(same_thread or [log]), {thread_id}
    for later in rollouts[rollouts.index(same_thread[0]) :] if same_thread else ():
        header = _codex_header(later)
        parent = as_text(dig(header, "source", "subagent", "thread_spawn", "parent_thread_id"))
        if parent and parent in threads:
            family[later] = None
            threads.add(as_text(dig(header, "id")))
    return list(family)


def _codex_header(log: Path) -> Json:
    return as_dict(next(first_records(log), {}).get("payload"))


def _choose_log(folder: Path, logs: list[Path]) -> Path | None:
    """Return the first log that began in this folder, or else the first log, since projects can move.

    Different folders can share a project name: `my.app` and `my-app`, or two Chinese names of the same
    length.
    """
    elsewhere = None
    for log in logs:
        head = list(first_records(log))
        if _was_answered(head):
            cwd = _first_folder(head)
            if not cwd or _is_inside(cwd, _absolute_paths(folder)):
                return log
            elsewhere = elsewhere or log
    return elsewhere


def _was_answered(head: list[Json]) -> bool:
    """False for a file that has only titles, and for a session that was closed before any answer."""
    return len(head) == HEAD_RECORDS or any(record.get("type") == "assistant" for record in head)


def _first_folder(head: Iterable[Json]) -> str:
    return next((as_text(record["cwd"]) for record in head if record.get("cwd")), "")


def _is_inside(path: str, folders: Iterable[str]) -> bool:
    return any(map(Path(path).is_relative_to, folders))


def _worktrees(folder: Path) -> list[str]:
    """Return the folder, and every worktree of its git repository."""
    listing = b""
    with suppress(OSError):  # Git may not be installed.
        command = ["git", "-C", str(folder), "worktree", "list", "--porcelain"]
        listing = subprocess.run(command, capture_output=True, check=False).stdout
    lines = os.fsdecode(listing).splitlines()
    roots = (Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree "))
    return [path for root in (folder, *roots) for path in _absolute_paths(root)]


def _claude_projects() -> Path:
    return _home("CLAUDE_CONFIG_DIR", ".claude") / "projects"


def _codex_sessions() -> Path:
    return _home("CODEX_HOME", ".codex") / "sessions"


def _session_logs(projects: Path, project: str) -> Iterable[Path]:
    return (log for log in projects.glob(f"{project}/*.jsonl") if not log.name.startswith("agent-"))


def _home(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or f"~/{default}"))  # noqa: PTH111 - never raises


def _absolute_paths(folder: Path) -> list[str]:
    return list(dict.fromkeys((str(folder.resolve()), str(folder.absolute()))))


def _newest_first(logs: Iterable[Path]) -> list[Path]:
    return sorted(filter(Path.is_file, logs), key=lambda log: (log.stat().st_mtime_ns, log), reverse=True)
