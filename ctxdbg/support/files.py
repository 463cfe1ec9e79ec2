"""Writes files atomically, so that a reader never sees a partly written file."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ctxdbg.errors import UsageError


@contextmanager
def replacing(path: str | Path, *, inputs: Iterable[str] = (), private: bool = False) -> Iterator[IO[bytes]]:
    """Yield a temporary file that replaces `path` on success. Refuse to overwrite any of `inputs`."""
    target = Path(path).resolve()
    if target.exists() and any(Path(name).exists() and target.samefile(name) for name in inputs):
        raise UsageError(
            f"{path} is the trace itself, and ctxdbg never overwrites a trace", "Choose another name."
        )
    if target.exists() and not target.is_file():
        raise UsageError(f"cannot write {path}: it is not a regular file")
    draft = None
    try:
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
        draft = Path(name)
        with os.fdopen(descriptor, "wb") as file:
            yield file
        if not private:
            draft.chmod(target.stat().st_mode if target.exists() else 0o644)
        draft.replace(target)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if draft:
            draft.unlink(missing_ok=True)
