"""`diff`: how the partitions' sizes, the blocks and the user's facts changed between two turns."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.facts import ledger
from ctxdbg.analysis.layout import layout, partition_fingerprints
from ctxdbg.analysis.steps import Step
from ctxdbg.model import HISTORY, Change, Entry, Event, Finding, Op, Part, Partition, Placed, Turn
from ctxdbg.pipeline.verdicts import run_rules
from ctxdbg.rules.memory.lost_fact import LostFact
from ctxdbg.rules.memory.stale_fact import StaleFact
from ctxdbg.support.text.similarity import common_start
from ctxdbg.views.facts import FactView, fact_views
from ctxdbg.views.turns import TurnView, turn_view


class PartitionChange(NamedTuple):
    partition: Partition
    before: int
    after: int
    same: bool


class Run(Struct, frozen=True):
    """Neighbouring changes of one kind, such as the messages that slid out of a window."""

    op: Op
    changes: list[Change]
    entries: list[Entry]
    """One for each change: the new side, or for a drop the old one."""
    messages: int
    tokens: int
    since: tuple[int, int]
    """The first and last turn on which these entered the context."""


class FactChangesView(Struct, frozen=True):
    lost: list[FactView]
    changed: list[FactView]
    carried: list[FactView]
    unknown: list[FactView]
    findings: dict[str, Finding]
    """What the rules report of the lost facts, by a fact's value."""
    sentences: list[FactView]
    """The user's sentences that were dropped, the most important first."""
    judge_failure: str


class DiffView(Struct, frozen=True):
    before: TurnView
    after: TurnView
    events: list[Event]
    replacement: tuple[Part, ...]
    """The summary that replaced the dropped history."""
    partitions: list[PartitionChange]
    runs: list[Run]
    exact: bool
    shared_prefix: int
    """How many tokens at the start are the same in both turns."""
    first_change: str | None
    """Where the shared prefix ends, unless the later turn only adds to the earlier."""
    facts: FactChangesView | None
    """None if the turns are in different threads, unless one handed off to the other."""


def diff_view(analysis: Analysis, before: Turn, after: Turn) -> DiffView:
    step = analysis.step(after) if after.previous is before else analysis.diff(before, after)
    # One model counts both sides, so that a change of model shows no change in size.
    old = [entry._replace(tokens=analysis.tokens(entry.part, after)) for entry in layout(analysis, before)]
    new = layout(analysis, after)
    shared = common_start([entry.part for entry in old], [entry.part for entry in new])
    follows = before.thread is after.thread or before is after.handed_from
    first_change = None
    if shared < len(old):
        side, turn = (new, after) if shared < len(new) else (old, before)
        first_change = side[shared].placed.address(turn.call.request.api)
    return DiffView(
        before=turn_view(analysis, before),
        after=turn_view(analysis, after),
        events=analysis.events(after) if after.previous is before else [e for e in Event if e in step.events],
        replacement=step.replacement,
        partitions=_partition_changes(analysis, old, new),
        runs=_runs(analysis, step, old, new),
        exact=analysis.meter(after).exact,
        shared_prefix=sum(entry.tokens for entry in new[:shared]),
        first_change=first_change,
        facts=_fact_changes(analysis, before, after) if follows else None,
    )


def _fact_changes(analysis: Analysis, before: Turn, after: Turn) -> FactChangesView:
    tracked = ledger(analysis, after.thread)
    start = before if before.thread is after.thread else after.previous
    changes = tracked.changes(start, after)
    gone = [sentence for sentence in tracked.said if tracked.lost_between(sentence, start, after)]
    lost, changed, carried, unknown = (
        fact_views(analysis, facts)
        for facts in (changes.lost, changes.changed, changes.carried, changes.unknown)
    )
    findings = run_rules(analysis, (LostFact.id, StaleFact.id), [after.session]).findings if lost else []
    by_subject = {finding.subject: finding for finding in findings if finding.turn.thread == after.thread.ref}
    sentences = fact_views(analysis, tracked.most_important_first(gone))
    return FactChangesView(lost, changed, carried, unknown, by_subject, sentences, tracked.judge_failure)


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
