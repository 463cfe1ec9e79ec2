"""The data that `advise` keeps for each session."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from ctxdbg.analysis.tools.error_lines import ErrorLine
from ctxdbg.model import Client, Cost
from ctxdbg.support.text.shell import Words


class Place(NamedTuple):
    order: int
    """The order of the first turn that saw it."""
    line: int


class UserMessage(NamedTuple):
    place: Place
    sentences: tuple[str, ...]
    """Only what the user typed."""
    is_first: bool
    edited: tuple[str, ...]
    """The files that the agent edited before the user's next message."""
    ran: Words
    """The name of the command that the agent ran first, unless it edited a file before that."""


class FailedRun(NamedTuple):
    place: Place
    tool: str
    command: Words
    """The command that failed. For a tool other than a shell, what the call was about."""
    error: ErrorLine
    tokens: int
    has_backticks: bool
    """The command has backticks between double quotes, where the shell runs them."""
    afterwards: tuple[Words, ...]
    """The next few pipelines that worked. After a missing file, also each file that could be read."""


class WasteKind(Enum):
    FILE = auto()
    COMMAND = auto()
    TOOL = auto()
    TERMINAL_CODES = auto()
    SERVER = auto()
    """The tools and instructions of an MCP server. They are waste only if no session calls it."""
    MODEL_SWITCH = auto()


class Expense(NamedTuple):
    place: Place
    kind: WasteKind
    name: str
    size: int
    tokens: int
    """Over all the turns that carried it."""
    cost: Cost | None


class Observations(NamedTuple):
    client: Client | None
    messages: list[UserMessage]
    failures: list[FailedRun]
    expenses: list[Expense]
    worked: Mapping[Words, int]
    """The pipelines that worked, each with the tokens of its largest result."""
    edited: frozenset[str]
    servers_called: frozenset[str]
