"""Patches a module once the program imports it, so that the recorder never imports it for them."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import wraps
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .notices import warn_on_error


def when_imported(name: str, hook: Callable[[ModuleType], None]) -> None:
    """Call the hook now if the module is loaded, and after each later import of it."""
    _WATCHER.hooks[name] = hook
    if _WATCHER not in sys.meta_path:
        sys.meta_path.insert(0, _WATCHER)
    if sys.modules.get(name):
        __import__(name)  # waits, if another thread is halfway through it
        _WATCHER.notify(name, sys.modules[name])


class _Watcher:
    def __init__(self) -> None:
        self.hooks: dict[str, Callable[[ModuleType], None]] = {}
        self._searching: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        # Other import hooks also ask every finder, and would come back here without end.
        if name not in self.hooks or name in self._searching:
            return None
        self._searching.add(name)
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self._searching.discard(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _NotifyingLoader(spec)  # type: ignore[assignment]
        return spec

    def notify(self, name: str, module: ModuleType) -> None:
        with warn_on_error(f"hook into {name}"):
            self.hooks[name](module)


class _NotifyingLoader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        if self._spec.loader is self:  # type: ignore[comparison-overlap]
            self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        _WATCHER.notify(self._spec.name, module)


def wrap_method(owner: type, name: str, wrap: Callable[[Any], Any]) -> None:
    """Replace a method by `wrap(method)`, unless that has been done."""
    method = getattr(owner, name)
    if getattr(method, "_ctxdbg_wrapped", None) is not True:
        wrapper = wraps(method)(wrap(method))
        wrapper.__dict__["_ctxdbg_wrapped"] = True
        setattr(owner, name, wrapper)


_WATCHER = _Watcher()
