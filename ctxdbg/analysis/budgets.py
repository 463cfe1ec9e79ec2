"""Compares a turn's partitions with their configured caps."""

from collections.abc import Mapping
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis
from ctxdbg.config.schema import Cap
from ctxdbg.model import HISTORY, Partition, Turn, Window


class CapUse(NamedTuple):
    name: str
    """A partition, or `history`."""
    tokens: int
    cap: Cap
    limit: int | None
    """The cap in tokens. None if the cap is a share of a window whose size is unknown."""

    @property
    def over(self) -> bool:
        return self.limit is not None and self.tokens > self.limit


def cap_uses(analysis: Analysis, turn: Turn, caps: Mapping[str, Cap]) -> list[CapUse]:
    partitions = analysis.size(turn).partitions
    return [
        CapUse(
            name,
            sum(partitions.get(member, 0) for member in members(name)),
            cap,
            _limit(None if cap.share is None else analysis.window(turn), cap),
        )
        for name, cap in caps.items()
    ]


def members(name: str) -> tuple[Partition, ...]:
    return HISTORY if name == "history" else (Partition(name),)


def _limit(window: Window | None, cap: Cap) -> int | None:
    limits = [] if cap.tokens is None else [cap.tokens]
    if window and cap.share is not None:
        limits.append(round(cap.share * window.usable))
    return min(limits, default=None)
