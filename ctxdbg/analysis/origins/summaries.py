"""Separates a summary from the wrapper that a program puts around it."""

import re

from ctxdbg.ingest.threads.evidence import output_text
from ctxdbg.model import Part, Turn
from ctxdbg.support.text.regex import lazy_regex

_ADDRESSES_MODEL = lazy_regex(
    r"\byour?\b|(?:^|, )(?:please|continue|resume|read|see|refer)\b|你|请(?:继续|根据|基于)", re.IGNORECASE
)
_MOST_WRAPPER_LINES = 6
_SHORTEST_COPIED_LINE = 20


def summary_body(summary: Part, turn: Turn) -> str:
    """Return the text that the summariser wrote, without the program's lines before and after it."""
    written = output_text(turn.summarised_by.call.reply) if turn.summarised_by else ""
    if written and written in summary.text:
        return written
    lines = [line for line in summary.text.split("\n") if line.strip()]
    # A program may use only part of the reply, such as the text between two tags.
    copied = [number for number, line in enumerate(lines) if line.strip() in written]
    if any(len(lines[number]) >= _SHORTEST_COPIED_LINE for number in copied):
        return "\n".join(lines[copied[0] : copied[-1] + 1])
    # The log lacks the reply, or the program changed it. A summary reports, and a wrapper gives orders.
    start, end = _wrapper_length(lines, written), len(lines) - _wrapper_length(lines[::-1], written)
    return "\n".join(lines[start:end]) or summary.text


def _wrapper_length(lines: list[str], written: str) -> int:
    """Count the program's lines at the start. An item of a list is always the summary's."""
    for count, line in enumerate(lines[:_MOST_WRAPPER_LINES]):
        is_plain = line[0].isalpha()
        if not is_plain or line in written or not _ADDRESSES_MODEL.search(line):
            return count
    return 0
