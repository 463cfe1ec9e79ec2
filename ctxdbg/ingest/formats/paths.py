"""Expands the paths that the user gives into the list of files to read."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ctxdbg.errors import InputError
from ctxdbg.ingest.records.locations import STDIN, is_url, size_of_file, urls_under
from ctxdbg.support.text.regex import lazy_regex

SUBAGENT_LOGS = "agent-*.jsonl*"

_SUFFIXES = (
    *(".jsonl", ".ndjson", ".json", ".har", ".traj", ".log", ".txt", ".yaml", ".yml", ".csv", ".tsv"),
    *(".eval", ".db", ".sqlite", ".sqlite3", ".gz", ".zst", ".bz2", ".xz"),
)
_NEVER_TRACES = ("node_modules", "__pycache__", "site-packages")
_ROTATED = lazy_regex(r"(.+\.[a-z]+)\.(\d{1,3})(?:\.[a-z]\w{1,2})?")
_NUMBER = lazy_regex(r"(\d{1,18})")


class Candidate(NamedTuple):
    path: str
    named: bool
    """True if the user named this file, so it must be a trace. False if it was found in a folder."""
    rank: int = 0
    """Its position among all files. It orders the calls that have the same time, or no time."""


def expand(paths: Sequence[str]) -> list[Candidate]:
    """Return each file once, sorted by name, so that the order on the command line does not matter."""
    candidates = []
    for path in paths:
        if is_url(path):
            candidates += _at_url(path)
        elif path != STDIN and os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on an overlong name
            candidates += [Candidate(str(file), named=False) for file in files_in(Path(path))]
        elif path == STDIN or os.path.exists(path):  # noqa: PTH110
            candidates.append(Candidate(path, named=True))
        else:
            raise InputError(f"{path}: no such file or folder")
    return rank_files(candidates)


def rank_files(candidates: Iterable[Candidate]) -> list[Candidate]:
    distinct: dict[str, Candidate] = {}
    for candidate in sorted(
        candidates, key=lambda candidate: (_sort_key(candidate.path), not candidate.named)
    ):
        distinct.setdefault(real_name(candidate.path), candidate)
    return [candidate._replace(rank=rank) for rank, candidate in enumerate(distinct.values())]


def is_likely_companion(path: str | Path) -> bool:
    """True for the file name of a Claude Code sub-agent's log, which is read with its session's log."""
    return Path(path).match(SUBAGENT_LOGS)


def real_name(path: str) -> str:
    return path if is_url(path) else os.path.realpath(path)


def _sort_key(path: str) -> tuple[list[list[str | int]], int]:
    """Log rotation renames `app.log` to `app.log.1` and then to `app.log.2`, so the highest is the oldest."""
    rotated = _ROTATED.fullmatch(path)
    name, age = (rotated[1], int(rotated[2])) if rotated else (path, 0)
    return [_natural(part) for part in Path(name).parts], -age


def _at_url(url: str) -> list[Candidate]:
    if (urls := urls_under(url)) is None:
        return [Candidate(url, named=True)]
    wanted = (file for file in urls if could_be_trace(Path(file)) and not Path(file).name.startswith("."))
    return [Candidate(file, named=False) for file in sorted(wanted, key=_natural)]


def files_in(folder: Path, *, recurse: bool = True) -> Iterator[Path]:
    """Yield the files that could be traces, with `call-9` before `call-10`."""
    try:
        entries = sorted(folder.iterdir(), key=lambda entry: _natural(entry.name))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    for entry in entries:
        if entry.name.startswith(".") or entry.name in _NEVER_TRACES:
            continue
        if entry.is_file() and could_be_trace(entry):
            yield entry
        elif recurse and entry.is_dir() and not entry.is_symlink():
            yield from files_in(entry)


def could_be_trace(file: Path) -> bool:
    return not file.suffix or any(suffix.lower() in _SUFFIXES for suffix in file.suffixes)


def _natural(name: str) -> list[str | int]:
    return [int(piece) if position % 2 else piece for position, piece in enumerate(_NUMBER.split(name))]


def size_of(paths: Sequence[str]) -> int:
    """Return the total size of these paths in bytes, as far as it is known."""
    return sum(size_of_file(file.path) for file in expand(paths))
