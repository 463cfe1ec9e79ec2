"""Remembers the trace last opened from each folder. Losing this costs nothing, so errors are ignored."""

import os
from contextlib import suppress
from pathlib import Path

import xxhash

from ctxdbg.errors import UsageError
from ctxdbg.files import replacing
from ctxdbg.jsonish import as_dict, as_list, as_text, dumps, loads

_VERSION = 1


def remember(paths: list[str], input_format: str | None) -> None:
    with suppress(OSError, RuntimeError, UsageError):
        note = _note_of_this_folder()
        note.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with replacing(note, private=True) as file:
            file.write(dumps({"version": _VERSION, "paths": paths, "input_format": input_format}).encode())


def recall() -> tuple[list[str], str | None]:
    """Return the paths, if they all still exist, and the format that they were read as."""
    with suppress(OSError, RuntimeError, ValueError):
        note = as_dict(loads(_note_of_this_folder().read_bytes()))
        paths = [as_text(path) for path in as_list(note.get("paths"))]
        if note.get("version") == _VERSION and all(Path(path).exists() for path in paths):
            return paths, as_text(note.get("input_format")) or None
    return [], None


def _note_of_this_folder() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".local/state"
    return Path(state, "ctxdbg", f"{xxhash.xxh3_64_hexdigest(os.fsencode(Path.cwd()))}.json")
