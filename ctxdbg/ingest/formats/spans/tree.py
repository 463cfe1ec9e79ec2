"""Finds the model calls in a tree of spans, and completes each with data from the spans around it."""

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
    """Return the model calls in time order. A call that several spans report is returned once."""
    parents = _parents(spans)
    span_calls = _usable(source, _innermost(parents))
    span_calls.sort(key=lambda pair: (pair[0].start or 0, pair[0].line))
    labels = _labels(parents, [span for span, _ in span_calls])
    traces = [span.trace for span, _ in span_calls]
    calls = [replace(call, labels=labels[span]) for span, call in span_calls]
    groups = groups_of(calls, traces)
    calls = [
        replace(call, labels=replace(call.labels, group=group))
        for call, group in zip(calls, groups, strict=True)
    ]
    return _with_unlogged_tools(with_retrieval(calls, traces, parents, source.store))


def _parents(spans: Iterable[Span]) -> _Parents:
    """Map each span to its parent, with parents listed first. A span that was exported twice counts once."""
    by_id: _Index = {(span.trace, span.id or position): span for position, span in enumerate(spans)}
    _reparent_agents(by_id)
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


def _reparent_agents(by_id: _Index) -> None:
    """Make an agent a child of the tool span during which it ran. OpenLLMetry logs them as siblings."""
    latest_tools: dict[tuple[str, str], Span] = {}
    timed = (span for span in by_id.values() if span.delegates and span.start and span.end)
    for span in sorted(timed, key=lambda span: span.start or 0):
        if not span.labels.agent:
            if (owner := by_id.get((span.trace, span.parent))) and owner.labels.agent:
                latest_tools[span.trace, owner.parent] = span
        elif (tool := latest_tools.get((span.trace, span.parent))) and (span.end or 0) <= (tool.end or 0):
            span.parent = tool.id


def _innermost(parents: _Parents) -> list[Span]:
    """Return the innermost model spans. Each is completed by an outer model span that wraps only it."""
    wrappers: _Parents = {}
    for span, parent in parents.items():
        wrappers[span] = None if not parent or span.delegates else parent if parent.call else wrappers[parent]
    wrapped = Counter(wrappers[span] for span in parents if span.call)
    for span, wrapper in wrappers.items():
        if span.call and wrapper and wrapped[wrapper] == 1:
            _complete(span, wrapper)
    return _without_duplicates([span for span in parents if span.call and span not in wrapped])


def _without_duplicates(spans: list[Span]) -> list[Span]:
    """Merge the spans of two libraries that report the same call. The later one is the inner span."""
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
    """Fill in what the inner span lacks from an outer span of the same call. The inner span's usage wins."""
    if not span.call or not outer.call:
        return
    request, reply, other = span.call.request, span.call.reply, outer.call
    if outer.detail > span.detail or reply.blocks is None:
        reply = replace(reply, blocks=reply.blocks if other.reply.blocks is None else other.reply.blocks)
    if outer.detail > span.detail:
        request = replace(other.request, model=request.model or other.request.model)
        span.detail = outer.detail
    if not request.snapshot.tools:
        request = replace(request, snapshot=request.snapshot._replace(tools=other.request.snapshot.tools))
    if reply.usage.input is None:
        reply = replace(reply, usage=other.reply.usage)
    if not reply.stop_reason:
        reply = replace(reply, stop=other.reply.stop, stop_reason=other.reply.stop_reason)
    span.call = replace(span.call, request=request, reply=reply)


def _usable(source: Source, spans: list[Span]) -> list[tuple[Span, Call]]:
    """Return the spans that have messages or usage. Usage alone still gives a call's size and cost."""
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
            reply = replace(span.call.reply, blocks=None)
            usable.append((span, replace(span.call, request=request, reply=reply)))
        else:
            source.skip(span.line, span.fault or "a model call was recorded without its messages")
    return usable


def _labels(parents: _Parents, callers: list[Span]) -> dict[Span, Labels]:
    sessions: defaultdict[str, set[str]] = defaultdict(set)
    labels: dict[Span, Labels] = {}
    for span, parent in parents.items():
        current, inherited = span.labels, labels[parent] if parent else Labels()
        labels[span] = Labels(
            session=current.session or inherited.session,
            user=current.user or inherited.user,
            agent=current.agent or inherited.agent,
            step=current.step or inherited.step,
            fields=tuple(dict(inherited.fields + current.fields).items())
            if current.fields
            else inherited.fields,
        )
        if current.session and span.trace:
            sessions[span.trace].add(current.session)
    # Frameworks wrap a run in agent spans that call no model. Don't use those as parent agents.
    working = {labels[span].agent for span in callers}
    for span, parent in parents.items():
        current, inherited = labels[span], labels[parent] if parent else Labels()
        delegated = current.agent != inherited.agent and inherited.agent in working
        trace_session = next(iter(sessions[span.trace])) if len(sessions[span.trace]) == 1 else ""
        labels[span] = replace(
            current,
            session=current.session or trace_session,
            parent_agent=span.labels.parent_agent
            or (inherited.agent if delegated else inherited.parent_agent),
        )
    return labels


def _with_unlogged_tools(calls: list[Call]) -> list[Call]:
    """Mark the tools as missing if the model called a tool, but the log has no tool definitions."""
    unlogged = not any(call.request.snapshot.tools for call in calls) and any(map(_calls_tool, calls))
    return [
        replace(call, request=replace(call.request, missing=call.request.missing | Missing.TOOLS))
        if unlogged or (_calls_tool(call) and not call.request.snapshot.tools)
        else call
        for call in calls
    ]


def _calls_tool(call: Call) -> bool:
    return any(block.kind is Kind.TOOL_CALL for block in call.reply.blocks or ())
