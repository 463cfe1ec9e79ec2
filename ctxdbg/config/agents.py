"""Settings for traces with several agents."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from msgspec import Struct


def fits(name: str, globs: Iterable[str]) -> bool:
    return any(name == glob or fnmatchcase(name, glob) for glob in globs)


class AgentLimits(Struct, frozen=True):
    """One `[agents.NAME]` table. NAME may be a glob."""

    max_tokens: int | None = None
    """The largest context that the agent may have on any turn."""
    hidden_fields: tuple[str, ...] = ()
    """The state keys and fields that it may not see, as names or globs."""


def limits_for(name: str, tables: Mapping[str, AgentLimits], *, globs: bool) -> AgentLimits | None:
    """Merge the tables that match an agent. The most specific token limit wins, and hidden fields add up."""
    fitting = [key for key in tables if key == name or (globs and fits(name, [key]))]
    closest = [tables[key] for key in sorted(fitting, key=lambda key: (key != name, -len(key)))]
    if not closest:
        return None
    return AgentLimits(
        next((table.max_tokens for table in closest if table.max_tokens is not None), None),
        tuple(field for table in closest for field in table.hidden_fields),
    )


class StateTools(Struct, frozen=True):
    """`[state]`: the tools through which agents share state, as names or globs, and their fields."""

    read: tuple[str, ...] = ("get_state",)
    write: tuple[str, ...] = ("write_state",)
    claim: tuple[str, ...] = ("claim_subtask",)
    release: tuple[str, ...] = ("release_subtask",)
    key: tuple[str, ...] = ("key",)
    value: tuple[str, ...] = ("value",)
    """An argument of a write, and a field of a read's result."""
    version: tuple[str, ...] = ("version", "new_version")
    """A field of a read's or a write's result."""
    expected_version: tuple[str, ...] = ("expected_version",)
    task: tuple[str, ...] = ("subtask_id",)
