"""Reads a rollout's header: which session it belongs to, and which other rollout its history starts in."""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path

from ctxdbg.errors import InputError
from ctxdbg.ingest.dialects import read_tools
from ctxdbg.ingest.formats.base import Source
from ctxdbg.ingest.formats.transcript import RunNames
from ctxdbg.ingest.records import Record, open_lines, split_records
from ctxdbg.model import MAIN, Block, Labels, replace
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, dicts, dig

_FIELDS = {"project": ("cwd",), "version": ("cli_version",), "branch": ("git", "branch")}
_FOLDERS = ("sessions", "archived_sessions")
_MOST_BASES = 100


def labels_of(source: Source, header: Json) -> Labels:
    thread_id = as_text(header.get("id"))
    fields = tuple((name, as_text(value)) for name, keys in _FIELDS.items() if (value := dig(header, *keys)))
    spawn = as_dict(dig(header, "source", "subagent", "thread_spawn"))
    if parent := as_text(spawn.get("parent_thread_id")):
        name = as_text(spawn.get("agent_nickname") or spawn.get("agent_role")) or "agent"
        task = as_text(spawn.get("agent_path")).rpartition("/")[2].replace("_", " ")
        agent = name + agent_suffix(thread_id)
        return Labels(parent, agent=agent, parent_agent=MAIN, task=task, fields=fields)
    return replace(Labels(thread_id) if thread_id else RunNames(source).next(), agent=MAIN, fields=fields)


def agent_suffix(thread_id: str) -> str:
    return f"-{thread_id[-6:]}"


def application_tools(header: Json) -> list[Block]:
    """Return the tools that the application around Codex adds. Codex does not log its built-in tools."""
    groups = dicts(header.get("dynamic_tools"))
    tools = (tool for group in groups for tool in dicts(group.get("tools", [group])))
    loaded = (tool for tool in tools if not tool.get("deferLoading"))
    return read_tools([tool | {"parameters": tool.get("inputSchema")} for tool in loaded])


def inherited_records(source: Source, header: Json) -> list[Record] | None:
    """Return the records from older rollouts, as after a rewind, or None if they are missing."""
    records: list[Record] = []
    for _ in range(_MOST_BASES):
        if not (base := as_dict(header.get("history_base"))):
            return records
        finder = partial(_rollout_named, as_text(base.get("thread_id")), Path(source.path).absolute())
        file = next(iter(source.find_files(finder)), None)
        try:
            earlier = list(_start_of(file, as_count(base.get("end_ordinal_exclusive")) or 0)) if file else []
        except InputError:
            return None
        if not earlier:
            return None
        records, header = earlier + records, as_dict(earlier[0].value.get("payload"))
    return None


def _start_of(file: Path, end: int) -> Iterator[Record]:
    records = (item for item in split_records(open_lines(str(file))) if isinstance(item, Record))
    return takewhile(lambda record: (as_count(record.value.get("ordinal")) or 0) < end, records)


def _rollout_named(thread_id: str, near: Path) -> list[Path]:
    """Find a thread's rollout. Its name ends with `-<id>`, or with `_<id>` if a rewind created it."""
    home = next((folder.parent for folder in near.parents if folder.name in _FOLDERS), None)
    elsewhere = (file for name in _FOLDERS if home for file in (home / name).rglob("rollout-*"))
    for files in (near.parent.glob("rollout-*"), elsewhere):
        for file in files:
            if file != near and file.name.partition(".")[0].endswith((f"-{thread_id}", f"_{thread_id}")):
                return [file]
    return []
