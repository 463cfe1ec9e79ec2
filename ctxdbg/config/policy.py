"""Settings of a context policy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PolicySettings:
    recommended: bool = False
