"""Finds the prefix that a request shares with an earlier one, and why it ends. It uses our counts only."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.cost.cache_terms import cache_terms
from ctxdbg.analysis.references import instructions_of, system_blocks
from ctxdbg.model import (
    EMPTY_HISTORY,
    INSTRUCTIONS,
    TOOLS,
    Block,
    Event,
    History,
    Message,
    Part,
    Partition,
    Turn,
)
from ctxdbg.support.text.similarity import common_end, common_start
from ctxdbg.tokens.meter import Meter

_EXCERPT_LEAD = 24
_EXCERPT_LENGTH = 80

_MIN_PROMPT_SIMILARITY = 0.8


class PrefixDivergence(NamedTuple):
    """The first position at which the later request differs from the earlier one."""

    message: int
    """The position in the history, or `TOOLS` or `INSTRUCTIONS`."""
    old: Part | None
    new: Part | None
    offset: int = 0
    """The length of the common prefix of the two parts, in characters."""
    tokens: int = 0
    """The tokens before the first character that differs."""
    whole_blocks: int = 0
    """The tokens of the blocks before the one that differs."""

    def excerpts(self) -> tuple[str, str]:
        """Return both texts from shortly before their first differing character."""
        old, new = (part.text if part else "" for part in (self.old, self.new))
        start = max(self.offset - _EXCERPT_LEAD, new.rfind("\n", 0, self.offset) + 1)
        return old[start : start + _EXCERPT_LENGTH], new[start : start + _EXCERPT_LENGTH]


def divergence(analysis: Analysis, before: Turn, after: Turn) -> PrefixDivergence | None:
    """Return None if the later request only appends to the earlier one."""
    for message, olds, news in _differing(before, after):
        old, new = ([part for block in blocks for part in analysis.parts(block)] for blocks in (olds, news))
        same = common_start(list(map(_as_sent, old)), list(map(_as_sent, new)))
        if same == len(old) and message == len(before.snapshot.history) - 1:
            return None
        old_part, new_part = (parts[same] if same < len(parts) else None for parts in (old, new))
        tokens = whole_blocks = tokens_through(analysis, after, message - 1)
        for part in new[:same]:
            tokens += analysis.tokens(part, after)
            whole_blocks = whole_blocks if new_part and part.block is new_part.block else tokens
        offset = common_start(old_part.text, new_part.text) if old_part and new_part else 0
        if new_part and offset:
            tokens += analysis.tokens(new_part, after) * offset // len(new_part.text)
        return PrefixDivergence(message, old_part, new_part, offset, tokens, whole_blocks)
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
    """Return roughly the share of a text that an edit kept: its two ends, or its unchanged lines."""
    start = common_start(old, new)
    ends = start + common_end(old[start:], new[start:])
    kept = set(new.split("\n"))
    lines = min(sum(len(line) + 1 for line in old.split("\n") if line in kept), len(old))
    return max(ends, lines) / len(old) if old else 1.0


def _differing(before: Turn, after: Turn) -> Iterator[tuple[int, Sequence[Block], Sequence[Block]]]:
    old, new = before.snapshot, after.snapshot
    if old.tools != new.tools:
        yield TOOLS, old.tools, new.tools
    if old.instructions is not new.instructions:
        old_blocks, new_blocks = instructions_of(before.call), instructions_of(after.call)
        if old_blocks != new_blocks:
            yield INSTRUCTIONS, old_blocks, new_blocks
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
    def extended(tokens: int, start: History, added: list[Message]) -> int:
        framing = map(meter.message, added, [start.last if start else None, *added])
        return (
            tokens + sum(framing) + sum(meter.block(block) for message in added for block in message.blocks)
        )

    return history.fold(_counted_histories(analysis, meter), extended)


@memoized
def _counted_histories(_analysis: Analysis, _meter: Meter) -> dict[History, int]:
    return {EMPTY_HISTORY: 0}


class BreakCause(StrEnum):
    """Why a prefix was not reused. The values are part of the JSON output."""

    MODEL = "model-changed"
    SETTINGS = "settings-changed"
    TOOL_ORDER = "tools-reordered"
    TOOLS = "tools-changed"
    SYSTEM = "system-edited"
    KEY_FACTS = "key-facts-updated"
    EVIDENCE = "evidence-replaced"
    REASONING = "reasoning-dropped"
    HISTORY = "history-edited"
    RESHAPED = "history-reshaped"
    COMPACTED = "compacted"
    TRIMMED = "trimmed"
    EXPIRED = "expired"
    UNMARKED = "no-cache-mark"
    UNEXPLAINED = "unexplained"

    @property
    def label(self) -> str:
        """A short name for a table column. It is never stored."""
        return self.name.lower().replace("_", " ")


_BY_PARTITION = {
    Partition.SUMMARY: BreakCause.COMPACTED,
    Partition.RETRIEVAL: BreakCause.EVIDENCE,
    Partition.KEY_FACTS: BreakCause.KEY_FACTS,
    Partition.SYSTEM: BreakCause.SYSTEM,
    Partition.REASONING: BreakCause.REASONING,
}


class Reuse(Struct, frozen=True):
    source: Turn
    """The turn that this one continues. For a first turn, it is the first turn of another thread."""
    divergence: PrefixDivergence | None = None
    """None if the request only appends to the request of `source`."""
    cause: BreakCause | None = None
    shared_later: int = 0
    """The tokens that both requests have, but that come after the first difference."""


def reuse(analysis: Analysis, turn: Turn) -> Reuse | None:
    """Return what a turn shares with the best earlier request, or None if there is no such request."""
    return (
        _reuse_in_thread(analysis, turn, turn.previous)
        if turn.previous
        else _reuse_on_first_turn(analysis, turn)
    )


@memoized
def _reuse_in_thread(analysis: Analysis, turn: Turn, before: Turn) -> Reuse:
    change, cause = divergence(analysis, before, turn), None
    if (forced := _forced_divergence(analysis, before, turn)) and (
        not change or forced.tokens <= change.tokens
    ):
        change, cause = forced, BreakCause.SETTINGS if before.model == turn.model else BreakCause.MODEL
    if change is None:
        return Reuse(before)
    step = analysis.step(turn)
    gone = sum(analysis.tokens(part, turn) for part in step.dropped)
    gone += sum(_tokens_removed_by_edit(analysis, turn, old, new) for old, new in step.edited)
    shared = min(analysis.counted(before).tokens - gone, analysis.counted(turn).tokens)
    cause = cause or _cause(before, turn, change, step.events)
    return Reuse(before, change, cause, max(shared - change.tokens, 0))


def _forced_divergence(analysis: Analysis, before: Turn, turn: Turn) -> PrefixDivergence | None:
    """A different model, or a change to a setting in the cache key, breaks the cache for the same text."""
    terms, old, new = cache_terms(turn), before.call.request.settings, turn.call.request.settings
    if before.model != turn.model and before.model and turn.model:
        return PrefixDivergence(TOOLS, None, None)
    if not old and not new:
        return None
    if any(old.get(key) != new.get(key) for key in terms.settings):
        return PrefixDivergence(TOOLS, None, None)
    if any(old.get(key) != new.get(key) for key in terms.message_settings):
        head = tokens_through(analysis, turn, INSTRUCTIONS)
        return PrefixDivergence(0, None, None, tokens=head, whole_blocks=head)
    return None


def _tokens_removed_by_edit(analysis: Analysis, turn: Turn, old: Part, new: Part) -> int:
    return round(analysis.tokens(old, turn) * (1 - surviving_share(old.text, new.text)))


def _cause(before: Turn, turn: Turn, change: PrefixDivergence, events: frozenset[Event]) -> BreakCause:
    if change.message == TOOLS:
        reordered = set(before.snapshot.tools) == set(turn.snapshot.tools)
        return BreakCause.TOOL_ORDER if reordered else BreakCause.TOOLS
    if Event.COMPACTED in events:
        return BreakCause.COMPACTED
    partitions = [part.partition for part in (change.old, change.new) if part]
    if Event.RESTARTED in events or Event.TRIMMED in events:
        # Blame an edit before the trim only if both requests have the same partition at this position.
        in_place = len(partitions) == 2 and partitions[0] is partitions[1] is not Partition.REASONING
        return _BY_PARTITION.get(partitions[0], BreakCause.TRIMMED) if in_place else BreakCause.TRIMMED
    return next((cause for name, cause in _BY_PARTITION.items() if name in partitions), BreakCause.HISTORY)


@memoized
def _reuse_on_first_turn(analysis: Analysis, turn: Turn) -> Reuse | None:
    """Compare a first turn with the last one that had the same prompt, or else with a few recent ones."""
    references = analysis.references(turn)
    earlier = analysis.reference_turns(references)
    if earlier and references.same_prompt is not None:
        return Reuse(earlier[0], divergence(analysis, earlier[0], turn))
    return max(
        (_reuse_across_threads(analysis, other, turn) for other in reversed(earlier)),
        key=_closeness,
        default=None,
    )


def _closeness(option: Reuse) -> tuple[float, float]:
    prefix = option.divergence.tokens if option.divergence else float("inf")
    return prefix + option.shared_later, prefix


def _reuse_across_threads(analysis: Analysis, other: Turn, turn: Turn) -> Reuse:
    """Compare with another thread. Only the tools and the system prompt can be shared."""
    change = divergence(analysis, other, turn)
    old, new = _system_parts(analysis, other), _system_parts(analysis, turn)
    share = surviving_share(*("\n".join(part.text for part in parts) for parts in (new, old)))
    if change is None or share < _MIN_PROMPT_SIMILARITY:
        return Reuse(other, change)
    shared = tokens_through(analysis, turn, TOOLS) + round(share * sum(analysis.tokens(p, turn) for p in new))
    if (
        change.message >= 0
        and not any(part in new for part in (change.old, change.new))
        and shared <= change.tokens
    ):
        return Reuse(other, change)
    return Reuse(other, change, _cause(other, turn, change, frozenset()), max(shared - change.tokens, 0))


@memoized
def _system_parts(analysis: Analysis, turn: Turn) -> list[Part]:
    parts = (part for block in system_blocks(turn.call) for part in analysis.parts(block))
    return [part for part in parts if part.partition is Partition.SYSTEM]
