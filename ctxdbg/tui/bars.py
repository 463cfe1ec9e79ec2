"""The timeline's geometry: which turns a column stands for, and a stacked bar as cells."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from ctxdbg.model import Partition

_WIDEST = 7
_EIGHTHS = " ▁▂▃▄▅▆▇█"


class Cell(NamedTuple):
    glyph: str
    lower: Partition | None
    upper: Partition | None


class Columns:
    """Spreads all turns over a width. Where they are too many, neighbours share a column."""

    def __init__(self, turns: int, width: int) -> None:
        self._turns = turns
        self.count = max(min(turns, width), 1)
        self._width = min(max(width, 1), self.count * _WIDEST)
        self.gap = int(self._width >= 3 * self.count)
        if self.gap:  # bars that stand apart must be of one width; those that touch may fill the room
            self._width -= self._width % self.count

    def turns(self, column: int) -> slice:
        return slice(*(-(-edge * self._turns // self.count) for edge in (column, column + 1)))

    def of_turn(self, index: int) -> int:
        return index * self.count // self._turns

    def left(self, column: int) -> int:
        return column * self._width // self.count

    def width(self, column: int) -> int:
        return self.left(column + 1) - self.left(column) - self.gap

    def at(self, x: int) -> int:
        return min(((max(x, 0) + 1) * self.count - 1) // self._width, self.count - 1)


def stacked(partitions: Mapping[Partition, int], full: int, height: int) -> list[Cell]:
    """Return a bar's cells from the top down. A cell holds two colours, which meet at an eighth."""
    eighths: list[Partition | None] = []
    below = 0
    for partition, tokens in partitions.items():
        below += tokens
        eighths += [partition] * (min(round(8 * height * below / full), 8 * height) - len(eighths))
    if not eighths and below:
        eighths = [max(partitions, key=partitions.__getitem__)]
    eighths += [None] * (8 * height - len(eighths))
    return [_cell(eighths[start : start + 8]) for start in reversed(range(0, 8 * height, 8))]


def _cell(eighths: list[Partition | None]) -> Cell:
    filled = [partition for partition in eighths if partition]
    largest = [partition for partition, _ in Counter(filled).most_common(2)]
    if len(filled) < 8 or len(largest) == 1:
        return Cell(_EIGHTHS[len(filled)], largest[0] if largest else None, None)
    lower, upper = sorted(largest, key=filled.index)
    return Cell(_EIGHTHS[filled.index(upper)], lower, upper)
