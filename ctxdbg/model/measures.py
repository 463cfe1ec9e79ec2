"""The measurements of a turn: its size, its context window and its cost."""

from collections.abc import Mapping

from msgspec import Struct

from ctxdbg.model.blocks import Partition, TextSource


class Size(Struct, frozen=True):
    counted: int
    reported: int | None
    total: int
    partitions: Mapping[Partition, int]
    """The tokens of each partition that is not empty, in order. They add up to `total`."""
    exact: bool
    """True if `total` is the provider's figure or an exact count. Otherwise it is shown with `~`."""
    exact_partitions: bool
    shrank: bool = False
    """The client dropped content here without logging it."""


class Window(Struct, frozen=True):
    size: int
    effective: int
    """The size above which quality drops. It equals `size` unless the configuration sets less."""
    reserve: int
    """The part of `size` kept for the reply. It excludes output room that is separate from the input
    limit."""
    compacts: bool = False
    """True if `size` is the point at which the client compacted automatically, not the model's limit."""

    @property
    def usable(self) -> int:
        return max(self.size - self.reserve, 0)


class Cost(Struct, frozen=True):
    dollars: float
    estimated: bool
    """True if it depends on our token counts or our cache simulation, not only on the provider's figures."""

    def __abs__(self) -> "Cost":
        return Cost(abs(self.dollars), self.estimated)

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.dollars + other.dollars, self.estimated or other.estimated)


class SourceTotal(Struct, frozen=True):
    """What an instruction file, a skill or an MCP server cost."""

    source: TextSource
    tokens: int
    """Its largest size in any one request."""
    total: int
    """The sum over all requests. Text that is resent counts each time."""
    exact: bool
    used: bool | None
    """None if the log cannot show whether it was used. For an instruction file it is always None."""
