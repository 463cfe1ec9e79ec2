"""Loads what installed packages add. `ctxdbg.plugins` is the interface that they are written against."""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ctxdbg.support.text.display import excerpt

RULES, READERS = "ctxdbg.rules", "ctxdbg.readers"


class Plugins(NamedTuple):
    loaded: dict[str, Any]
    """By the plug-in's name."""
    broken: list[str]
    """A sentence on each that could not be used."""
    files: list[Path]
    """The files that their behaviour may depend on."""


def load(group: str, admit: Callable[[Any], None]) -> Plugins:
    """Hand each of a group's objects to `admit`, which raises if it will not do."""
    plugins = Plugins({}, [], [])
    for entry in sorted(_installed().select(group=group), key=lambda entry: entry.name):
        name = f"{entry.name} ({entry.value})"
        already_imported = set(sys.modules)
        try:
            admit(found := entry.load())
        except (Exception, SystemExit) as error:
            plugins.broken.append(failure(name, error))
        else:
            plugins.loaded[name] = found
            plugins.files.extend(_files_of(entry.module, sys.modules.keys() - already_imported))
    return plugins


def _files_of(module: str, imported_with_it: set[str]) -> list[Path]:
    """Return a plug-in's package, or the modules beside it, and the helper modules that it imports."""
    top = sys.modules[module.partition(".")[0]]
    if folders := getattr(top, "__path__", None):
        nearby = [file for folder in folders for file in Path(folder).rglob("*.*") if file.suffix != ".pyc"]
    else:
        nearby = list(Path(top.__file__ or "").parent.glob("*.py"))
    # Which of our own and Python's modules are new depends on the command, and they are no helpers.
    ignored = {"ctxdbg", *sys.stdlib_module_names}
    helpers = (sys.modules[name] for name in imported_with_it if name.partition(".")[0] not in ignored)
    files = filter(None, (getattr(helper, "__file__", None) for helper in helpers))
    return sorted({*nearby, *map(Path, files)})


def failure(name: str, error: BaseException) -> str:
    return f"the plug-in {name} is broken: {type(error).__name__}: {excerpt(str(error), 200)}"


@cache
def _installed() -> Any:
    from importlib.metadata import entry_points

    return entry_points()
