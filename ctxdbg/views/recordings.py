"""Compares two recordings of one scenario: did the context change, or only the model's answers?"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby, zip_longest
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis
from ctxdbg.model import Kind, Partition, Thread, Turn, TurnRef
from ctxdbg.views.diff import DiffView, diff_view


class Difference(StrEnum):
    SAME = "same"
    ANSWERS = "answers"
    """The same context got another answer. Later contexts may differ as a result."""
    CONTEXT = "context"
    LENGTH = "length"
    """One recording has turns or threads that the other lacks."""


_WORST_FIRST = (Difference.CONTEXT, Difference.LENGTH, Difference.ANSWERS, Difference.SAME)


@dataclass(frozen=True)
class _Parting:
    """Where two threads first differ."""

    outcome: Difference
    old: Turn | None
    new: Turn | None
    partitions: tuple[Partition, ...] = ()
    contexts_part_at: Turn | None = None
    """After another answer: the first new turn whose context differs too."""


@dataclass(frozen=True)
class Divergence:
    """How a thread of one recording differs from its counterpart in the other."""

    outcome: Difference
    old: TurnRef | None
    new: TurnRef | None
    partitions: tuple[Partition, ...]
    contexts_part_at: int | None
    answered: bool
    """Both turns have their replies recorded."""


class Answer(NamedTuple):
    model: str
    text: str


@dataclass(frozen=True)
class RecordingsView:
    threads: list[Divergence]
    diff: DiffView | None
    """Of the first thread whose contexts part."""
    answers: list[Answer]
    """Where no contexts part: the old and the new side of the first answer that differs."""

    @property
    def outcome(self) -> Difference:
        return min((thread.outcome for thread in self.threads), key=_WORST_FIRST.index)

    @property
    def differing(self) -> list[Divergence]:
        """Worst first."""
        found = (thread for thread in self.threads if thread.outcome is not Difference.SAME)
        return sorted(found, key=lambda thread: _WORST_FIRST.index(thread.outcome))


def recordings_view(analysis: Analysis, old: list[Thread], new: list[Thread]) -> RecordingsView:
    partings = [_parting(analysis, ours, theirs) for ours, theirs in _paired_threads(old, new)]
    worst = min(partings, key=lambda parting: _WORST_FIRST.index(parting.outcome))
    diff, answers = None, []
    if worst.old and worst.new and worst.outcome is Difference.CONTEXT:
        diff = diff_view(analysis, worst.old, worst.new)
    elif worst.old and worst.new and worst.outcome is Difference.ANSWERS:
        answers = [_answer(worst.old), _answer(worst.new)]
    return RecordingsView([_divergence(parting) for parting in partings], diff, answers)


def _divergence(parting: _Parting) -> Divergence:
    old, new, later = parting.old, parting.new, parting.contexts_part_at
    return Divergence(
        outcome=parting.outcome,
        old=old.ref if old else None,
        new=new.ref if new else None,
        partitions=parting.partitions,
        contexts_part_at=later.number if later else None,
        answered=all(turn and turn.call.reply.blocks is not None for turn in (old, new)),
    )


def _answer(turn: Turn) -> Answer:
    reply = turn.call.reply
    said = (f"{b.name} {b.text}" for b in reply.blocks or () if b.kind is not Kind.REASONING)
    return Answer(turn.model, reply.error.message if reply.error else " ".join(said))


def _paired_threads(old: list[Thread], new: list[Thread]) -> Iterator[tuple[Thread | None, Thread | None]]:
    for ours, theirs in _paired(_by_session(old), _by_session(new)):
        for one, other in _paired({t.name: [t] for t in ours}, {t.name: [t] for t in theirs}):
            yield (one[0] if one else None), (other[0] if other else None)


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


def _parting(analysis: Analysis, old: Thread | None, new: Thread | None) -> _Parting:
    answered_differently: tuple[Turn, Turn] | None = None
    ours = theirs = None
    for ours, theirs in zip_longest(old.turns if old else (), new.turns if new else ()):
        if ours is None or theirs is None:
            break
        if analysis.fingerprint(ours) != analysis.fingerprint(theirs):
            partitions = _differing_partitions(analysis, ours, theirs)
            if answered_differently and _follows_from_answers(partitions):
                return _Parting(Difference.ANSWERS, *answered_differently, contexts_part_at=theirs)
            return _Parting(Difference.CONTEXT, ours, theirs, partitions)
        if not answered_differently and _answers_differ(analysis, ours, theirs):
            answered_differently = (ours, theirs)
    if answered_differently:
        return _Parting(Difference.ANSWERS, *answered_differently)
    return _Parting(Difference.SAME if ours and theirs else Difference.LENGTH, ours, theirs)


def _differing_partitions(analysis: Analysis, old: Turn, new: Turn) -> tuple[Partition, ...]:
    changes = analysis.diff(old, new).changes
    sides = (side for change in changes for side in (change.old, change.new) if side)
    return tuple(dict.fromkeys(side.part.partition for side in sides))


def _follows_from_answers(partitions: tuple[Partition, ...]) -> bool:
    answers = {Partition.ASSISTANT, Partition.REASONING, Partition.TOOL_CALLS}
    return not answers.isdisjoint(partitions) and set(partitions) <= {
        *answers,
        Partition.TOOL_RESULTS,
        Partition.USER,
    }


def _answers_differ(analysis: Analysis, old: Turn, new: Turn) -> bool:
    replies = old.call.reply, new.call.reply
    if any(reply.blocks is None and reply.error is None for reply in replies):
        return False
    ours, theirs = (
        [
            analysis.fingerprints.block(block)
            for block in reply.blocks or ()
            if block.kind is not Kind.REASONING
        ]
        for reply in replies
    )
    return ours != theirs
