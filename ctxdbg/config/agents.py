"""Settings for traces with several agents."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AgentLimits:
    max_tokens: int | None = None
    hidden_fields: tuple[str, ...] = ()


@dataclass(frozen=True)
class StateTools:
    """The tools through which agents share state."""

    read: tuple[str, ...] = ("get_state",)
    write: tuple[str, ...] = ("write_state",)
    claim: tuple[str, ...] = ("claim_subtask",)
