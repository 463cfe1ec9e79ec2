"""What is measured of a turn: its size, its room and its price."""

from collections.abc import Mapping

from msgspec import Struct

from ctxdbg.model.blocks import Partition, TextSource


class Size(Struct, frozen=True):
    counted: int
    reported: int | None
    total: int
    partitions: Mapping[Partition, int]
    """The partitions that hold anything, in order. They add up to `total`."""
    exact: bool
    """`total` is the provider's figure, or ours where that is exact. Otherwise it is shown with `~`."""
    exact_partitions: bool
    shrank: bool = False
    """The client dropped content here without logging it."""


class Window(Struct, frozen=True):
    size: int
    effective: int
    """Where quality is known to fall; `size` unless the configuration sets less."""
    reserve: int
    """Kept free for the reply, out of `size`. Room that the model has beside its input limit is not in it."""
    compacts: bool = False
    """`size` is where the client was seen to compact by itself, not the model's limit."""

    @property
    def usable(self) -> int:
        return max(self.size - self.reserve, 0)


class Cost(Struct, frozen=True):
    dollars: float
    estimated: bool
    """Some of the tokens behind it are our count or our model of the cache, not the provider's figures."""

    def __abs__(self) -> "Cost":
        return Cost(abs(self.dollars), self.estimated)

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.dollars + other.dollars, self.estimated or other.estimated)


class SourceTotal(Struct, frozen=True):
    """What an instruction file, a skill or an MCP server cost."""

    source: TextSource
    tokens: int
    """The most that one request held."""
    total: int
    """Summed over the requests, so what is resent counts each time."""
    exact: bool
    used: bool | None
    """None where the log cannot show it. It never can for an instruction file."""
