"""Sorts calls into sessions, by their ids where they have some and by their content where not."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ctxdbg.config.fields import BY_CONTENT, ReadOptions
from ctxdbg.ingest.dialects.server import as_the_model_saw
from ctxdbg.ingest.formats import read_calls
from ctxdbg.ingest.records import Progress
from ctxdbg.ingest.threads.evidence import argument_texts, clues, has_answers, newest_input
from ctxdbg.ingest.threads.hand_offs import HandOffs
from ctxdbg.ingest.threads.linker import Linker
from ctxdbg.ingest.threads.links import Lineage
from ctxdbg.ingest.threads.ordering import in_time_order
from ctxdbg.ingest.threads.summarisers import mark_summarisers
from ctxdbg.ingest.threads.turns import add_threads
from ctxdbg.model import Call, Identity, Session, Store, Trace


class _Key(NamedTuple):
    identity: Identity
    name: str
    run: str
    scope: str = ""
    """What else keeps calls of one name apart: a file, or for inferred sessions a user."""


def load_trace(
    paths: Sequence[str],
    options: ReadOptions = BY_CONTENT,
    progress: Progress | None = None,
    workers: int = 1,
) -> Trace:
    store = Store()
    reading = read_calls(paths, store, options, progress, workers)
    return Trace(arrange(reading.calls, store), reading.files, reading.skipped)


def arrange(calls: list[Call], store: Store) -> list[Session]:
    calls = as_the_model_saw(in_time_order(calls), store)
    linkers: defaultdict[_Key, dict[str, Linker]] = defaultdict(dict)
    hand_offs: defaultdict[_Key, HandOffs] = defaultdict(HandOffs)
    for order, (call, key) in enumerate(zip(calls, _keys(calls), strict=True)):
        by_agent = linkers[key]
        if call.labels.agent not in by_agent:
            by_agent[call.labels.agent] = Linker(one_session=key.identity is not Identity.INFERRED)
        hand_offs[key].see(by_agent[call.labels.agent].add(call, order, hand_offs[key].taken_by(call)))
    groups = [(key, group) for key, by_agent in linkers.items() for group in _groups(key, by_agent)]
    groups.sort(key=lambda pair: pair[1][0].links[0].order)
    starts = [(key, lineages[0].links[0].call.path) for key, lineages in groups]
    sessions = []
    for (key, lineages), name in zip(groups, _names(starts), strict=True):
        sessions.append(Session(name, key.identity))
        add_threads(sessions[-1], lineages)
        mark_summarisers(sessions[-1])
    return sessions


def _keys(calls: list[Call]) -> Iterator[_Key]:
    calls_in = Counter(call.path for call in calls)
    keys: dict[tuple[str, str, str], _Key] = {}
    started: set[tuple[_Key, str]] = set()
    for call in calls:
        labels = call.labels
        if not labels.session:
            named = _Key(Identity.LAYOUT, labels.group, labels.run, call.path)
            yield named if labels.group else _Key(Identity.INFERRED, "", labels.run, labels.user)
            continue
        if (key := keys.get((labels.session, labels.run, call.path))) is None:
            key = _Key(Identity.RECORDED, labels.session, labels.run)
            # A rotated log goes on where the last one stopped. One that starts afresh is another recording.
            afresh = calls_in[call.path] > 1 and not has_answers(call.request.snapshot.history)
            if afresh and (key, labels.agent) in started:
                key = key._replace(scope=call.path)
            keys[labels.session, labels.run, call.path] = key
        started.add((key, labels.agent))
        yield key


def _groups(key: _Key, by_agent: dict[str, Linker]) -> list[list[Lineage]]:
    """Return the lineages of each session under one key, in the order in which they began."""
    lineages = [lineage for linker in by_agent.values() for lineage in linker.lineages]
    lineages.sort(key=lambda lineage: lineage.links[0].order)
    if key.identity is not Identity.INFERRED:
        return [lineages]
    if len(by_agent) == 1:
        return _with_delegates(lineages)
    # Named agents without a session id work together, until the first of them starts over.
    groups: list[list[Lineage]] = []
    for lineage in lineages:
        if lineage.links[0].call.labels.agent == lineages[0].links[0].call.labels.agent:
            groups.append([])
        groups[-1].append(lineage)
    return groups


def _with_delegates(lineages: list[Lineage]) -> list[list[Lineage]]:
    """Each lineage is a session, unless it has a host or opens with what another agent's tool call asked."""
    groups: list[list[Lineage]] = []
    asked: dict[str, tuple[int, list[Lineage]]] = {}
    group_of: dict[Lineage, list[Lineage]] = {}
    for lineage in lineages:
        first = lineage.links[0]
        openings = clues(newest_input(first.history).last.blocks)
        order, group = next((asked[text] for text in openings if text in asked), (first.order, []))
        if lineage.host:
            group = group_of[lineage.host]
        elif order >= first.order or group[0].setup.resembles(lineage.setup):
            group = []
            groups.append(group)
        group.append(lineage)
        group_of[lineage] = group
        for link in lineage.links if lineage is not lineages[-1] else ():
            asked |= dict.fromkeys(argument_texts(link.call.reply), (link.order, group))
    return groups


def _names(starts: list[tuple[_Key, str]]) -> Iterator[str]:
    """Name each session by its id, with the file in which it starts where that tells two apart."""
    taken: Counter[str] = Counter()
    files = defaultdict(set)
    for key, path in starts:
        files[key.name].add(path)
    inferred = 0
    for key, path in starts:
        name = key.name
        if key.identity is Identity.INFERRED:
            inferred += 1
            name = f"inferred-{inferred}"
        elif len(files[name]) > 1:
            name = f"{Path(path).stem}/{name}"
        taken[name] += 1
        yield name if taken[name] == 1 else f"{name}#{taken[name]}"
