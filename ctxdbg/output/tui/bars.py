"""The timeline's geometry: which turns a column stands for, and a stacked bar as cells."""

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
    spans, below = {}, 0.0
    scale = max(height / full, 1 / 8 / (sum(partitions.values()) or 1))  # no turn is too small to be seen
    for partition, tokens in partitions.items():
        spans[partition] = below, (below := below + tokens * scale)
    return [_cell(spans, row) for row in reversed(range(height))]


def _cell(spans: dict[Partition, tuple[float, float]], row: int) -> Cell:
    clipped = {name: (max(low - row, 0), min(high - row, 1)) for name, (low, high) in spans.items()}
    inside = {name: (low, high) for name, (low, high) in clipped.items() if high > low}
    filled = round(8 * max((high for _, high in inside.values()), default=0))
    largest = sorted(inside, key=lambda name: inside[name][0] - inside[name][1])[:2]
    if filled < 8 or len(largest) == 1:
        return Cell(_EIGHTHS[filled], largest[0] if filled else None, None)
    lower, upper = sorted(largest, key=inside.__getitem__)
    meeting = round(4 * (inside[lower][1] + inside[upper][0]))
    return Cell(_EIGHTHS[meeting], lower, upper) if 0 < meeting < 8 else Cell("█", largest[0], None)
