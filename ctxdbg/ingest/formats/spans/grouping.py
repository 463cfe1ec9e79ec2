"""Decides where a trace id may stand in for a session id.

An agent's run is one trace. But a chat starts a new trace for each user message, and a bare
instrumentation one for each call: keeping those apart would hide all that is lost between them.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from ctxdbg.model import Block, Call, History, Kind, Role

_UNMISTAKABLE_LENGTH = 80


def groups_of(calls: list[Call], traces: list[str]) -> list[str]:
    """Return each call's `Labels.group`. The calls are in order of time, each with its trace id."""
    origins = _origins(calls, traces)
    sizes = Counter(traces)
    agents: defaultdict[str, set[str]] = defaultdict(set)
    for call, trace in zip(calls, traces, strict=True):
        agents[origins.get(trace, trace)].add(call.labels.agent)

    def group(trace: str) -> str:
        if trace in origins:  # content alone would not keep an agent with those that it calls
            return origins[trace] if len(agents[origins[trace]]) > 1 else ""
        return "" if origins and sizes[trace] == 1 else trace

    return ["" if call.labels.session else group(trace) for call, trace in zip(calls, traces, strict=True)]


def _origins(calls: list[Call], traces: list[str]) -> dict[str, str]:
    """Map each trace that continues another, or is continued, to the first trace of that conversation."""
    origins: dict[str, str] = {}
    makers: dict[Hashable, str] = {}
    own: set[tuple[str, Hashable]] = set()
    for call, trace in zip(calls, traces, strict=True):
        if call.labels.session:
            continue
        for mark in () if trace in origins else _resent(call):
            if (trace, mark) in own:
                break
            if earlier := makers.get(mark):
                origins[trace] = origins.setdefault(earlier, earlier)
                break
        for mark in _made(call):
            makers[mark] = trace
            own.add((trace, mark))
    return origins


def _made(call: Call) -> Iterator[Hashable]:
    """Yield the marks by which a later request can show that it continues this call."""
    history = call.request.snapshot.history
    if call.reply.id:
        yield call.reply.id
    if history.last.role is not Role.SYSTEM:
        yield history
    yield from _exchanges(history, call.reply.blocks or ())


def _resent(call: Call) -> Iterator[Hashable]:
    yield call.request.continues
    for prefix in call.request.snapshot.history.prefixes():
        if prefix.last.role is Role.ASSISTANT:
            yield prefix.before
            yield from _exchanges(prefix.before, prefix.last.blocks)


def _exchanges(history: History, answer: tuple[Block, ...]) -> Iterator[Hashable]:
    """An answer with its question is known again after trimming, or under another system prompt."""
    for block in answer:
        if block.kind in (Kind.TEXT, Kind.TOOL_CALL):
            yield history.last, block.text
            if len(block.text) >= _UNMISTAKABLE_LENGTH:  # even if the question is resent without its context
                yield (block.text,)
