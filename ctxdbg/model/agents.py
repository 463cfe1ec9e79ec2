"""Enums that describe what agents do. Their values are part of the JSON output."""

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
    """No result was recorded, or the result does not show whether the call worked."""


class Route(StrEnum):
    REPLY = "reply"
    """The agent wrote the text before it appeared anywhere in its context."""
    PROMPT = "prompt"
    HAND_OFF = "hand_off"
    TOOL_RESULT = "tool_result"
    STATE = "state"
