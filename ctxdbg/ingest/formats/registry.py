"""Finds the readers, ours and those of plug-ins, and picks one for a file by its content."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ctxdbg.errors import CtxdbgError, InputError, RecordError, UsageError, did_you_mean
from ctxdbg.ingest.formats import readers
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.model import Call
from ctxdbg.support import entry_points
from ctxdbg.support.text.json import Json


@cache
def all_formats() -> dict[str, Format]:
    added = (_guarded(name, format_) for name, format_ in reader_plugins().loaded.items())
    return {format_.name: format_ for format_ in added} | _built_in()  # a plug-in wins a tie


def format_named(name: str) -> Format:
    if name not in all_formats():
        hints = [did_you_mean(name, all_formats()), *reader_plugins().broken]
        raise UsageError(f"unknown input format {name}", *hints)
    return all_formats()[name]


def detect(sample: Sequence[Json], report: Callable[[str], None] | None = None) -> Format | None:
    """A plug-in whose scorer raises is passed over, and `report` is told."""
    best, highest = None, Score.NO
    for format_ in all_formats().values():
        try:
            score = format_.score(sample)
        except _ScorerError as error:
            if report:
                report(str(error))
        else:
            if score > highest:
                best, highest = format_, score
    return best


@cache
def reader_plugins() -> entry_points.Plugins:
    taken = set(_built_in())

    def admit(format_: Any) -> None:
        if not isinstance(format_, Format):
            raise TypeError("it is not a Format")
        if format_.name in taken:
            raise ValueError(f"another reader has the name {format_.name}")
        taken.add(format_.name)

    return entry_points.load(entry_points.READERS, admit)


@cache
def _built_in() -> dict[str, Format]:
    names = (module.name for module in pkgutil.iter_modules(readers.__path__))
    found: list[Format] = [importlib.import_module(f"{readers.__name__}.{name}").FORMAT for name in names]
    return {format_.name: format_ for format_ in found}


class _ScorerError(Exception):
    pass


def _guarded(name: str, format_: Format) -> Format:
    """Make whatever goes wrong in a plug-in name it."""

    def score(sample: Sequence[Json]) -> Score:
        try:
            return Score(format_.score(sample))
        except Exception as error:
            raise _ScorerError(entry_points.failure(name, error)) from error

    def read(source: Source) -> Iterator[Call]:
        try:
            for call in format_.read(source):
                if not isinstance(call, Call):
                    raise TypeError(f"it gave a {type(call).__name__}, not a Call")
                yield call
        except (CtxdbgError, RecordError):
            raise
        except Exception as error:
            raise InputError(f"{source.path}: {entry_points.failure(name, error)}") from error

    return replace(format_, score=score, read=read)


def is_likely_companion(path: str) -> bool:
    return any(format_.is_companion and format_.is_companion(Path(path)) for format_ in _built_in().values())
