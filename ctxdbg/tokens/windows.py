"""Context windows."""

from collections.abc import Mapping


def window_of(model: str, configured: Mapping[str, int]) -> int | None:
    """Return a model's context window, or None if it is unknown."""
    return configured.get(model)
