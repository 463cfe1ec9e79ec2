"""The one place where a trace's name becomes bytes: a file, standard input, or a URL that fsspec knows."""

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

# Each of these installs fsspec too.
_STORE_PACKAGES = {"s3": "s3fs", "gs": "gcsfs", "gcs": "gcsfs", "az": "adlfs", "abfs": "adlfs"}

_stand_in: ContextVar[tuple[str, bytes] | None] = ContextVar("stand_in", default=None)


def is_url(path: str) -> bool:
    return "://" in path and re.match(r"[a-z][a-z0-9+]+(::[a-z0-9]+)*://", path) is not None


@contextmanager
def standing_in(path: str, content: bytes | None) -> Iterator[None]:
    """Let a slice of a file, or what a pipe gave, be read under that file's name."""
    token = _stand_in.set(None if content is None else (path, content))
    try:
        yield
    finally:
        _stand_in.reset(token)


def open_bytes(path: str) -> AbstractContextManager[IO[bytes]]:
    if (held := _stand_in.get()) and held[0] == path:
        return BytesIO(held[1])
    if path == STDIN:
        return nullcontext(sys.stdin.buffer)
    if is_url(path):
        store, name = _locate(path)
        return store.open(name, "rb")  # type: ignore[no-any-return]
    return Path(path).open("rb")


def size_of_file(path: str) -> int:
    """Return 0 for what has no size, such as a pipe."""
    if is_url(path):
        store, name = _locate(path)
        return store.size(name) or 0
    return Path(path).stat().st_size if path != STDIN and Path(path).is_file() else 0


def urls_under(url: str) -> list[str] | None:
    """Return the files in a folder, or None if the URL names a file."""
    store, name = _locate(url)
    try:
        return None if store.isfile(name) else [store.unstrip_protocol(found) for found in store.find(name)]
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
