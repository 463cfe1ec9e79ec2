"""The rows of the block list: headings, blocks, and folds that hide long runs of blocks."""

from collections.abc import Collection, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from ctxdbg.model import Entry, Op, Partition, Size
from ctxdbg.model.parts import by_partition

_SHORTEST_FOLD = 2


class Heading(NamedTuple):
    partition: Partition
    entries: list[Entry]


class Fold(NamedTuple):
    partition: Partition
    entries: list[Entry]
    """Neighbouring blocks with the same kind of change."""


Row = Heading | Fold | Entry


def outline(
    entries: list[Entry],
    size: Size,
    unfolded: Collection[Partition],
    kept: list[Entry],
    room: int,
) -> list[Row]:
    """Group by partition, and fold just enough to fit in `room` rows. `kept` is never folded."""
    groups = by_partition(entries)
    headings = [Heading(p, groups.get(p, [])) for p in Partition if p in groups or p in size.partitions]
    kept_ids = set(map(id, kept))
    stretches = [list(_stretches(heading.entries, kept_ids)) for heading in headings]
    rows: list[Row] = []
    for tail in (room, room // 4, room // 8, 2, 1, 0):
        rows = []
        for heading, group in zip(headings, stretches, strict=True):
            rows.append(heading)
            rows += heading.entries if heading.partition in unfolded else _folded(group, tail)
        if len(rows) <= room + sum(len(groups.get(partition, ())) for partition in unfolded):
            break
    return rows


def _stretches(entries: list[Entry], kept_ids: set[int]) -> Iterator[tuple[bool, list[Entry]]]:
    """Yield the runs that changed alike, and whether each must stay in sight."""
    for _, alike in groupby(entries, attrgetter("change")):
        run = list(alike)
        if kept_ids.isdisjoint(map(id, run)):
            yield False, run
        else:
            yield from (
                (kept, list(part)) for kept, part in groupby(run, lambda entry: id(entry) in kept_ids)
            )


def _folded(stretches: list[tuple[bool, list[Entry]]], tail: int) -> Iterator[Row]:
    for kept, run in stretches:
        shown = tail if run[0].change in (None, Op.MOVED) else max(tail, 2)
        if kept or len(run) < shown + _SHORTEST_FOLD:
            yield from run
        else:
            yield Fold(run[0].partition, run[: len(run) - shown])
            yield from run[len(run) - shown :]
