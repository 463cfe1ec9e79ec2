"""Finds the lines of a user's message that were copied from an earlier tool result or reply."""

from collections.abc import Sequence

_SHORTEST_COPY = 60
"""This is in bytes. A person may well type a shorter line that also occurs elsewhere."""
_SHORTEST_MESSAGE = 120
"""A shorter message that repeats the model's words is the user's choice among its options."""
_MOST_LINES = 60


def without_copies(message: str, outputs: Sequence[str], said_before: Sequence[str]) -> str:
    """Return a message without its copied lines. Lines that the user said first stay, even if echoed."""
    if len(message) < _SHORTEST_MESSAGE or not outputs:
        return message
    lines = message.split("\n")
    long_lines = [
        line for line in map(str.strip, lines) if len(line.encode(errors="replace")) >= _SHORTEST_COPY
    ]
    outer = {*long_lines[: _MOST_LINES // 2], *long_lines[-_MOST_LINES // 2 :]}
    copied = {line for line in outer if _occurs_in(line, outputs) and not _occurs_in(line, said_before)}
    return "\n".join("" if line.strip() in copied else line for line in lines) if copied else message


def _occurs_in(line: str, texts: Sequence[str]) -> bool:
    return any(line in text for text in texts)
