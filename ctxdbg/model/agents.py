"""The words for what agents do. Their values are part of the JSON output."""

from enum import StrEnum


class Verb(StrEnum):
    READ = "read"
    WRITE = "write"
    CLAIM = "claim"
    RELEASE = "release"


class AccessOutcome(StrEnum):
    SUCCEEDED = "succeeded"
    REFUSED = "refused"
    UNKNOWN = "unknown"
    """No result was recorded, or it does not say."""


class Route(StrEnum):
    REPLY = "reply"
    """The agent wrote it before anything in its context held it."""
    PROMPT = "prompt"
    HAND_OFF = "hand_off"
    TOOL_RESULT = "tool_result"
    STATE = "state"
