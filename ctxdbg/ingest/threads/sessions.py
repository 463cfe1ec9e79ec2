"""Sorts calls into sessions, by their ids where they have some and by their content where not."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from ctxdbg.config.fields import BY_CONTENT, ReadOptions
from ctxdbg.ingest.dialects.server import apply_server_state
from ctxdbg.ingest.formats import read_calls
from ctxdbg.ingest.formats.load import LoadedCalls, no_calls
from ctxdbg.ingest.records import Progress
from ctxdbg.ingest.threads.companions import attach_companions
from ctxdbg.ingest.threads.dialogues import read_dialogues
from ctxdbg.ingest.threads.hand_offs import HandOffs
from ctxdbg.ingest.threads.linker import Linker
from ctxdbg.ingest.threads.links import Lineage
from ctxdbg.ingest.threads.membership import (
    SessionKey,
    SessionStart,
    session_keys,
    session_names,
)
from ctxdbg.ingest.threads.overlaps import without_repeats
from ctxdbg.ingest.threads.summaries import follow_replies
from ctxdbg.ingest.threads.turns import add_threads
from ctxdbg.model import Call, Identity, Session, Store, Trace, TraceFile


def load_trace(
    paths: Sequence[str],
    options: ReadOptions = BY_CONTENT,
    progress: Progress | None = None,
    workers: int = 1,
) -> Trace:
    """Read files and folders. Raises `NoCallsError` if there is no call in them."""
    store = Store()
    return trace_of(read_calls(paths, store, options, progress, workers), store)


def trace_of(loaded: LoadedCalls, store: Store) -> Trace:
    if not loaded.calls:
        raise no_calls(loaded.without_calls)
    sessions = arrange(loaded.calls, store, single_call_files(loaded.files))
    trace = Trace(sessions, loaded.files, loaded.skipped)
    trace.repeated_calls = len(loaded.calls) - sum(len(thread.turns) for thread in trace.threads())
    return trace


def single_call_files(files: Iterable[TraceFile]) -> set[str]:
    return {file.path for file in files if file.calls == 1}


def arrange(calls: Iterable[Call], store: Store, single_call_files: Collection[str] = ()) -> list[Session]:
    """Return the sessions in the order in which they began."""
    in_order = apply_server_state(without_repeats(sorted(calls, key=lambda call: call.order)), store)
    by_key: defaultdict[SessionKey, list[Call]] = defaultdict(list)
    for call, key in zip(in_order, session_keys(in_order, single_call_files), strict=True):
        by_key[key].append(call)
    groups: list[tuple[SessionKey, list[Lineage]]] = []
    for key, calls_of_key in by_key.items():
        groups += ((key, group) for group in _groups(key, _linked(key, calls_of_key, store)))
    groups.sort(key=lambda pair: pair[1][0].links[0].order)
    starts = [SessionStart(key.identity, key.label, group[0].links[0].call.path) for key, group in groups]
    sessions = []
    for (key, lineages), name in zip(groups, session_names(starts), strict=True):
        sessions.append(Session(name, key.identity))
        add_threads(sessions[-1], lineages)
        follow_replies(sessions[-1])
    return sessions


def _linked(key: SessionKey, calls: list[Call], store: Store) -> dict[str, Linker]:
    """Link the calls of each named agent, and those that name none."""
    by_agent: dict[str, Linker] = {}
    hand_offs = HandOffs()
    for sent, call in read_dialogues(calls, store):
        if call.labels.agent not in by_agent:
            by_agent[call.labels.agent] = Linker(one_session=key.identity is not Identity.INFERRED)
        link = by_agent[call.labels.agent].add(call, sent, hand_offs.taken_by(call))
        hand_offs.add(link)
    return by_agent


def _groups(key: SessionKey, by_agent: dict[str, Linker]) -> list[list[Lineage]]:
    """Return the lineages of each session under one key, in the order in which they began."""
    lineages = [lineage for linker in by_agent.values() for lineage in linker.finish()]
    lineages.sort(key=lambda lineage: lineage.links[0].order)
    if key.identity is not Identity.INFERRED:
        return [lineages]
    if len(by_agent) == 1:
        attach_companions(lineages)
        return _by_host(lineages)
    # Named agents without a session id work together, until the first of them starts over.
    groups: list[list[Lineage]] = []
    for lineage in lineages:
        if lineage.links[0].call.labels.agent == lineages[0].links[0].call.labels.agent:
            groups.append([])
        groups[-1].append(lineage)
    return groups


def _by_host(lineages: list[Lineage]) -> list[list[Lineage]]:
    """Each lineage is a session, unless it works for another."""
    groups: defaultdict[Lineage, list[Lineage]] = defaultdict(list)
    roots: dict[Lineage, Lineage] = {}
    for lineage in lineages:
        known = next(other for other in lineage.with_hosts() if other in roots or other.host is None)
        roots[lineage] = roots.get(known, known)
        groups[roots[lineage]].append(lineage)
    return list(groups.values())
