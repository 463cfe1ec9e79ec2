"""Finds the logs that coding agents keep of their work in a folder."""

import os
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ctxdbg.errors import InputError
from ctxdbg.ingest.formats.file import HEAD_RECORDS, first_records
from ctxdbg.support.text.json import Json, as_text, dig
from ctxdbg.support.text.regex import lazy_regex

_LONGEST_PROJECT_NAME = 200  # Claude Code cuts a longer name here, and adds a hash
_ROLLOUTS = "rollout-*.jsonl*"
_NOT_ALPHANUMERIC = lazy_regex("[^a-zA-Z0-9]")


def all_claude_logs() -> list[Path]:
    """Return the log of every Claude Code session, newest first. Each brings its sub-agents' when read."""
    return _newest_first(_session_logs(_claude_projects(), "*"))


def all_codex_logs() -> list[Path]:
    """Return every Codex rollout, newest first: also those of sub-agents, and the archived ones."""
    folders = (_codex_sessions(), _codex_sessions().with_name("archived_sessions"))
    return _newest_first(log for folder in folders for log in folder.rglob(_ROLLOUTS))


def project_claude_logs(folder: Path) -> list[Path]:
    """Return the logs of the sessions that began in this folder, in its git worktrees, or below those."""
    roots = _worktrees(folder)
    names = {_NOT_ALPHANUMERIC.sub("-", root)[:_LONGEST_PROJECT_NAME] for root in roots}
    # The name also fits `app-old` beside `app`, so each log is asked where it began.
    logs = {log for name in names for log in _session_logs(_claude_projects(), f"{name}*")}
    started = ((log, _first_folder(first_records(log))) for log in logs if log.is_file())
    return sorted(
        log for log, cwd in started if _is_inside(cwd, roots) or (not cwd and log.parent.name in names)
    )


def project_codex_logs(folder: Path) -> list[Path]:
    """Like `project_claude_logs`. The rollouts of sub-agents are among them."""
    roots = _worktrees(folder)
    started = ((log, dig(next(first_records(log), None), "payload", "cwd")) for log in all_codex_logs())
    return sorted(log for log, cwd in started if _is_inside(as_text(cwd), roots))


def logs_of_session(folder: Path, id_start: str, *, claude: bool, codex: bool) -> list[Path]:
    """Return the project's logs of the sessions whose id starts so. Both agents name a log by that id."""
    logs = [log for log in (project_claude_logs(folder) if claude else ()) if log.name.startswith(id_start)]
    for log in project_codex_logs(folder) if codex else ():
        if f"-{id_start}" in log.name:
            logs += codex_family(log)
    return list(dict.fromkeys(logs))


def newest_claude_log(folder: Path) -> Path:
    """Return the log of the Claude Code session that last got an answer in this working folder."""
    projects = _claude_projects()
    names = [_NOT_ALPHANUMERIC.sub("-", spelling) for spelling in _spellings(folder)]
    logs = _newest_first(log for name in names for log in _session_logs(projects, _project_pattern(name)))
    if (found := _best_for(folder, logs)) is None:
        raise InputError(
            f"no Claude Code log for {folder}: looked in {projects / names[0]}",
            "Run this in the folder where you started Claude Code, set CLAUDE_CONFIG_DIR, or name the log.",
        )
    return found


def newest_codex_log(folder: Path) -> Path:
    """Return the log of the Codex session that last ran in this working folder."""
    sessions = _codex_sessions()
    for log in _newest_first(sessions.rglob(_ROLLOUTS)):
        header = next(first_records(log), None)
        is_subagent = dig(header, "payload", "source", "subagent") is not None
        if dig(header, "payload", "cwd") in _spellings(folder) and not is_subagent:
            return log
    raise InputError(
        f"no Codex log for {folder}: looked in {sessions}",
        "Run this in the folder where you started Codex, set CODEX_HOME, or name the log.",
    )


def codex_family(log: Path) -> list[Path]:
    """Return a rollout with the others of its session: those before a rewind, and its sub-agents'."""
    identity = as_text(dig(next(first_records(log), None), "payload", "id"))
    rollouts = sorted(_codex_sessions().rglob(_ROLLOUTS), key=lambda file: file.name)  # by when they began
    own = [file for file in rollouts if file == log or (identity and f"-{identity}" in file.name)]
    family, threads = dict.fromkeys(own or [log]), {identity}
    for later in rollouts[rollouts.index(own[0]) :] if own else ():
        header = dig(next(first_records(later), None), "payload")
        parent = as_text(dig(header, "source", "subagent", "thread_spawn", "parent_thread_id"))
        if parent and parent in threads:
            family[later] = None
            threads.add(as_text(dig(header, "id")))
    return list(family)


def _best_for(folder: Path, logs: list[Path]) -> Path | None:
    """Folders such as my.app and my-app, or any two with Chinese names of one length, share a project.

    A log that names another folder is still the best guess where none names this one: projects move.
    """
    elsewhere = None
    for log in logs:
        head = list(first_records(log))
        if _was_answered(head):
            if _started_in(head, folder):
                return log
            elsewhere = elsewhere or log
    return elsewhere


def _was_answered(head: list[Json]) -> bool:
    """Pass over files of titles alone, and sessions that were closed without an answer."""
    return len(head) == HEAD_RECORDS or any(record.get("type") == "assistant" for record in head)


def _started_in(head: list[Json], folder: Path) -> bool:
    started_in = _first_folder(head)
    return not started_in or _is_inside(started_in, _spellings(folder))


def _first_folder(head: Iterable[Json]) -> str:
    return next((as_text(record["cwd"]) for record in head if record.get("cwd")), "")


def _is_inside(path: str, folders: Iterable[str]) -> bool:
    return any(map(Path(path).is_relative_to, folders))


def _worktrees(folder: Path) -> list[str]:
    """Return the folder, and every worktree of the repository that it is in."""
    listing = b""
    with suppress(OSError):  # Git may not be installed.
        command = ["git", "-C", str(folder), "worktree", "list", "--porcelain"]
        listing = subprocess.run(command, capture_output=True, check=False).stdout
    lines = os.fsdecode(listing).splitlines()
    roots = (Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree "))
    return [spelling for root in (folder, *roots) for spelling in _spellings(root)]


def _claude_projects() -> Path:
    return _home("CLAUDE_CONFIG_DIR", ".claude") / "projects"


def _codex_sessions() -> Path:
    return _home("CODEX_HOME", ".codex") / "sessions"


def _session_logs(projects: Path, project: str) -> Iterable[Path]:
    return (log for log in projects.glob(f"{project}/*.jsonl") if not log.name.startswith("agent-"))


def _home(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or f"~/{default}"))  # noqa: PTH111 - never raises


def _spellings(folder: Path) -> list[str]:
    return list(dict.fromkeys((str(folder.resolve()), str(folder.absolute()))))


def _project_pattern(name: str) -> str:
    return name if len(name) <= _LONGEST_PROJECT_NAME else f"{name[:_LONGEST_PROJECT_NAME]}*"


def _newest_first(logs: Iterable[Path]) -> list[Path]:
    return sorted(filter(Path.is_file, logs), key=lambda log: (log.stat().st_mtime_ns, log), reverse=True)
