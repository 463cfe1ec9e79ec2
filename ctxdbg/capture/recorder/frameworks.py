"""Reads session and agent names from LangGraph and the OpenAI Agents SDK."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from .notices import warn_on_error
from .patching import when_imported, wrap_method

Labels = dict[str, str]

_run: ContextVar[Labels | None] = ContextVar("ctxdbg_agents_run", default=None)
"""The labels of the Agents SDK's run that this task is in."""


def framework_labels() -> Labels:
    return _langgraph_labels() | (_run.get() or {})


def follow_agents_sdk() -> None:
    """Its spans name the agent even while tracing is off. Only its runner knows the session."""

    def tap_runner(module: Any) -> None:
        for method in ("run", "run_sync", "run_streamed"):
            wrap_method(module.AgentRunner, method, _labelled_run)

    def tap_spans(module: Any) -> None:
        wrap_method(module.Scope, "set_current_span", _noting_agent)

    when_imported("agents.run", lambda module: tap_runner(module) if hasattr(module, "AgentRunner") else None)
    when_imported("agents.tracing.scope", tap_spans)


def _labelled_run(run: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(*args: Any, **options: Any) -> Any:
        with _in_run(options):
            return run(*args, **options)

    async def async_wrapper(*args: Any, **options: Any) -> Any:
        with _in_run(options):
            return await run(*args, **options)

    return async_wrapper if inspect.iscoroutinefunction(run) else wrapper


@contextmanager
def _in_run(options: dict[str, Any]) -> Iterator[None]:
    outer = _run.get()
    with warn_on_error("read the Agents SDK's labels"):
        _run.set(_run_labels(options, outer or {}))
    try:
        yield
    finally:
        _run.set(outer)


def _run_labels(options: dict[str, Any], outer: Labels) -> Labels:
    """A run inside another, as of an agent that is called as a tool, is a sub-agent in its session."""
    config, trace = options.get("run_config"), sys.modules["agents.tracing"].get_current_trace()
    names = (
        outer.get("session_id"),
        getattr(options.get("session"), "session_id", None),
        options.get("conversation_id"),
        config.get("group_id") if isinstance(config, dict) else getattr(config, "group_id", None),
        getattr(trace, "group_id", None),
    )
    parent = outer.get("agent") or outer.get("parent_agent")
    return non_empty_labels(session_id=next(filter(None, names), None), parent_agent=parent)


def _noting_agent(set_current_span: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(span: Any) -> Any:
        data, labels = getattr(span, "span_data", None), _run.get()
        if labels is not None and getattr(data, "type", None) == "agent":
            _run.set(labels | non_empty_labels(agent=getattr(data, "name", None)))
        return set_current_span(span)

    return wrapper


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
    return non_empty_labels(
        session_id=known.get("thread_id"),
        user_id=known.get("user_id"),
        agent=subgraphs[-1] if subgraphs else None,
        parent_agent=["main", *subgraphs][-2] if subgraphs else None,
        step=known.get("langgraph_node"),
    )


def non_empty_labels(**labels: object) -> Labels:
    return {key: str(value) for key, value in labels.items() if value is not None}
