"""Reads a project's `CLAUDE.md` and `AGENTS.md`, to tell whether a rule is already there."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctxdbg.model import Client
from ctxdbg.pipeline.advice.items import Fix
from ctxdbg.support.text.regex import lazy_regex

CLAUDE_FILE, AGENTS_FILE = "CLAUDE.md", "AGENTS.md"
_FAMILIES = {
    CLAUDE_FILE: (CLAUDE_FILE, "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/*.md"),
    AGENTS_FILE: (AGENTS_FILE, "AGENTS.override.md"),
}
_IMPORT = lazy_regex(r"(?<!\S)@([\w./-]+\.md)\b")
_MOST_BYTES = 1 << 20
_LONGEST_LINE = 1_000


class InstructionLine(NamedTuple):
    family: str
    """The main file that brings it into the context."""
    file: str
    number: int
    text: str
    changed: float
    """When its file was last written."""


def file_read_by(client: Client) -> str:
    return CLAUDE_FILE if client is Client.CLAUDE_CODE else AGENTS_FILE


def read_instructions(folders: Iterable[Path]) -> list[InstructionLine]:
    """Read the instructions of the first folder that has any. A subfolder also has its repository's."""
    for folder in folders:
        with suppress(OSError, ValueError):  # A log may name any folder.
            if lines := [line for place in _up_to_root(folder) for line in _in_folder(place)]:
                return lines
    return []


def lines_stating(fix: Fix, lines: Iterable[InstructionLine]) -> list[InstructionLine]:
    pasted = fix.text.rstrip(".。")
    return [
        line for line in lines if pasted in line.text or (fix.is_stated_in and fix.is_stated_in(line.text))
    ]


def _up_to_root(folder: Path) -> list[Path]:
    places = [folder, *folder.parents]
    root = next((place for place in places if (place / ".git").exists()), folder)
    return places[: places.index(root) + 1]


def _in_folder(folder: Path) -> Iterator[InstructionLine]:
    for family, patterns in _FAMILIES.items():
        files = [file for pattern in patterns for file in sorted(folder.glob(pattern))]
        for file in files:  # The list grows as imports are found.
            if not file.is_file() or not file.resolve().is_relative_to(folder.resolve()):
                continue
            with file.open("rb") as stream:
                text = stream.read(_MOST_BYTES).decode(errors="replace")
            name, changed = file.relative_to(folder).as_posix(), file.stat().st_mtime
            for number, line in enumerate(text.split("\n"), 1):
                yield InstructionLine(family, name, number, line[:_LONGEST_LINE], changed)
            for target in _IMPORT.findall(text) if family == CLAUDE_FILE else ():
                if (imported := Path(os.path.normpath(file.parent / target))) not in files:
                    files += [imported] if imported.is_relative_to(folder) else []
