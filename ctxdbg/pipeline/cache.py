"""Caches scanned sessions between runs."""

import io
import os
import pickle
import site
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import xxhash

from ctxdbg.config import Config
from ctxdbg.config.schema import CheckSettings
from ctxdbg.ingest.formats.dependencies import Dependency
from ctxdbg.ingest.formats.registry import reader_plugins
from ctxdbg.model import replace
from ctxdbg.rules.catalogue import rule_named, rule_plugins
from ctxdbg.support.disk_cache import DiskCache


class CacheEntry:
    """The cache slot of one result. Its key is made of `inputs`, the settings and the installed code."""

    def __init__(self, config: Config, inputs: Iterable[object], *, usable: bool = True) -> None:
        self._store = _store(config)
        self._ignored = frozenset(config.check.ignore)
        self._key = _key(config, inputs) if config.cache and usable else ""

    def recall(self) -> Any:
        """Return the result, or None if there is none or a file that it was read from has changed."""
        if not (stored := self._key and self._store.get(self._key)):
            return None
        ignored, dependencies, result = pickle.loads(stored)
        has_every_rule = ignored <= self._ignored
        is_valid = has_every_rule and all(dependency.is_current() for dependency in dependencies)
        return result if is_valid else None

    def keep(self, result: object, dependencies: Sequence[Dependency] = ()) -> None:
        if self._key:
            self._store.put(self._key, pickle.dumps((self._ignored, dependencies, result)))


def prune(config: Config) -> None:
    _store(config).prune()


def _store(config: Config) -> DiskCache:
    return DiskCache("stats", config.cache)


def _key(config: Config, inputs: Iterable[object]) -> str:
    # Of the `check` settings, only the choice of rules affects a scan. Rules that only give notes are left
    # out of the key, because a scan that ran them can also serve a report that ignores them.
    ignored = tuple(rule for rule in config.check.ignore if not rule_named(rule).only_notes)
    settings = replace(config, check=CheckSettings(select=config.check.select, ignore=ignored))
    pickled = io.BytesIO()
    pickler = pickle.Pickler(pickled)
    pickler.fast = True  # Without the memo, equal settings always give equal bytes.
    pickler.dump(settings)
    digest = xxhash.xxh3_128(pickled.getvalue() + _installation())
    for part in inputs:
        digest.update(part if isinstance(part, bytes) else ascii(part).encode())
    return digest.hexdigest()


@cache
def _installation() -> bytes:
    """This changes when any package is installed, and when our code or a plug-in's code is edited."""
    folders = map(Path, [*site.getsitepackages(), site.getusersitepackages()])
    paths = [*folders, *rule_plugins().files, *reader_plugins().files]
    changed = [path.stat().st_mtime_ns for path in paths if path.exists()]
    plugins = [*rule_plugins().loaded, *reader_plugins().loaded]
    return str([plugins, changed, sum(_source_times(str(Path(__file__).parents[1])))]).encode()


def _source_times(folder: str) -> Iterator[int]:
    """Yield the modification time of each source file. `os.scandir` is five times as fast as pathlib."""
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            yield entry.stat().st_mtime_ns
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _source_times(entry.path)
