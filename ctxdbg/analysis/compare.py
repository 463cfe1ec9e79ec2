"""A step in the terms in which people read it: sizes by partition, runs of changes, edited words."""

import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from ctxdbg.analysis.alignment import Change, Op
from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.layout import Entry, layout, partition_fingerprints, place_name
from ctxdbg.analysis.parts import Placed
from ctxdbg.analysis.steps import Step
from ctxdbg.model import HISTORY, Partition, Turn
from ctxdbg.text.similarity import common_start

_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+|\s+|.", re.DOTALL)
_WORD = re.compile(r"[^\W\u3400-\u9fff]*")
_LONGEST_WORD = 200
_EXACT_UP_TO = 1_000
_MOST_CHARACTERS = 20_000
"""Past this, words are compared line by line: the matcher's time grows with the square."""


class PartitionChange(NamedTuple):
    partition: Partition
    before: int
    after: int
    same: bool


@dataclass(frozen=True)
class Run:
    """Neighbouring changes of one kind, such as the messages that slid out of a window."""

    op: Op
    changes: list[Change]
    entries: list[Entry]
    """One for each change: the new side, or for a drop the old one."""
    messages: int
    tokens: int
    since: tuple[int, int]
    """The first and last turn on which these entered the context."""


@dataclass(frozen=True)
class Comparison:
    step: Step
    partitions: list[PartitionChange]
    runs: list[Run]
    exact: bool
    shared_prefix: int
    """The tokens at the start that were sent alike."""
    first_change: str | None
    """Where the shared prefix ends, unless the later turn only adds to the earlier."""


def compare(analysis: Analysis, before: Turn, after: Turn) -> Comparison:
    step = analysis.step(after) if after.previous is before else analysis.diff(before, after)
    # One model counts both sides, so that a change of model shows no change in size.
    old = [entry._replace(tokens=analysis.tokens(entry.part, after)) for entry in layout(analysis, before)]
    new = layout(analysis, after)
    shared = common_start([entry.part for entry in old], [entry.part for entry in new])
    first_change = None
    if shared < len(old):
        side, turn = (new, after) if shared < len(new) else (old, before)
        first_change = place_name(side[shared].placed, turn)
    return Comparison(
        step=step,
        partitions=_partition_changes(analysis, old, new),
        runs=_runs(analysis, step, old, new),
        exact=analysis.meter(after).exact,
        shared_prefix=sum(entry.tokens for entry in new[:shared]),
        first_change=first_change,
    )


def _partition_changes(analysis: Analysis, old: list[Entry], new: list[Entry]) -> list[PartitionChange]:
    sizes: list[Counter[Partition]] = [Counter(), Counter()]
    for size, entries in zip(sizes, (old, new), strict=True):
        for entry in entries:
            size[entry.partition] += entry.tokens
    ours, theirs = partition_fingerprints(analysis, old), partition_fingerprints(analysis, new)
    return [
        PartitionChange(name, sizes[0][name], sizes[1][name], ours.get(name) == theirs.get(name))
        for name in Partition
        if name in ours or name in theirs
    ]


def _runs(analysis: Analysis, step: Step, old: list[Entry], new: list[Entry]) -> list[Run]:
    old_at, new_at = ({entry.placed: entry for entry in entries} for entries in (old, new))

    old_arrivals, new_arrivals = _arrivals(analysis, step.before), _arrivals(analysis, step.after)

    def entry_of(change: Change) -> Entry:
        return new_at[change.new] if change.new else old_at[_side(change)]

    def kind_of(change: Change) -> tuple[Op, Partition | None]:
        partition = _side(change).part.partition
        return change.op, None if partition in HISTORY else partition

    runs = []
    for (op, _), grouped in groupby(step.changes, kind_of):
        changes = list(grouped)
        entries = [entry_of(change) for change in changes]
        arrivals = old_arrivals if op is Op.DROPPED else new_arrivals
        entered = [arrivals[analysis.fingerprints.part(entry.part)] for entry in entries]
        messages = len({entry.placed.message for entry in entries})
        tokens = sum(entry.tokens for entry in entries)
        runs.append(Run(op, changes, entries, messages, tokens, (min(entered), max(entered))))
    return runs


def _arrivals(analysis: Analysis, turn: Turn | None) -> dict[int, int]:
    """Map each part on the way to a turn to the number of the turn on which it last came in."""
    return {
        analysis.fingerprints.part(part): earlier.number
        for earlier in (turn.lineage() if turn else ())
        for part in analysis.step(earlier).arrived
    }


def _side(change: Change) -> Placed:
    return next(side for side in (change.new, change.old) if side)


class WordSpan(NamedTuple):
    op: Op | None
    """`DROPPED`, `ADDED`, or None for text that both have."""
    text: str


def word_diff(old: str, new: str) -> list[WordSpan]:
    """Compare two texts by word, and by character where they are Chinese."""
    head = common_start(old, new)
    head -= _word_length(old[max(head - _LONGEST_WORD, 0) : head][::-1])
    tail = common_start(old[head:][::-1], new[head:][::-1])
    tail -= _word_length(old[len(old) - tail :][:_LONGEST_WORD])
    spans, ending = [WordSpan(None, old[:head])], WordSpan(None, old[len(old) - tail :])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    by_word = len(old) + len(new) <= _MOST_CHARACTERS
    ours, theirs = (
        _TOKEN.findall(text) if by_word else text.splitlines(keepends=True) for text in (old, new)
    )
    matcher = SequenceMatcher(None, ours, theirs, autojunk=len(theirs) > _EXACT_UP_TO)
    removed = added = ""
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        was, now = "".join(ours[old_start:old_end]), "".join(theirs[new_start:new_end])
        if tag == "equal" and was.strip():  # a shared space between two changed words is no common ground
            spans += [WordSpan(Op.DROPPED, removed), WordSpan(Op.ADDED, added), WordSpan(None, was)]
            removed = added = ""
        else:
            removed, added = removed + was, added + now
    spans += [WordSpan(Op.DROPPED, removed), WordSpan(Op.ADDED, added), ending]
    return [span for span in spans if span.text]


def _word_length(text: str) -> int:
    """Measure the word that a text starts with, so that what is shared never ends inside one."""
    return found.end() if (found := _WORD.match(text)) else 0
