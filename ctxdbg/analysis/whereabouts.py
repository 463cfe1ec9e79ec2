"""The life of any string in a thread: whether a turn holds it, and if not, how it left."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.diffs import Step
from ctxdbg.analysis.facts import Cause, Fact, ledger
from ctxdbg.analysis.facts.burial import LONG_CONTEXT, in_the_middle, locate
from ctxdbg.analysis.facts.context import cause_of_leaving, hides_history
from ctxdbg.analysis.facts.copies import Finder
from ctxdbg.analysis.facts.pins import Sought
from ctxdbg.analysis.facts.reading import Reading
from ctxdbg.analysis.facts.setting import today_at
from ctxdbg.analysis.layout import Entry
from ctxdbg.analysis.parts import Part
from ctxdbg.config import Pin
from ctxdbg.markers import section_content
from ctxdbg.model import Missing, Partition, Turn

_LEAD = 30
_EXCERPT = 200


class Presence(StrEnum):
    PRESENT = "present"
    GONE = "gone"
    LATER = "later"
    """It first appears after this turn, or on another branch."""
    NEVER = "never"
    UNKNOWN = "unknown"
    """It is not in what the log shows, and the log hides part of the history."""


class Copy(NamedTuple):
    entry: Entry
    depth: float
    """The share of the context's tokens that come before it."""
    reworded: bool
    excerpt: str


class Departure(NamedTuple):
    turn: Turn
    part: Part
    cause: Cause
    excerpt: str


@dataclass(frozen=True)
class Whereabouts:
    text: str
    turn: Turn
    presence: Presence
    first: Turn | None = None
    """The first turn that held it."""
    copies: list[Copy] = field(default_factory=list)
    buried: bool = False
    departure: Departure | None = None
    """How its last copy left, if it is not in the turn."""
    facts: list[Fact] = field(default_factory=list)
    """The ledger's facts that it names. One may be lost while its digits stay in a tool result."""
    unlogged: Missing = Missing.NOTHING


def whereabouts(analysis: Analysis, turn: Turn, text: str) -> Whereabouts:
    sought, finder = Sought(Pin(text), whole_words=False), Finder(analysis, today_at(turn))
    holds = cache(lambda part: finder.holds_pin(part, sought))
    counts: dict[Turn | None, int] = {None: 0}
    for one in turn.thread.turns:
        step = analysis.step(one)
        counts[one] = counts[one.previous] + sum(map(holds, step.arrived)) - sum(map(holds, step.left))
    lineage = turn.lineage()
    earliest = next((one for one in lineage if counts[one] > 0), None)
    first = earliest or next((one for one in turn.thread.turns if counts[one] > 0), None)
    facts = _named_facts(analysis, turn, sought) if first else []
    if counts[turn] > 0:
        copies = _copies(analysis, turn, sought, finder)
        buried = analysis.size(turn).total >= LONG_CONTEXT and in_the_middle(copy.depth for copy in copies)
        return Whereabouts(text, turn, Presence.PRESENT, first, copies, buried, facts=facts)
    unlogged = turn.call.request.missing
    hidden = hides_history(turn, (placed.part for placed in analysis.splitter.place_all(turn.snapshot)))
    if earliest:
        left = next(one for one in reversed(lineage) if counts[one.previous] > 0)
        presence = Presence.UNKNOWN if hidden else Presence.GONE
        return Whereabouts(
            text,
            turn,
            presence,
            first,
            departure=_departure(analysis.step(left), sought, finder),
            facts=facts,
        )
    if hidden or _starts_midway(analysis, lineage[0]):
        return Whereabouts(text, turn, Presence.UNKNOWN, first, unlogged=unlogged | Missing.HISTORY)
    return Whereabouts(text, turn, Presence.LATER if first else Presence.NEVER, first, unlogged=unlogged)


def _starts_midway(analysis: Analysis, first: Turn) -> bool:
    """Say whether there was a conversation before the log's first turn that the log does not show."""
    parts = analysis.step(first).arrived
    summarised = any(part.partition is Partition.SUMMARY and section_content(part.text) for part in parts)
    return Missing.HISTORY in first.call.request.missing or summarised or first.number > 1


def _departure(step: Step, sought: Sought, finder: Finder) -> Departure:
    part = max((part for part in step.left if finder.holds_pin(part, sought)), key=lambda part: part.typed)
    reading = finder.reading(part)
    return Departure(
        step.after, part, cause_of_leaving(part, step), _excerpt(reading, _offset(reading, sought))
    )


def _copies(analysis: Analysis, turn: Turn, sought: Sought, finder: Finder) -> list[Copy]:
    copies = []
    for located in locate(analysis, turn):
        if finder.holds_pin(located.entry.part, sought):
            reading = finder.reading(located.entry.part)
            offset, reworded = _offset(reading, sought), sought.offset_in(reading) is None
            copies.append(Copy(located.entry, located.depth(offset), reworded, _excerpt(reading, offset)))
    return copies


def _offset(reading: Reading, sought: Sought) -> int:
    spelled = sought.offset_in(reading)
    return reading.offset_of(sought.statements[0]) if spelled is None else spelled


def _excerpt(reading: Reading, offset: int) -> str:
    start = max(0, offset - _LEAD)
    return "…" * bool(start) + reading.text[start : start + _EXCERPT]


def _named_facts(analysis: Analysis, turn: Turn, sought: Sought) -> list[Fact]:
    book, asked = ledger(analysis, turn.thread), Reading(sought.pin.text)
    stated = (fact for fact in book.facts if book.home(fact, turn))
    return [
        fact
        for fact in stated
        if asked.holds(fact.statement) or sought.offset_in(Reading(fact.value)) is not None
    ]
