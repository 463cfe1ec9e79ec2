"""Records which files a result was read from, so that the cache can tell when the result is out of date."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import xxhash

FileFinder = Callable[[], Iterable[Path]]
"""Looks for files. It is stored in the cache and run again later, so it must be picklable."""

_CHUNK_BYTES = 1 << 20
_CLOCK_RESOLUTION_NS = 2_000_000_000


class FileState(NamedTuple):
    path: Path
    status: tuple[int, ...]
    """Its inode, size and times of change."""
    digest: str
    """Set only for a file that was just written: a second write might then leave its times unchanged."""

    @classmethod
    def of(cls, path: Path) -> Self:
        status = _status(path)
        just_written = bool(status) and time.time_ns() - status[-1] < _CLOCK_RESOLUTION_NS
        return cls(path, status, _digest(path) if just_written else "")

    def is_current(self) -> bool:
        return _status(self.path) == self.status and (not self.digest or _digest(self.path) == self.digest)


class Dependency(NamedTuple):
    """A search for files, and the state of those that it found."""

    finder: FileFinder
    found: tuple[FileState, ...]

    @classmethod
    def of(cls, finder: FileFinder) -> Self:
        return cls(finder, tuple(map(FileState.of, finder())))

    @property
    def paths(self) -> list[Path]:
        return [state.path for state in self.found]

    def is_current(self) -> bool:
        return list(self.finder()) == self.paths and all(state.is_current() for state in self.found)


def existing_files(*paths: Path) -> list[Path]:
    found = []
    for path in paths:
        with suppress(OSError, ValueError):  # A name from a trace may be too long for the file system.
            if path.is_file():
                found.append(path)
    return found


def _status(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns


def _digest(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with suppress(OSError), path.open("rb", buffering=0) as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()
