"""Finds the files in which a session's sub-agents are logged, and what each was asked to do."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ctxdbg.ingest.formats.file import first_records
from ctxdbg.model import MAIN, Call, replace
from ctxdbg.support.text.json import as_dict, as_text, structure

_PATTERN = "agent-*.jsonl*"
_SPAWNING_TOOLS = ("Task", "Agent")


def is_subagent_file(path: Path) -> bool:
    return path.match(_PATTERN)


def subagent_files(main_log: Path, sessions: Collection[str]) -> list[Path]:
    found: list[Path] = []
    with suppress(OSError, ValueError):  # a session id need not be a name that the file system takes
        if not sessions or not main_log.is_file():
            return []
        folder = main_log.parent
        siblings = _siblings(folder, folder.resolve(), folder.stat().st_mtime_ns)
        for session in sessions:
            found += siblings.get(session, ())
            if session == Path(session).name != "..":
                found += sorted((folder / session / "subagents").rglob(_PATTERN))
    return found


@lru_cache(maxsize=1)
def _siblings(folder: Path, *_identity: object) -> dict[str, list[Path]]:
    """Older versions keep the sub-agents of all sessions in one folder, so it is looked through once."""
    by_session = defaultdict(list)
    for file in sorted(folder.glob(_PATTERN)):
        session = next(filter(None, (record.get("sessionId") for record in first_records(file))), "")
        by_session[as_text(session)].append(file)
    return by_session


def with_tasks(calls: list[Call]) -> list[Call]:
    """A sub-agent opens with the prompt of the tool call that started it."""
    spawns = (
        as_dict(structure(block.text))
        for call in calls
        for block in call.reply.blocks or ()
        if block.name in _SPAWNING_TOOLS
    )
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
