"""Keeps results between runs, in the user's cache folder. It is always safe to delete."""

import os
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from msgspec import Struct
from platformdirs import user_cache_path

from ctxdbg.errors import UsageError
from ctxdbg.support.files import replacing
from ctxdbg.version import __version__

_DIGEST_BYTES = 16


class DiskCache(Struct, frozen=True):
    """Maps keys to bytes. A key must include every input of its value, except the version of ctxdbg."""

    name: str
    enabled: bool = True
    most_bytes: int = 256 << 20

    def get(self, key: str) -> bytes | None:
        if not self.enabled:
            return None
        with suppress(OSError):
            entry = self._entry(key)
            stored = entry.read_bytes()
            value = stored[_DIGEST_BYTES:]
            if _is_private(entry.parent) and stored[:_DIGEST_BYTES] == _digest(value):
                os.utime(entry)
                return value
        return None

    def put(self, key: str, value: bytes) -> None:
        """Store a value. Write errors are ignored, because they only make the next run slower."""
        if not self.enabled:
            return
        with suppress(OSError, UsageError):
            entry = self._entry(key)
            entry.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            entry.parent.mkdir(mode=0o700, exist_ok=True)
            if _is_private(entry.parent):
                with replacing(entry, private=True) as file:
                    file.write(_digest(value) + value)

    def prune(self) -> None:
        """Delete the least recently used entries until the cache fits its limit. Call it after `put`."""
        if not self.enabled:
            return
        with suppress(OSError):
            entries = [(entry, entry.stat()) for entry in self._folder().iterdir()]
            room = self.most_bytes
            for entry, status in sorted(entries, key=lambda pair: -pair[1].st_mtime_ns):
                room -= status.st_size
                if room < 0:
                    entry.unlink(missing_ok=True)

    def _folder(self) -> Path:
        return user_cache_path("ctxdbg", appauthor=False) / self.name

    def _entry(self, key: str) -> Path:
        return self._folder() / _digest(f"{__version__}\0{key}".encode(errors="surrogatepass")).hex()


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=_DIGEST_BYTES).digest()


def _is_private(folder: Path) -> bool:
    """Entries can quote a trace and are trusted when read, so no other user may read or write them."""
    status = folder.stat()
    return os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
