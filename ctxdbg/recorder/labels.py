"""Whose call it is: what `session` blocks say, and what LangGraph knows."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from .notices import shielded
from .patching import when_imported, wrap_method

Labels = dict[str, str]

_KEYS = ("session_id", "user_id", "agent", "parent_agent", "step")
_given: ContextVar[Labels | None] = ContextVar("ctxdbg_labels", default=None)


@contextmanager
def session(id: object = None, *, user: object = None, agent: object = None) -> Iterator[None]:
    """Label the model calls made in this block, and in the tasks and threads that it starts.

    A block inside another keeps the labels that it does not give, and its agent is a sub-agent of the
    outer one. While nothing is being recorded, this has no effect.
    """
    outer = _given.get() or {}
    labels = outer | _present(session_id=id, user_id=user, agent=agent)
    if "session_id" in outer and labels["session_id"] != outer["session_id"]:
        labels.pop("parent_agent", None)
    elif "agent" in outer and labels["agent"] != outer["agent"]:
        labels["parent_agent"] = outer["agent"]
    with _using(labels):
        yield


def current_labels() -> Labels:
    given = _given.get() or {}
    found: Labels = {}
    with shielded("read LangGraph's labels"):
        found = _langgraph_labels()
    if "agent" in given:
        found.pop("parent_agent", None)
    found |= given
    return {key: found[key] for key in _KEYS if key in found}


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


def _langgraph_labels() -> Labels:
    """Read the configuration of the running node, where `langgraph.config.get_config` finds it."""
    variable = getattr(sys.modules.get("langchain_core.runnables.config"), "var_child_runnable_config", None)
    config = (variable and variable.get()) or {}
    known = {**(config.get("metadata") or {}), **(config.get("configurable") or {})}
    # The namespace reads "subgraph:task|inner:task|node:task", with a bare number for a repeated call.
    levels = known.get("langgraph_checkpoint_ns", "").split("|")
    subgraphs = [level.partition(":")[0] for level in levels if ":" in level][:-1]
    # Agents that are called as tools all run under the node "tools"; their own names tell them apart.
    if subgraphs[-1:] == ["tools"]:
        subgraphs[-1] = known.get("lc_agent_name") or "tools"
    return _present(
        session_id=known.get("thread_id"),
        user_id=known.get("user_id"),
        agent=subgraphs[-1] if subgraphs else None,
        parent_agent=["main", *subgraphs][-2] if subgraphs else None,
        step=known.get("langgraph_node"),
    )


def _present(**labels: object) -> Labels:
    return {key: str(value) for key, value in labels.items() if value is not None}
