"""Where two requests part, as they were sent. All counts here are ours."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.parts import INSTRUCTIONS, TOOLS, Part
from ctxdbg.model import Block, History, Turn
from ctxdbg.text import common_start
from ctxdbg.tokens import Meter

_ATTRIBUTION = "x-anthropic-billing-header:"
_LEAD_IN = 24
_EXCERPT = 80


class Parting(NamedTuple):
    """The first place at which the later request no longer holds what the earlier one held."""

    message: int
    """The position in the history, or `TOOLS` or `INSTRUCTIONS`."""
    old: Part | None
    new: Part | None
    offset: int = 0
    """How many characters the two parts start with alike."""
    tokens: int = 0
    """All that stands before the first differing character."""
    whole_blocks: int = 0
    """The tokens of the blocks before the one that differs."""

    def excerpts(self) -> tuple[str, str]:
        """Return both texts from shortly before their first differing character."""
        old, new = (part.text if part else "" for part in (self.old, self.new))
        start = max(self.offset - _LEAD_IN, new.rfind("\n", 0, self.offset) + 1)
        return old[start : start + _EXCERPT], new[start : start + _EXCERPT]


def parting(analysis: Analysis, before: Turn, after: Turn) -> Parting | None:
    """Return None where the later request only adds to the earlier one."""
    for message, olds, news in _differing(before, after):
        old, new = ([part for block in blocks for part in analysis.parts(block)] for blocks in (olds, news))
        same = common_start(list(map(_as_sent, old)), list(map(_as_sent, new)))
        if same == len(old) and message == len(before.snapshot.history) - 1:
            return None
        ours, theirs = (parts[same] if same < len(parts) else None for parts in (old, new))
        tokens = whole_blocks = tokens_through(analysis, after, message - 1)
        for part in new[:same]:
            tokens += analysis.tokens(part, after)
            whole_blocks = whole_blocks if theirs and part.block is theirs.block else tokens
        offset = common_start(ours.text, theirs.text) if ours and theirs else 0
        if theirs and offset:
            tokens += analysis.tokens(theirs, after) * offset // len(theirs.text)
        return Parting(message, ours, theirs, offset, tokens, whole_blocks)
    return None


def tokens_through(analysis: Analysis, turn: Turn, message: int) -> int:
    """Count a request from its start to the end of a message, or of `TOOLS` or `INSTRUCTIONS`."""
    snapshot, meter = turn.snapshot, analysis.meter(turn)
    if message >= len(snapshot.history) - 1 and message >= INSTRUCTIONS:
        return analysis.counted(turn).tokens
    tokens = _head_tokens(analysis, meter, snapshot.tools) if message >= TOOLS else 0
    if message >= INSTRUCTIONS:
        tokens += _head_tokens(analysis, meter, snapshot.instructions)
    if message >= 0:
        tokens += _history_tokens(analysis, meter, history_through(snapshot.history, message))
    return min(tokens, analysis.counted(turn).tokens)


def history_through(history: History, message: int) -> History:
    return next(islice(history.prefixes(), len(history) - 1 - message, None))


def surviving_share(old: str, new: str) -> float:
    """Return roughly how much of a text an edit left standing: its two ends, or its unchanged lines."""
    start = common_start(old, new)
    ends = start + common_start(old[start:][::-1], new[start:][::-1])
    kept = set(new.splitlines(keepends=True))
    lines = sum(len(line) for line in old.splitlines(keepends=True) if line in kept)
    return max(ends, lines) / len(old) if old else 1.0


def instructions_of(turn: Turn) -> tuple[Block, ...]:
    """Leave out Claude Code's attribution block where Anthropic's own API does."""
    blocks, url = turn.snapshot.instructions, turn.call.url
    removed = blocks and blocks[0].text.startswith(_ATTRIBUTION) and (not url or "api.anthropic.com" in url)
    return blocks[1:] if removed else blocks


def _differing(before: Turn, after: Turn) -> Iterator[tuple[int, Sequence[Block], Sequence[Block]]]:
    old, new = before.snapshot, after.snapshot
    if old.tools != new.tools:
        yield TOOLS, old.tools, new.tools
    if old.instructions is not new.instructions and instructions_of(before) != instructions_of(after):
        yield INSTRUCTIONS, instructions_of(before), instructions_of(after)
    if (shared := old.history.shared_length(new.history)) < len(old.history):
        news = history_through(new.history, shared).last.blocks if shared < len(new.history) else ()
        yield shared, history_through(old.history, shared).last.blocks, news


def _as_sent(part: Part) -> tuple[str, ...]:
    block = part.block
    return block.role, block.name, block.call_id, block.media.digest if block.media else "", part.text


@memoized
def _head_tokens(_analysis: Analysis, meter: Meter, blocks: tuple[Block, ...]) -> int:
    return sum(map(meter.block, blocks))


def _history_tokens(analysis: Analysis, meter: Meter, history: History) -> int:
    counts = _counted_histories(analysis, meter)
    known = next((prefix for prefix in history.prefixes() if prefix in counts), None)
    tokens, previous = (counts[known], known.last) if known else (0, None)
    for message in history.since(len(known) if known else 0):
        tokens += sum(map(meter.block, message.blocks)) + meter.message(message, previous)
        previous = message
    counts[history] = tokens
    return tokens


@memoized
def _counted_histories(_analysis: Analysis, _meter: Meter) -> dict[History, int]:
    return {}
