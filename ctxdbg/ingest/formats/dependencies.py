"""Records which files a result was read from, so that the cache can tell when it is out of date."""

import hashlib
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import xxhash

FileFinder = Callable[[], Iterable[Path]]
"""A function that finds files. It is stored in the cache and run again later, so it must be picklable."""

_CLOCK_RESOLUTION_NS = 2_000_000_000


class FileState(NamedTuple):
    path: Path
    status: tuple[int, ...]
    """The inode, size, ctime and mtime."""
    digest: str
    """Set only if the file was just written, because a second write might then not change its mtime."""

    @classmethod
    def of(cls, path: Path) -> Self:
        status = _status(path)
        just_written = bool(status) and time.time_ns() - status[-1] < _CLOCK_RESOLUTION_NS
        return cls(path, status, _digest(path) if just_written else "")

    def is_current(self) -> bool:
        return _status(self.path) == self.status and (not self.digest or _digest(self.path) == self.digest)


class Dependency(NamedTuple):
    """A search for files, and the state of the files that it returned."""

    finder: FileFinder
    states: tuple[FileState, ...]

    @classmethod
    def of(cls, finder: FileFinder) -> Self:
        return cls(finder, tuple(map(FileState.of, finder())))

    @property
    def paths(self) -> list[Path]:
        return [state.path for state in self.states]

    def is_current(self) -> bool:
        return list(self.finder()) == self.paths and all(state.is_current() for state in self.states)


def existing_files(*paths: Path) -> list[Path]:
    files = []
    for path in paths:
        with suppress(OSError, ValueError):  # A name from a trace may be too long for the file system.
            if path.is_file():
                files.append(path)
    return files


def _status(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns


def _digest(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
    return ""
