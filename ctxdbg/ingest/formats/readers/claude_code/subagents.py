"""Finds the log files of a session's sub-agents, and the task that each sub-agent was given."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ctxdbg.ingest.formats.file import first_records
from ctxdbg.ingest.formats.paths import SUBAGENT_LOGS
from ctxdbg.model import MAIN, Call, replace
from ctxdbg.support.text.json import as_dict, as_text, structure

_SPAWNING_TOOLS = ("Task", "Agent")


def subagent_files(main_log: Path, sessions: Collection[str]) -> list[Path]:
    files: list[Path] = []
    with suppress(OSError, ValueError):  # A session id may not be a valid file name.
        if not sessions or not main_log.is_file():
            return []
        folder = main_log.parent
        siblings = _siblings(folder, folder.resolve(), folder.stat().st_mtime_ns)
        for session in sessions:
            files += siblings.get(session, ())
            if session == Path(session).name != "..":
                files += sorted((folder / session / "subagents").rglob(SUBAGENT_LOGS))
    return files


@lru_cache(maxsize=1)
def _siblings(folder: Path, *_identity: object) -> dict[str, list[Path]]:
    """Group a folder's sub-agent logs by session. Older versions keep those of all sessions together."""
    by_session = defaultdict(list)
    for file in sorted(folder.glob(SUBAGENT_LOGS)):
        session = next(filter(None, (record.get("sessionId") for record in first_records(file))), "")
        by_session[as_text(session)].append(file)
    return by_session


def with_tasks(calls: list[Call]) -> list[Call]:
    """Label each sub-agent with the task of the tool call whose prompt is its first message."""
    blocks = (block for call in calls for block in call.reply.blocks or ())
    spawns = (as_dict(structure(block.text)) for block in blocks if block.name in _SPAWNING_TOOLS)
    tasks = {as_text(spawn.get("prompt")).strip(): as_text(spawn.get("description")) for spawn in spawns}
    task_of: dict[tuple[str, str], str] = {}
    named = []
    for call in calls:
        labels = call.labels
        if labels.agent != MAIN:
            if (thread := (labels.session, labels.agent)) not in task_of:
                opening = (block.text.strip() for block in call.request.snapshot.blocks())
                task_of[thread] = next(filter(None, map(tasks.get, opening)), "")
            call = replace(call, labels=replace(labels, task=task_of[thread]))
        named.append(call)
    return named
