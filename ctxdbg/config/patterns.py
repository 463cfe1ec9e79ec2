"""Rules that need no code: a pattern that must, or must never, be in a partition."""

import re

from msgspec import Struct

from ctxdbg.errors import did_you_mean
from ctxdbg.model import HISTORY, Partition, Severity

_GROUPS = {name.value: (name,) for name in Partition if name is not Partition.UNLOGGED} | {
    "history": HISTORY,
    "any": tuple(Partition),
}


class PatternSettings(Struct, frozen=True):
    """One `[[patterns]]` table."""

    name: str
    partition: str = "any"
    must: re.Pattern[str] | None = None
    never: re.Pattern[str] | None = None
    severity: Severity = Severity.ERROR
    fix: str = ""
    thread: str = "*"
    files: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (self.must is None) == (self.never is None):
            raise ValueError("set exactly one of `must` and `never`")
        if self.partition not in _GROUPS:
            raise ValueError(f"unknown partition {self.partition}. {did_you_mean(self.partition, _GROUPS)}")

    @property
    def partitions(self) -> tuple[Partition, ...]:
        return _GROUPS[self.partition]
