"""Keeps the results of tasks between runs."""

import pickle
import site
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import xxhash

from ctxdbg.config import Config
from ctxdbg.support.disk_cache import DiskCache

_CHUNK = 1 << 20


def results(config: Config) -> DiskCache:
    return DiskCache("stats", config.cache)


def key_of(config: Config, inputs: Iterable[object]) -> str:
    """Name a result by the settings, the code and the inputs that it rests on."""
    digest = xxhash.xxh3_128(pickle.dumps(config) + _installation())
    for part in inputs:
        digest.update(part if isinstance(part, bytes) else ascii(part).encode())
    return digest.hexdigest()


def recall(config: Config, key: str) -> Any:
    stored = results(config).get(key)
    return stored and pickle.loads(stored)


def keep(config: Config, key: str, result: object) -> None:
    if config.cache:
        results(config).put(key, pickle.dumps(result))


def content_of(path: str) -> tuple[str, str]:
    """Return a file's name and the digest of its bytes. One that cannot be read is its reader's to report."""
    digest = xxhash.xxh3_128()
    with suppress(OSError), Path(path).open("rb", buffering=0) as file:
        while chunk := file.read(_CHUNK):
            digest.update(chunk)
    return path, digest.hexdigest()


@cache
def _installation() -> bytes:
    """Changes when any package is installed, such as newer prices, and when ours or a rule's is edited."""
    from ctxdbg.rules.catalogue import all_rules

    rules = (getattr(sys.modules[rule.__module__], "__file__", None) or "" for rule in all_rules().values())
    ours = sorted(Path(__file__).parents[1].rglob("*.py"))
    paths = [*map(Path, [*site.getsitepackages(), site.getusersitepackages(), *filter(None, rules)]), *ours]
    return str([path.stat().st_mtime_ns for path in paths if path.exists()]).encode()
