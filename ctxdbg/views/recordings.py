"""Compares two recordings of one scenario: did the context change, or only the model's answers?"""

from collections.abc import Iterator
from enum import StrEnum
from itertools import groupby, zip_longest
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis.core import Analysis
from ctxdbg.model import Kind, Partition, Thread, Turn
from ctxdbg.views.diff import DiffView, diff_view


class Difference(StrEnum):
    SAME = "same"
    ANSWERS = "answers"
    """The same context got another answer. Later contexts may differ as a result."""
    CONTEXT = "context"
    LENGTH = "length"
    """One recording has turns or threads that the other lacks."""


_WORST_FIRST = (Difference.CONTEXT, Difference.LENGTH, Difference.ANSWERS, Difference.SAME)


class Divergence(Struct, frozen=True):
    """The first turns at which a thread differs from the same thread in the other recording."""

    outcome: Difference
    old: Turn | None
    new: Turn | None
    partitions: tuple[Partition, ...] = ()
    contexts_differ_at: Turn | None = None
    """If the answers differ first, this is the first new turn whose context differs too."""

    @property
    def answered(self) -> bool:
        return all(turn and turn.call.reply.blocks is not None for turn in (self.old, self.new))


class RecordedAnswer(NamedTuple):
    model: str
    text: str


class RecordingsView(Struct, frozen=True):
    threads: list[Divergence]
    diff: DiffView | None
    """The diff of the first thread whose contexts differ."""
    answers: list[RecordedAnswer]
    """If no contexts differ, the old and the new version of the first answer that differs."""

    @property
    def outcome(self) -> Difference:
        return min((thread.outcome for thread in self.threads), key=_WORST_FIRST.index)

    @property
    def differing(self) -> list[Divergence]:
        """Worst first."""
        differing = (thread for thread in self.threads if thread.outcome is not Difference.SAME)
        return sorted(differing, key=lambda thread: _WORST_FIRST.index(thread.outcome))


def recordings_view(analysis: Analysis, old: list[Thread], new: list[Thread]) -> RecordingsView:
    divergences = [_divergence(analysis, ours, theirs) for ours, theirs in _paired_threads(old, new)]
    worst = min(divergences, key=lambda divergence: _WORST_FIRST.index(divergence.outcome))
    diff, answers = None, []
    if worst.old and worst.new and worst.outcome is Difference.CONTEXT:
        diff = diff_view(analysis, worst.old, worst.new)
    elif worst.old and worst.new and worst.outcome is Difference.ANSWERS:
        answers = [_answer(worst.old), _answer(worst.new)]
    return RecordingsView(divergences, diff, answers)


def _answer(turn: Turn) -> RecordedAnswer:
    reply = turn.call.reply
    said = (f"{b.name} {b.text}" for b in reply.blocks or () if b.kind is not Kind.REASONING)
    return RecordedAnswer(turn.model, reply.error.message if reply.error else " ".join(said))


def _paired_threads(old: list[Thread], new: list[Thread]) -> Iterator[tuple[Thread | None, Thread | None]]:
    for ours, theirs in _paired(_by_session(old), _by_session(new)):
        for old_thread, new_thread in _paired({t.name: [t] for t in ours}, {t.name: [t] for t in theirs}):
            yield next(iter(old_thread), None), next(iter(new_thread), None)


def _by_session(threads: list[Thread]) -> dict[str, list[Thread]]:
    return {name: list(group) for name, group in groupby(threads, lambda thread: thread.session.id)}


def _paired(
    old: dict[str, list[Thread]], new: dict[str, list[Thread]]
) -> Iterator[tuple[list[Thread], list[Thread]]]:
    """Pair by name, and the rest by order, since ids are often random."""
    yield from ((old[name], new[name]) for name in old if name in new)
    rest = [
        [value for name, value in side.items() if name not in other]
        for side, other in ((old, new), (new, old))
    ]
    yield from zip_longest(rest[0], rest[1], fillvalue=[])


def _divergence(analysis: Analysis, old: Thread | None, new: Thread | None) -> Divergence:
    answered_differently: tuple[Turn, Turn] | None = None
    ours = theirs = None
    for ours, theirs in zip_longest(old.turns if old else (), new.turns if new else ()):
        if ours is None or theirs is None:
            break
        if analysis.fingerprint(ours) != analysis.fingerprint(theirs):
            partitions = _differing_partitions(analysis, ours, theirs)
            if answered_differently and _follows_from_answers(partitions):
                return Divergence(Difference.ANSWERS, *answered_differently, contexts_differ_at=theirs)
            return Divergence(Difference.CONTEXT, ours, theirs, partitions)
        if not answered_differently and _answers_differ(analysis, ours, theirs):
            answered_differently = (ours, theirs)
    if answered_differently:
        return Divergence(Difference.ANSWERS, *answered_differently)
    return Divergence(Difference.SAME if ours and theirs else Difference.LENGTH, ours, theirs)


def _differing_partitions(analysis: Analysis, old: Turn, new: Turn) -> tuple[Partition, ...]:
    changes = analysis.diff(old, new).changes
    sides = (side for change in changes for side in (change.old, change.new) if side)
    return tuple(dict.fromkeys(side.part.partition for side in sides))


def _follows_from_answers(partitions: tuple[Partition, ...]) -> bool:
    answers = {Partition.ASSISTANT, Partition.REASONING, Partition.TOOL_CALLS}
    carriers = {*answers, Partition.TOOL_RESULTS, Partition.USER}
    return not answers.isdisjoint(partitions) and carriers.issuperset(partitions)


def _answers_differ(analysis: Analysis, old: Turn, new: Turn) -> bool:
    replies = old.call.reply, new.call.reply
    if any(reply.blocks is None and reply.error is None for reply in replies):
        return False
    spoken = ([b for b in reply.blocks or () if b.kind is not Kind.REASONING] for reply in replies)
    ours, theirs = (list(map(analysis.fingerprints.block, blocks)) for blocks in spoken)
    return ours != theirs
