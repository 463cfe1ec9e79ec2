"""The file that a run is recorded in. Several threads, processes and runs may append to it at once."""

from __future__ import annotations

import json
import os
import stat
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from .notices import has_failed, warn_on_error

FORMAT_VERSION = 1
_OWNER_ONLY = 0o600

# Re-entrant, because the garbage collector may finish an abandoned stream in the middle of a write.
_writing = threading.RLock()


class TraceWriter:
    def __init__(self, path: str | os.PathLike[str], run_id: str | None = None) -> None:
        self.path = Path(os.path.realpath(path))  # the program may change its folder
        self.run_id = run_id or os.urandom(8).hex()
        self._action = f"record to {self.path}"
        self._opening = to_json({"ctxdbg": FORMAT_VERSION, "run_id": self.run_id})[:-1] + b","
        self._size_before = 0

    def prepare(self) -> bool:
        """Create the file or make it private. If it cannot take a trace, warn and return False."""
        with warn_on_error(self._action), self._opened() as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise OSError("it is not a regular file")
            file.seek(0)
            if file.read(64).lstrip()[:1] not in (b"", b"{"):
                raise OSError("it holds something other than JSON Lines")
            with suppress(PermissionError):  # it is another user's, who chose to share it
                self.path.chmod(_OWNER_ONLY)
            self._size_before = file.seek(0, os.SEEK_END)
            return True
        return False

    def append(self, call: bytes) -> None:
        """Add a JSON object as one line, headed by the format's version and the run."""
        line = self._opening + call[1:] + b"\n"
        with warn_on_error(self._action), _writing, self._opened() as file:
            _lock(file)
            if size := file.seek(0, os.SEEK_END):
                file.seek(size - 1)
                if file.read(1) != b"\n":  # a writer was killed: keep its torn line apart from this one
                    line = b"\n" + line
            while line:
                line = line[file.write(line) :]

    def is_untouched(self) -> bool:
        """Tell whether nothing was added since `prepare`, for lack of calls and not through a failure."""
        with suppress(OSError):
            return self.path.stat().st_size == self._size_before and not has_failed(self._action)
        return False

    def count_calls(self) -> int:
        """Count what all processes of this run have written since `prepare`."""
        with suppress(OSError), self.path.open("rb") as file:
            file.seek(self._size_before)
            return sum(line.startswith(self._opening) and line.endswith(b"\n") for line in file)
        return 0

    def _opened(self) -> BinaryIO:
        # Opened for each line: a descriptor kept open would be inherited, closed or reused by the program.
        return open(self.path, "a+b", buffering=0, opener=_open_private)


def to_json(value: Any) -> bytes:
    # A lone surrogate comes out as its JSON escape.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, _OWNER_ONLY)


def _lock(file: BinaryIO) -> None:
    """Keep other processes out until the file is closed."""
    with suppress(OSError):  # a file system without locks still appends each write in one piece
        if sys.platform != "win32":
            import fcntl

            fcntl.lockf(file, fcntl.LOCK_EX)


def _renew_lock() -> None:
    global _writing
    _writing = threading.RLock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_renew_lock)  # the thread that held it is not in the child
