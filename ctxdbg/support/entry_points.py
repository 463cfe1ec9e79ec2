"""Loads the plug-ins of installed packages. Their public interface is `ctxdbg.plugins`."""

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
    """An error message for each plug-in that could not be loaded."""
    files: list[Path]
    """The files that their behaviour may depend on."""


def load(group: str, register: Callable[[Any], None]) -> Plugins:
    """Load each entry point of a group and pass it to `register`, which raises if it is invalid."""
    plugins = Plugins({}, [], [])
    for entry in sorted(_installed().select(group=group), key=lambda entry: entry.name):
        name = f"{entry.name} ({entry.value})"
        already_imported = set(sys.modules)
        try:
            register(plugin := entry.load())
        except (Exception, SystemExit) as error:
            plugins.broken.append(failure(name, error))
        else:
            plugins.loaded[name] = plugin
            plugins.files.extend(_files_of(entry.module, sys.modules.keys() - already_imported))
    return plugins


def _files_of(module: str, imported_with_it: set[str]) -> list[Path]:
    """Return the files of a plug-in's package or folder, and of the modules that it imports."""
    top = sys.modules[module.partition(".")[0]]
    if folders := getattr(top, "__path__", None):
        nearby = [file for folder in folders for file in Path(folder).rglob("*.*") if file.suffix != ".pyc"]
    else:
        nearby = list(Path(top.__file__ or "").parent.glob("*.py"))
    # Skip ctxdbg and the standard library: which of their modules are new depends on the command.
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
