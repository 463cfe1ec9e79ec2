"""Names a tool call as its user would: by the file, command or query that it is about."""

import re
from functools import lru_cache

from ctxdbg.model import Block
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import as_text, structure
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.shell import base_name

_FILE_KEYS = ("file_path", "filePath", "absolute_path", "notebook_path", "target_file", "filename", "file")
_SUBJECT_KEYS = ("command", "cmd", "query", "pattern", "url", "path", "description", "subject", "prompt")
_SHELLS = ("bash", "sh", "zsh", "powershell", "pwsh")
_PATCHED_FILE = lazy_regex(r"^\*\*\* \w+ File: (.+)$", re.MULTILINE)
_CHANGE_OF_FOLDER = lazy_regex(r"""\s*cd\s+("[^"]*"|'[^']*'|\S+)\s*(?:&&|;|\n)""")
_LONGEST = 48


def call_name(call: Block) -> str:
    """Such as `Read explain.go` or `Bash go test ./...`. It is trace text, so quote it in a finding."""
    return f"{call.name} {target_of(call)}".strip()


@lru_cache(maxsize=1024)
def target_of(call: Block) -> str:
    """The file's name, the command or the query, on one short line. Empty if the call has no arguments."""
    if path := file_of(call):
        return excerpt(base_name(path), _LONGEST)
    arguments = structure(call.text)
    if not isinstance(arguments, dict):
        return excerpt(call.text, _LONGEST)
    named = (_as_line(arguments.get(key)) for key in _SUBJECT_KEYS)
    return excerpt(next(filter(None, named), "") or _plain_values(arguments), _LONGEST)


def file_of(call: Block) -> str:
    """The path of the one file that a call reads or writes, if it is such a call."""
    arguments = structure(call.text)
    if not isinstance(arguments, dict):
        patched = _PATCHED_FILE.search(call.text)
        return patched[1].strip() if patched else ""
    # Beside a pattern or a query, a path only says where to search.
    keys = _FILE_KEYS if arguments.keys() & {"pattern", "query"} else (*_FILE_KEYS, "path")
    return next((path for key in keys if isinstance(path := arguments.get(key), str) and path), "")


def command_of(call: Block) -> str:
    """The shell command that a call runs, without a leading `cd`, if it is such a call."""
    arguments = structure(call.text)
    if not isinstance(arguments, dict):
        return ""
    return _as_line(arguments.get("command") or arguments.get("cmd")).strip()


def folder_of(call: Block) -> str:
    """The folder in which a call asks for its command to be run, if it names one."""
    arguments = structure(call.text)
    if not isinstance(arguments, dict):
        return ""
    moved = _CHANGE_OF_FOLDER.match(as_text(arguments.get("command") or arguments.get("cmd")))
    return moved[1] if moved else as_text(arguments.get("workdir"))


def _as_line(value: object) -> str:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        through_shell = len(value) == 3 and base_name(value[0]).removesuffix(".exe") in _SHELLS
        value = value[2] if through_shell else " ".join(value)
    if not isinstance(value, str):
        return ""
    moved = _CHANGE_OF_FOLDER.match(value)
    return value[moved.end() :] if moved else value


def _plain_values(arguments: dict[str, object]) -> str:
    return " ".join(str(value)[:_LONGEST] for value in arguments.values() if type(value) in (str, int, float))
