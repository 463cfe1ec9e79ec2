"""Loads what installed packages add. `ctxdbg.plugins` is the interface that they are written against."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from ctxdbg.support.text.display import excerpt

RULES, READERS = "ctxdbg.rules", "ctxdbg.readers"


class Plugins(NamedTuple):
    loaded: dict[str, Any]
    """By the plug-in's name."""
    broken: list[str]
    """A sentence on each that could not be used."""


def load(group: str, admit: Callable[[Any], None]) -> Plugins:
    """Hand each of a group's objects to `admit`, which raises if it will not do."""
    plugins = Plugins({}, [])
    for entry in sorted(_installed().select(group=group), key=lambda entry: entry.name):
        name = f"{entry.name} ({entry.value})"
        try:
            admit(found := entry.load())
        except (Exception, SystemExit) as error:
            plugins.broken.append(failure(name, error))
        else:
            plugins.loaded[name] = found
    return plugins


def failure(name: str, error: BaseException) -> str:
    return f"the plug-in {name} is broken: {type(error).__name__}: {excerpt(str(error), 200)}"


@cache
def _installed() -> Any:
    from importlib.metadata import entry_points

    return entry_points()
