"""The calls that one session made in one portion of the input, and the way back to whole sessions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ctxdbg.analysis.windows import is_overflow
from ctxdbg.ingest.formats.packing import pack
from ctxdbg.ingest.threads.sessions import arrange
from ctxdbg.model import Call, Labels, Session, Snapshot, Store
from ctxdbg.pipeline.rows import prompt_blocks
from ctxdbg.support.text.similarity import digest

Ordered = tuple[int, Call]
"""A call, and its place among all calls: by time, then by portion, then by its place there."""

AFTER_ALL = 1 << 127
_LAST_MICROSECOND = (1 << 62) - 1


class Piece(NamedTuple):
    """What the index knows of a piece. Its calls stay with whoever runs the tasks."""

    key: int
    """The same for all calls that could belong to one session."""
    opening: int
    """The order of its first call."""
    calls: int
    size: int
    prompt: int
    """Of its first call, as is `setup`: the model, the tools and the system prompt."""
    setup: int
    """The model and the tools' names."""


def ordered(calls: Sequence[Call], portion: int) -> list[Ordered]:
    """A call without a time stays behind the one before it."""
    time = next((call.timestamp for call in calls if call.timestamp is not None), 0.0)
    found = []
    for place, call in enumerate(calls):
        time = time if call.timestamp is None else call.timestamp
        microsecond = int(min(max(time * 1e6, 0), _LAST_MICROSECOND))
        found.append((microsecond << 64 | portion << 32 | place, call))
    return sorted(found)


def cut(calls: Iterable[Ordered]) -> Iterator[tuple[Piece, bytes]]:
    by_key: defaultdict[int, list[Ordered]] = defaultdict(list)
    for pair in calls:
        by_key[_key(pair[1])].append(pair)
    for key, own in by_key.items():
        (opening, first), packed = own[0], pack(own)
        yield Piece(key, opening, len(own), len(packed), *_signatures(first)), packed


def sessions_of(calls: Iterable[Ordered], store: Store) -> list[Session]:
    """Arrange calls, and let their turns keep their places among those of all sessions."""
    in_order = sorted(calls, key=lambda pair: pair[0])
    sessions = arrange([call for _, call in in_order], store)
    for session in sessions:
        for turn in session.turns_by_thread():
            turn.order = in_order[turn.order][0]
    return sessions


def openings(calls: Iterable[Ordered]) -> list[Ordered]:
    """The first call of each agent, which a later session's could have found in the provider's cache."""
    first: dict[str, Ordered] = {}
    for pair in calls:
        first.setdefault(pair[1].labels.agent, pair)
    return list(first.values())


def witnesses(calls: Iterable[Call]) -> list[Call]:
    """The calls that show each model's window, without their contexts: the largest, and the last refused."""
    found: dict[tuple[str, str, bool], Call] = {}
    for call in calls:
        refused = is_overflow(call.reply.error)
        key = (call.path, call.request.model or call.reply.model, refused)
        if refused or key not in found or (call.reply.usage.input or 0) > (found[key].reply.usage.input or 0):
            found[key] = call
    return [_bare(call) for call in found.values()]


def _bare(call: Call) -> Call:
    request = replace(call.request, snapshot=Snapshot(), continues="")
    reply = replace(call.reply, blocks=None)
    return Call(call.path, 0, request, reply, Labels(group="witnesses"), call.timestamp)


def _key(call: Call) -> int:
    """Calls without a session id can be told apart only by their content, so a user's all stay together."""
    labels = call.labels
    scope = (call.path, labels.group) if labels.group else ("", labels.run, labels.user)
    return digest(labels.session or "\0".join(scope))


def _signatures(call: Call) -> tuple[int, int]:
    snapshot, model = call.request.snapshot, call.request.model or call.reply.model
    return (
        digest("\0".join([model, *(block.text for block in prompt_blocks(snapshot))])),
        digest("\0".join([model, *sorted(tool.name for tool in snapshot.tools)])),
    )
