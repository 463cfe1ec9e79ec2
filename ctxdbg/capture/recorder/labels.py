"""Labels a call with its session, user and agent, from `session` blocks, frameworks and headers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from .frameworks import Labels, framework_labels, non_empty_labels
from .notices import warn_on_error
from .patching import when_imported, wrap_method

_KEYS = ("session_id", "user_id", "agent", "parent_agent", "step")
_HEADERS = {
    "session_id": (
        *("x-ctxdbg-session", "x-claude-code-session-id", "x-opencode-session-id", "x-opencode-session"),
        *("helicone-session-id", "x-litellm-session-id", "x-session-id", "x-session-affinity"),
        *("session-id", "session_id", "conversation_id"),
    ),
    "user_id": ("x-ctxdbg-user", "helicone-user-id"),
    "agent": ("x-ctxdbg-agent", "x-claude-code-agent-id", "thread-id"),
    "parent_agent": ("x-claude-code-parent-agent-id",),
}
"""Our headers, then those that clients already send. The first one in a request is used."""
_PARENT_HEADERS = ("x-opencode-parent-session-id", "x-parent-session-id", "x-codex-parent-thread-id")
_root_sessions: dict[str, str] = {}
"""The session of each sub-agent seen so far. A header names only the parent, which may be a sub-agent too."""
_given: ContextVar[Labels | None] = ContextVar("ctxdbg_labels", default=None)


@contextmanager
def session(id: object = None, *, user: object = None, agent: object = None) -> Iterator[None]:
    """Label the model calls made in this block, and in the tasks and threads that it starts.

    A block inside another keeps the labels that it does not give, and its agent is a sub-agent of the
    outer one. While nothing is being recorded, this has no effect.
    """
    outer = _given.get() or {}
    labels = outer | non_empty_labels(session_id=id, user_id=user, agent=agent)
    if "session_id" in outer and labels["session_id"] != outer["session_id"]:
        labels.pop("parent_agent", None)
    elif "agent" in outer and labels["agent"] != outer["agent"]:
        labels["parent_agent"] = outer["agent"]
    with _using(labels):
        yield


def current_labels() -> Labels:
    given = _given.get() or {}
    labels: Labels = {}
    with warn_on_error("read a framework's labels"):
        labels = framework_labels()
    if "agent" in given:
        labels.pop("parent_agent", None)
    labels |= given
    return {key: labels[key] for key in _KEYS if key in labels}


def labels_in_headers(headers: Iterable[tuple[str, str]]) -> Labels:
    sent = {name.lower(): value for name, value in headers}
    labels = non_empty_labels(**{key: _first(sent, names) for key, names in _HEADERS.items()})
    if parent := _first(sent, _PARENT_HEADERS):
        return (
            labels | _as_sub_agent(labels, parent) | non_empty_labels(session_id=sent.get("x-ctxdbg-session"))
        )
    if labels.get("agent") == sent.get("session-id"):  # Codex gives its main thread the session's id
        labels.pop("agent", None)
    return labels


def _first(headers: dict[str, str], names: Iterable[str]) -> str | None:
    return next(filter(None, map(headers.get, names)), None)


def _as_sub_agent(labels: Labels, parent: str) -> Labels:
    """A client that gives each sub-agent a session id of its own is recorded as one session with threads."""
    root = _root_sessions.get(parent, parent)
    agent = labels.get("agent") or labels.get("session_id")
    if not agent or agent == parent:
        return non_empty_labels(session_id=root)
    _root_sessions[agent] = root
    return non_empty_labels(session_id=root, agent=agent, parent_agent=None if parent == root else parent)


def carry_labels_into_threads() -> None:
    """Tasks inherit context variables and threads do not, so pass ours to each new thread."""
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
