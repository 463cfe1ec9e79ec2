"""Finds the readers, and picks one for a file by its content."""

import importlib
import pkgutil
from collections.abc import Sequence
from functools import cache

from ctxdbg.errors import UsageError, did_you_mean
from ctxdbg.formats import readers
from ctxdbg.formats.base import Format, Score
from ctxdbg.text.json import Json


@cache
def all_formats() -> dict[str, Format]:
    names = (module.name for module in pkgutil.iter_modules(readers.__path__))
    found: list[Format] = [importlib.import_module(f"{readers.__name__}.{name}").FORMAT for name in names]
    return {format_.name: format_ for format_ in found}


def format_named(name: str) -> Format:
    if name not in all_formats():
        raise UsageError(f"unknown input format {name}", did_you_mean(name, all_formats()))
    return all_formats()[name]


def detect(sample: Sequence[Json]) -> Format | None:
    scored = ((format_.score(sample), format_) for format_ in all_formats().values())
    score, best = max(scored, key=lambda pair: pair[0])
    return best if score > Score.NO else None
