"""Whose call it is: what `session` blocks say, what the frameworks know, and what the headers say."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from .frameworks import Labels, framework_labels, present
from .notices import shielded
from .patching import when_imported, wrap_method

_KEYS = ("session_id", "user_id", "agent", "parent_agent", "step")
_HEADERS = {
    "session_id": (
        *("x-ctxdbg-session", "x-claude-code-session-id", "x-opencode-session", "helicone-session-id"),
        *("x-litellm-session-id", "x-session-id", "session-id", "session_id", "conversation_id"),
    ),
    "user_id": ("x-ctxdbg-user", "helicone-user-id"),
    "agent": ("x-ctxdbg-agent", "x-claude-code-agent-id", "thread-id"),
    "parent_agent": ("x-claude-code-parent-agent-id",),
}
"""Ours, and those that clients already send. The first that is there counts."""
_given: ContextVar[Labels | None] = ContextVar("ctxdbg_labels", default=None)


@contextmanager
def session(id: object = None, *, user: object = None, agent: object = None) -> Iterator[None]:
    """Label the model calls made in this block, and in the tasks and threads that it starts.

    A block inside another keeps the labels that it does not give, and its agent is a sub-agent of the
    outer one. While nothing is being recorded, this has no effect.
    """
    outer = _given.get() or {}
    labels = outer | present(session_id=id, user_id=user, agent=agent)
    if "session_id" in outer and labels["session_id"] != outer["session_id"]:
        labels.pop("parent_agent", None)
    elif "agent" in outer and labels["agent"] != outer["agent"]:
        labels["parent_agent"] = outer["agent"]
    with _using(labels):
        yield


def current_labels() -> Labels:
    given = _given.get() or {}
    found: Labels = {}
    with shielded("read a framework's labels"):
        found = framework_labels()
    if "agent" in given:
        found.pop("parent_agent", None)
    found |= given
    return {key: found[key] for key in _KEYS if key in found}


def labels_in_headers(headers: Iterable[tuple[str, str]]) -> Labels:
    sent = {name.lower(): value for name, value in headers}
    found = present(
        **{key: next(filter(None, map(sent.get, names)), None) for key, names in _HEADERS.items()}
    )
    if found.get("agent") == sent.get("session-id"):  # Codex gives its main thread the session's id
        found.pop("agent", None)
    return found


def carry_labels_into_threads() -> None:
    """Tasks inherit context variables and threads do not, so hand ours over, and no others."""
    when_imported("threading", lambda module: wrap_method(module.Thread, "start", _labelled_start))
    when_imported(
        "concurrent.futures.thread",
        lambda module: wrap_method(module.ThreadPoolExecutor, "submit", _labelled_submit),
    )


def _labelled_start(start: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(thread: Any, *args: Any, **kwargs: Any) -> Any:
        if labels := _given.get():
            thread.run = partial(_call_with, labels, thread.run)
        return start(thread, *args, **kwargs)

    return wrapper


def _labelled_submit(submit: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(pool: Any, job: Any, /, *args: Any, **kwargs: Any) -> Any:
        if labels := _given.get():
            job = partial(_call_with, labels, job)
        with _using(None):  # a worker that starts now will serve other sessions too
            return submit(pool, job, *args, **kwargs)

    return wrapper


def _call_with(labels: Labels, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with _using(labels):
        return function(*args, **kwargs)


@contextmanager
def _using(labels: Labels | None) -> Iterator[None]:
    before = _given.get()
    _given.set(labels)
    try:
        yield
    finally:
        # A block in a generator may end in another context. `reset` would raise there.
        if _given.get() is labels:
            _given.set(before)
