"""What a request shares with an earlier one, and why no more. All counts here are ours."""

from collections import defaultdict, deque
from dataclasses import dataclass
from enum import StrEnum

from ctxdbg.analysis.cache_terms import cache_terms
from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.parts import INSTRUCTIONS, TOOLS, Part
from ctxdbg.analysis.prefixes import Parting, instructions_of, parting, surviving_share, tokens_through
from ctxdbg.model import Block, Event, Partition, Role, Turn

_RECENT_OPENINGS = 4
_SAME_PROMPT = 0.8
_MOST_SYSTEM_MESSAGES = 8


class Cause(StrEnum):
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
    COMPACTED = "compacted"
    TRIMMED = "trimmed"
    EXPIRED = "expired"
    UNMARKED = "no-cache-mark"
    UNEXPLAINED = "unexplained"


_BY_PARTITION = {
    Partition.SUMMARY: Cause.COMPACTED,
    Partition.RETRIEVAL: Cause.EVIDENCE,
    Partition.KEY_FACTS: Cause.KEY_FACTS,
    Partition.SYSTEM: Cause.SYSTEM,
    Partition.REASONING: Cause.REASONING,
}


@dataclass(frozen=True, slots=True)
class Reuse:
    source: Turn
    """The turn that this one continues; for a thread's first turn, the opening of another thread."""
    parting: Parting | None = None
    """None where the request only adds to that of `source`."""
    cause: Cause | None = None
    stranded: int = 0
    """Tokens that both requests hold, but behind the place where they part."""


def reuse(analysis: Analysis, turn: Turn) -> Reuse | None:
    """None where no earlier request has anything to offer."""
    return _continued(analysis, turn, turn.previous) if turn.previous else _openings(analysis).get(turn)


@memoized
def _continued(analysis: Analysis, turn: Turn, before: Turn) -> Reuse:
    place, cause = parting(analysis, before, turn), None
    if (forced := _forced_parting(analysis, before, turn)) and (not place or forced.tokens <= place.tokens):
        place, cause = forced, Cause.SETTINGS if before.model == turn.model else Cause.MODEL
    if place is None:
        return Reuse(before)
    step = analysis.step(turn)
    gone = sum(analysis.tokens(part, turn) for part in step.dropped)
    gone += sum(_edited_away(analysis, turn, old, new) for old, new in step.edited)
    shared = min(analysis.counted(before).tokens - gone, analysis.counted(turn).tokens)
    cause = cause or _cause(before, turn, place, step.events)
    return Reuse(before, place, cause, max(shared - place.tokens, 0))


def _forced_parting(analysis: Analysis, before: Turn, turn: Turn) -> Parting | None:
    """Another model, or a setting that is part of the cache's key, parts requests of the same text."""
    terms, old, new = cache_terms(turn), before.call.request.settings, turn.call.request.settings
    if before.model != turn.model and before.model and turn.model:
        return Parting(TOOLS, None, None)
    if not old and not new:
        return None
    if any(old.get(key) != new.get(key) for key in terms.settings):
        return Parting(TOOLS, None, None)
    if any(old.get(key) != new.get(key) for key in terms.message_settings):
        head = tokens_through(analysis, turn, INSTRUCTIONS)
        return Parting(0, None, None, tokens=head, whole_blocks=head)
    return None


def _edited_away(analysis: Analysis, turn: Turn, old: Part, new: Part) -> int:
    return round(analysis.tokens(old, turn) * (1 - surviving_share(old.text, new.text)))


def _cause(before: Turn, turn: Turn, place: Parting, events: frozenset[Event]) -> Cause:
    if place.message == TOOLS:
        reordered = set(before.snapshot.tools) == set(turn.snapshot.tools)
        return Cause.TOOL_ORDER if reordered else Cause.TOOLS
    if Event.COMPACTED in events:
        return Cause.COMPACTED
    partitions = [part.partition for part in (place.old, place.new) if part]
    if Event.RESTARTED in events or Event.TRIMMED in events:
        # Only a part that both requests hold in this place can have broken the cache ahead of the trim.
        in_place = len(partitions) == 2 and partitions[0] is partitions[1] is not Partition.REASONING
        return _BY_PARTITION.get(partitions[0], Cause.TRIMMED) if in_place else Cause.TRIMMED
    return next((cause for name, cause in _BY_PARTITION.items() if name in partitions), Cause.HISTORY)


@memoized
def _openings(analysis: Analysis) -> dict[Turn, Reuse]:
    """Compare each first turn with the last one that had its very prompt, else with a few recent ones."""
    first_turns = sorted(
        (turn for turn in analysis.trace.turns() if not turn.previous), key=lambda t: t.order
    )
    latest: dict[object, Turn] = {}
    recent: defaultdict[object, deque[Turn]] = defaultdict(lambda: deque(maxlen=_RECENT_OPENINGS))
    found = {}
    for turn in first_turns:
        tools = turn.snapshot.tools
        prompt = (turn.model, tools, _system_blocks(turn))
        if twin := latest.get(prompt):
            found[turn] = Reuse(twin, parting(analysis, twin, turn))
        else:
            others = recent[turn.model, frozenset(tool.name for tool in tools)]
            if options := [_across(analysis, other, turn) for other in reversed(others)]:
                found[turn] = max(options, key=_closeness)
            others.append(turn)
        latest[prompt] = turn
    return found


def _closeness(option: Reuse) -> tuple[float, float]:
    prefix = option.parting.tokens if option.parting else float("inf")
    return prefix + option.stranded, prefix


def _across(analysis: Analysis, other: Turn, turn: Turn) -> Reuse:
    """Between threads only the tools and the system prompt could have been shared."""
    place = parting(analysis, other, turn)
    old, new = _system_parts(analysis, other), _system_parts(analysis, turn)
    share = surviving_share(*("\n".join(part.text for part in parts) for parts in (new, old)))
    if place is None or share < _SAME_PROMPT:
        return Reuse(other, place)
    shared = tokens_through(analysis, turn, TOOLS) + round(share * sum(analysis.tokens(p, turn) for p in new))
    if (
        place.message >= 0
        and not any(part in new for part in (place.old, place.new))
        and shared <= place.tokens
    ):
        return Reuse(other, place)
    return Reuse(other, place, _cause(other, turn, place, frozenset()), max(shared - place.tokens, 0))


def _system_blocks(turn: Turn) -> tuple[Block, ...]:
    blocks = instructions_of(turn)
    for message in turn.snapshot.history.since(0)[:_MOST_SYSTEM_MESSAGES]:
        if message.role is not Role.SYSTEM:
            break
        blocks += message.blocks
    return blocks


@memoized
def _system_parts(analysis: Analysis, turn: Turn) -> list[Part]:
    parts = (part for block in _system_blocks(turn) for part in analysis.parts(block))
    return [part for part in parts if part.partition is Partition.SYSTEM]
