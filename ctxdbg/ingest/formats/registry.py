"""Finds the built-in readers and those of plug-ins, and picks one for a file by its content."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from ctxdbg.errors import CtxdbgError, InputError, RecordError, UsageError, did_you_mean
from ctxdbg.ingest.formats import readers
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.model import Call, replace
from ctxdbg.support import entry_points
from ctxdbg.support.text.json import Json


def all_formats() -> dict[str, Format]:
    return {format_.name: format_ for format_ in _formats()}


@cache
def format_named(name: str) -> Format:
    if format_ := next((format_ for format_ in _formats() if format_.name == name), None):
        return format_
    hints = [did_you_mean(name, all_formats()), *reader_plugins().broken]
    raise UsageError(f"unknown input format {name}", *hints)


def detect(sample: Sequence[Json], report: Callable[[str], None] | None = None) -> Format | None:
    """Return the first format with the highest score. An error in a plug-in's `score` goes to `report`."""
    best, highest = None, Score.NO
    for format_ in _formats():
        try:
            score = format_.score(sample)
        except _ScorerError as error:
            if report:
                report(str(error))
        else:
            if score == Score.CERTAIN:
                return format_
            if score > highest:
                best, highest = format_, score
    return best


@cache
def reader_plugins() -> entry_points.Plugins:
    taken: set[str] = set()

    def admit(format_: Any) -> None:
        if not isinstance(format_, Format):
            raise TypeError("it is not a Format")
        if format_.name in taken or any(format_.name == other.name for other in _built_in()):
            raise ValueError(f"another reader has the name {format_.name}")
        taken.add(format_.name)

    return entry_points.load(entry_points.READERS, admit)


def _formats() -> Iterator[Format]:
    """Yield the plug-ins' formats first, so that they win a tie."""
    yield from (_guarded(name, format_) for name, format_ in reader_plugins().loaded.items())
    yield from _built_in()


def _built_in() -> Iterator[Format]:
    """Import each reader only when the caller reaches it, to keep start-up fast."""
    return map(_import_format, _reader_modules())


@cache
def _reader_modules() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(readers.__path__, f"{readers.__name__}.")]


@cache
def _import_format(module: str) -> Format:
    format_: Format = importlib.import_module(module).FORMAT
    return format_


class _ScorerError(Exception):
    pass


def _guarded(name: str, format_: Format) -> Format:
    """Wrap a plug-in's format, so that any error in it is reported with the plug-in's name."""

    def score(sample: Sequence[Json]) -> Score:
        try:
            return Score(format_.score(sample))
        except Exception as error:
            raise _ScorerError(entry_points.failure(name, error)) from error

    def read(source: Source) -> Iterator[Call]:
        try:
            for call in format_.read(source):
                if not isinstance(call, Call):
                    raise TypeError(f"it yielded a {type(call).__name__}, not a Call")
                yield call
        except (CtxdbgError, RecordError):
            raise
        except Exception as error:
            raise InputError(f"{source.path}: {entry_points.failure(name, error)}") from error

    return replace(format_, score=score, read=read)
