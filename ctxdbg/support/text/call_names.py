"""Gives a tool call a readable name, from its file, command or query."""

import re
from functools import lru_cache

from ctxdbg.model import Block
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import as_dict, as_text, structure
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.shell import base_name

_FILE_KEYS = ("file_path", "filePath", "absolute_path", "notebook_path", "target_file", "filename", "file")
_SUBJECT_KEYS = ("command", "cmd", "query", "pattern", "url", "path", "description", "subject", "prompt")
_SHELLS = ("bash", "sh", "zsh", "powershell", "pwsh")
_PATCHED_FILE = lazy_regex(r"^\*\*\* \w+ File: (.+)$", re.MULTILINE)
_LEADING_CD = lazy_regex(r"""\s*cd\s+("[^"]*"|'[^']*'|\S+)\s*(?:&&|;|\n)""")
_MAX_LENGTH = 48


def call_name(call: Block) -> str:
    """Return a name such as `Read explain.go`. It is trace text, so quote it in a finding."""
    return f"{call.name} {target_of(call)}".strip()


@lru_cache(maxsize=1024)
def target_of(call: Block) -> str:
    """Return the file's name, the command or the query on one short line. It may be empty."""
    if path := file_of(call):
        return excerpt(base_name(path), _MAX_LENGTH)
    arguments = structure(call.text)
    if not isinstance(arguments, dict):
        return excerpt(call.text, _MAX_LENGTH)
    named = (_as_line(arguments.get(key)) for key in _SUBJECT_KEYS)
    return excerpt(next(filter(None, named), "") or _plain_values(arguments), _MAX_LENGTH)


def file_of(call: Block) -> str:
    """Return the path of the file that a call reads or writes, or an empty string."""
    arguments = structure(call.text)
    if not isinstance(arguments, dict):
        patched = _PATCHED_FILE.search(call.text)
        return patched[1].strip() if patched else ""
    # If there is a pattern or a query, `path` only says where to search.
    keys = _FILE_KEYS if arguments.keys() & {"pattern", "query"} else (*_FILE_KEYS, "path")
    return next((path for key in keys if isinstance(path := arguments.get(key), str) and path), "")


def command_of(call: Block) -> str:
    """Return the shell command that a call runs, without a leading `cd`, or an empty string."""
    arguments = as_dict(structure(call.text))
    return _as_line(arguments.get("command") or arguments.get("cmd")).strip()


def folder_of(call: Block) -> str:
    """Return the folder in which a call runs its command, or an empty string."""
    arguments = as_dict(structure(call.text))
    cd = _LEADING_CD.match(as_text(arguments.get("command") or arguments.get("cmd")))
    return cd[1] if cd else as_text(arguments.get("workdir"))


def _as_line(value: object) -> str:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        through_shell = len(value) == 3 and base_name(value[0]).removesuffix(".exe") in _SHELLS
        value = value[2] if through_shell else " ".join(value)
    if not isinstance(value, str):
        return ""
    cd = _LEADING_CD.match(value)
    return value[cd.end() :] if cd else value


def _plain_values(arguments: dict[str, object]) -> str:
    """A number gets its argument's name, because alone it says nothing."""
    return " ".join(
        value[:_MAX_LENGTH] if isinstance(value, str) else f"{key}={value}"
        for key, value in arguments.items()
        if type(value) in (str, int, float)
    )
