"""Finds the model calls in a tree of spans, and what the spans around them say about each."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ctxdbg.ingest.formats.base import Source
from ctxdbg.ingest.formats.spans.grouping import groups_of
from ctxdbg.ingest.formats.spans.retrieval import with_retrieval
from ctxdbg.ingest.formats.spans.span import Span, SpanDetail
from ctxdbg.model import Call, Kind, Labels, Missing, Snapshot, replace

_Parents = dict[Span, Span | None]
_Index = dict[tuple[str, str | int], Span]


def calls_of(source: Source, spans: Iterable[Span]) -> list[Call]:
    """Return one call for each model call, however many spans report it, in order of time."""
    parents = _parents(spans)
    found = _usable(source, _innermost(parents))
    found.sort(key=lambda pair: (pair[0].start or 0, pair[0].line))
    labels = _labels(parents, [span for span, _ in found])
    traces = [span.trace for span, _ in found]
    calls = [replace(call, labels=labels[span]) for span, call in found]
    groups = groups_of(calls, traces)
    calls = [
        replace(call, labels=replace(call.labels, group=group))
        for call, group in zip(calls, groups, strict=True)
    ]
    return _with_unlogged_tools(with_retrieval(calls, traces, parents, source.store))


def _parents(spans: Iterable[Span]) -> _Parents:
    """Map each span to its parent, parents first. A span that was exported twice counts once."""
    by_id: _Index = {(span.trace, span.id or position): span for position, span in enumerate(spans)}
    _adopt_agents(by_id)
    parents: _Parents = {}
    for span in by_id.values():
        path: _Parents = {}
        above: Span | None = span
        while above and above not in parents and above not in path:
            path[above] = by_id.get((above.trace, above.parent))
            above = path[above]
        for member, parent in reversed(path.items()):
            parents[member] = parent if parent in parents else None
    return parents


def _adopt_agents(by_id: _Index) -> None:
    """OpenLLMetry logs an agent that runs as a tool beside its caller. Only its times show where it ran."""
    latest_tools: dict[tuple[str, str], Span] = {}
    timed = (span for span in by_id.values() if span.delegates and span.start and span.end)
    for span in sorted(timed, key=lambda span: span.start or 0):
        if not span.labels.agent:
            if (owner := by_id.get((span.trace, span.parent))) and owner.labels.agent:
                latest_tools[span.trace, owner.parent] = span
        elif (tool := latest_tools.get((span.trace, span.parent))) and (span.end or 0) <= (tool.end or 0):
            span.parent = tool.id


def _innermost(parents: _Parents) -> list[Span]:
    """Return the model spans with none below them, completed by those that wrap them alone."""
    wrappers: _Parents = {}
    for span, parent in parents.items():
        wrappers[span] = None if not parent or span.delegates else parent if parent.call else wrappers[parent]
    wrapped = Counter(wrappers[span] for span in parents if span.call)
    for span, wrapper in wrappers.items():
        if span.call and wrapper and wrapped[wrapper] == 1:
            _complete(span, wrapper)
    return _without_twins([span for span in parents if span.call and span not in wrapped])


def _without_twins(spans: list[Span]) -> list[Span]:
    """Two instrumentations can report one call side by side. The one that starts later is the inner."""
    kept: dict[Span, None] = {}
    latest: dict[str, Span] = {}
    for span in sorted(spans, key=lambda span: span.start or 0):
        response = span.call.reply.id if span.call else ""
        twin = latest.get(response) if response else None
        if twin and span.end and twin.end and span.end <= twin.end and span.trace == twin.trace:
            _complete(span, twin)
            del kept[twin]
        latest[response], kept[span] = span, None
    return list(kept)


def _complete(span: Span, outer: Span) -> None:
    """Take from an outer report of the same call what the inner one lacks. Its counts come last."""
    if not span.call or not outer.call:
        return
    request, reply, other = span.call.request, span.call.reply, outer.call
    if outer.detail > span.detail or reply.blocks is None:
        reply = replace(reply, blocks=reply.blocks if other.reply.blocks is None else other.reply.blocks)
    if outer.detail > span.detail:
        request, span.detail = (
            replace(other.request, model=request.model or other.request.model),
            outer.detail,
        )
    if not request.snapshot.tools:
        request = replace(request, snapshot=request.snapshot._replace(tools=other.request.snapshot.tools))
    if reply.usage.input is None:
        reply = replace(reply, usage=other.reply.usage)
    if not reply.stop_reason:
        reply = replace(reply, stop=other.reply.stop, stop_reason=other.reply.stop_reason)
    span.call = replace(span.call, request=request, reply=reply)


def _usable(source: Source, spans: list[Span]) -> list[tuple[Span, Call]]:
    """A call without its messages still has a size and a cost, if it has usage."""
    usable = []
    for span in spans:
        if span.call and span.detail is not SpanDetail.NONE:
            usable.append((span, span.call))
            continue
        if not span.fault:
            source.note(f"Message content was not recorded. {span.remedy}")
        if span.call and span.call.reply.usage.input:
            request = replace(
                span.call.request, snapshot=Snapshot(), missing=~Missing.NOTHING, cache_marks=()
            )
            usable.append(
                (span, replace(span.call, request=request, reply=replace(span.call.reply, blocks=None)))
            )
        else:
            source.skip(span.line, span.fault or "a model call was recorded without its messages")
    return usable


def _labels(parents: _Parents, callers: list[Span]) -> dict[Span, Labels]:
    sessions: defaultdict[str, set[str]] = defaultdict(set)
    labels: dict[Span, Labels] = {}
    for span, parent in parents.items():
        own, above = span.labels, labels[parent] if parent else Labels()
        labels[span] = Labels(
            session=own.session or above.session,
            user=own.user or above.user,
            agent=own.agent or above.agent,
            step=own.step or above.step,
            fields=tuple(dict(above.fields + own.fields).items()) if own.fields else above.fields,
        )
        if own.session and span.trace:
            sessions[span.trace].add(own.session)
    # Frameworks wrap a run in agent spans that call no model. Those are nobody's parent.
    working = {labels[span].agent for span in callers}
    for span, parent in parents.items():
        own, above = labels[span], labels[parent] if parent else Labels()
        delegated = own.agent != above.agent and above.agent in working
        of_trace = next(iter(sessions[span.trace])) if len(sessions[span.trace]) == 1 else ""
        labels[span] = replace(
            own,
            session=own.session or of_trace,
            parent_agent=span.labels.parent_agent or (above.agent if delegated else above.parent_agent),
        )
    return labels


def _with_unlogged_tools(calls: list[Call]) -> list[Call]:
    """A model that calls a tool was offered one. If no call shows any, the tool does not log them."""
    unlogged = not any(call.request.snapshot.tools for call in calls) and any(map(_calls_tool, calls))
    return [
        replace(call, request=replace(call.request, missing=call.request.missing | Missing.TOOLS))
        if unlogged or (_calls_tool(call) and not call.request.snapshot.tools)
        else call
        for call in calls
    ]


def _calls_tool(call: Call) -> bool:
    return any(block.kind is Kind.TOOL_CALL for block in call.reply.blocks or ())
