"""Decides when a trace id can be used as a session id.

An agent's run is usually one trace. But a chat starts a new trace for each user message, and simple
instrumentation starts one for each call. If those became separate sessions, we could not see what is lost
between them.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from ctxdbg.model import Block, Call, History, Kind, Role

_UNIQUE_TEXT_LENGTH = 80


def groups_of(calls: list[Call], traces: list[str]) -> list[str]:
    """Return each call's `Labels.group`. The calls are in time order, and `traces` has their trace ids."""
    origins = _origins(calls, traces)
    sizes = Counter(traces)
    agents: defaultdict[str, set[str]] = defaultdict(set)
    for call, trace in zip(calls, traces, strict=True):
        agents[origins.get(trace, trace)].add(call.labels.agent)

    def group(trace: str) -> str:
        if trace in origins:  # Linking by content alone would separate an agent from its sub-agents.
            return origins[trace] if len(agents[origins[trace]]) > 1 else ""
        return "" if origins and sizes[trace] == 1 else trace

    return ["" if call.labels.session else group(trace) for call, trace in zip(calls, traces, strict=True)]


def _origins(calls: list[Call], traces: list[str]) -> dict[str, str]:
    """Map each trace of a conversation that spans several traces to the first of them."""
    origins: dict[str, str] = {}
    trace_by_key: dict[Hashable, str] = {}
    published: set[tuple[str, Hashable]] = set()
    for call, trace in zip(calls, traces, strict=True):
        if call.labels.session:
            continue
        for key in () if trace in origins else _lookup_keys(call):
            if (trace, key) in published:
                break
            if earlier := trace_by_key.get(key):
                origins[trace] = origins.setdefault(earlier, earlier)
                break
        for key in _published_keys(call):
            trace_by_key[key] = trace
            published.add((trace, key))
    return origins


def _published_keys(call: Call) -> Iterator[Hashable]:
    """Yield the keys that a later request will have if it continues this call."""
    history = call.request.snapshot.history
    if call.reply.id:
        yield call.reply.id
    if history.last.role is not Role.SYSTEM:
        yield history
    yield from _exchanges(history, call.reply.blocks or ())


def _lookup_keys(call: Call) -> Iterator[Hashable]:
    yield call.request.continues
    for prefix in call.request.snapshot.history.prefixes():
        if prefix.last.role is Role.ASSISTANT:
            yield prefix.before
            yield from _exchanges(prefix.before, prefix.last.blocks)


def _exchanges(history: History, answer: tuple[Block, ...]) -> Iterator[Hashable]:
    """Yield keys for a question and its answer. They still match after trimming or a new system prompt."""
    for block in answer:
        if block.kind in (Kind.TEXT, Kind.TOOL_CALL):
            yield history.last, block.text
            # A long answer matches even if its question was changed.
            if len(block.text) >= _UNIQUE_TEXT_LENGTH:
                yield (block.text,)
