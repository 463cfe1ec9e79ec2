"""Opens a trace by its name, which is a file, standard input, or a URL that fsspec supports."""

import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from ctxdbg.errors import InputError

STDIN = "-"

# Each of these packages also installs fsspec.
_STORE_PACKAGES = {"s3": "s3fs", "gs": "gcsfs", "gcs": "gcsfs", "az": "adlfs", "abfs": "adlfs"}

_in_memory_file: ContextVar[tuple[str, bytes] | None] = ContextVar("in_memory_file", default=None)


def is_url(path: str) -> bool:
    return "://" in path and re.match(r"[a-z][a-z0-9+]+(::[a-z0-9]+)*://", path) is not None


@contextmanager
def reading_from_memory(path: str, content: bytes | None) -> Iterator[None]:
    """Make `open_bytes(path)` return `content`, such as a part of the file or the data from a pipe."""
    token = _in_memory_file.set(None if content is None else (path, content))
    try:
        yield
    finally:
        _in_memory_file.reset(token)


def open_bytes(path: str) -> AbstractContextManager[IO[bytes]]:
    if (in_memory := _in_memory_file.get()) and in_memory[0] == path:
        return BytesIO(in_memory[1])
    if path == STDIN:
        return nullcontext(sys.stdin.buffer)
    if is_url(path):
        store, name = _locate(path)
        return store.open(name, "rb")  # type: ignore[no-any-return]
    return Path(path).open("rb")


def size_of_file(path: str) -> int:
    """Return the size in bytes, or 0 if it is unknown, as for a pipe."""
    if is_url(path):
        store, name = _locate(path)
        return store.size(name) or 0
    return Path(path).stat().st_size if path != STDIN and Path(path).is_file() else 0


def urls_under(url: str) -> list[str] | None:
    """Return the files in a folder, or None if the URL names a file."""
    store, name = _locate(url)
    try:
        return None if store.isfile(name) else [store.unstrip_protocol(file) for file in store.find(name)]
    except OSError as error:
        raise InputError(f"{url}: {error.strerror or error}") from None


def _locate(url: str) -> tuple[Any, str]:
    try:
        from fsspec import url_to_fs

        return url_to_fs(url)  # type: ignore[no-any-return]
    except ImportError as error:
        from ctxdbg.support.extras import install_hint

        package = _STORE_PACKAGES.get(url.partition("://")[0], "fsspec")
        raise InputError(f"{url}: {error}", install_hint(package)) from None
    except ValueError as error:
        raise InputError(f"{url}: {error}") from None
