"""Reads Codex's logs (rollouts). They list the items of the Responses API, with usage events in between."""

from collections.abc import Iterator, Sequence

from ctxdbg.ingest.formats.base import Format, Score, Source, session_and_reply_ids
from ctxdbg.ingest.formats.readers.codex.headers import agent_suffix
from ctxdbg.ingest.formats.readers.codex.rollout import Rollout
from ctxdbg.model import Call, replace
from ctxdbg.support.text.json import Json, as_dict

_DEEPEST = 20
_WRAPPERS = ("session_meta", "response_item", "turn_context")


def score(sample: Sequence[Json]) -> Score:
    wrapped = any(record.get("type") in _WRAPPERS and "payload" in record for record in sample)
    legacy = any(_is_legacy_header(record) or record == {"record_type": "state"} for record in sample)
    return Score.CERTAIN if wrapped or legacy else Score.NO


def read(source: Source) -> list[Call]:
    calls = join([call for rollout in _rollouts(source) for call in rollout.finish()])
    if not calls:
        source.note("This Codex session contains no answer from a model.")
    return calls


def join(calls: list[Call]) -> list[Call]:
    """Keep the earliest copy of each call. A fork repeats its parent's calls, with the time of the fork."""
    kept: dict[object, Call] = {}
    for call in calls:
        reply = call.reply
        key = (reply.id, call.request.snapshot.history.last, reply.blocks) if reply.id else call
        if key not in kept or (call.timestamp or 0) < (kept[key].timestamp or 0):
            kept[key] = call
    return _under_their_roots(list(kept.values()))


def _under_their_roots(calls: list[Call]) -> list[Call]:
    """Move nested sub-agents into the root session. A sub-agent's log names only its direct parent."""
    subagents = {call.labels for call in calls if call.labels.parent_agent}
    by_suffix = {labels.agent[labels.agent.rfind("-") :]: labels for labels in subagents}
    parents = {child: parent for child in subagents if (parent := by_suffix.get(agent_suffix(child.session)))}
    moved = {}
    for child, parent in parents.items():
        top = parent
        for _ in range(_DEEPEST):  # The loop is bounded, because the parents could form a cycle.
            top = parents.get(top, top)
        moved[child] = replace(child, session=top.session, parent_agent=parent.agent)
    return [replace(call, labels=moved[call.labels]) if call.labels in moved else call for call in calls]


def _rollouts(source: Source) -> Iterator[Rollout]:
    rollout = Rollout(source, {})
    for record in source.records:
        with source.skipping_faults(record.line):
            if record.value.get("type") == "session_meta" or _is_legacy_header(record.value):
                header = as_dict(record.value.get("payload", record.value))
                if not rollout.accepts_header(header):
                    yield rollout
                    rollout = Rollout(source, header)
            else:
                rollout.apply(record)
    yield rollout


def _is_legacy_header(record: Json) -> bool:
    return record.keys() - {"git"} == {"id", "timestamp", "instructions"}


def _links(call: Call) -> Iterator[str]:
    yield from session_and_reply_ids(call)
    if call.labels.parent_agent:  # Its parent may be a sub-agent too.
        yield agent_suffix(call.labels.session)
        yield call.labels.agent[call.labels.agent.rfind("-") :]


FORMAT = Format("codex", "a Codex log", score, read, join, links=_links)
