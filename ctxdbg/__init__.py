"""A debugger for LLM context. The names in `__all__` are the public interface; each loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ctxdbg.version import __version__ as __version__

if TYPE_CHECKING:
    from ctxdbg.api import assert_clean, check, load
    from ctxdbg.capture.recorder import record, session
    from ctxdbg.errors import CtxdbgError
    from ctxdbg.rewrite.policies.policy import Policy

__all__ = ["CtxdbgError", "Policy", "assert_clean", "check", "load", "record", "session"]

_MODULE_OF = {
    "CtxdbgError": "errors",
    "Policy": "rewrite.policies.policy",
    "assert_clean": "api",
    "check": "api",
    "load": "api",
    "record": "capture.recorder",
    "session": "capture.recorder",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
