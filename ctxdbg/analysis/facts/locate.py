"""Finds where a text is in a turn and whether it is buried there, or else how it left the context."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from msgspec import Struct, field

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.facts.context import cause_of_leaving, hides_history, is_prose
from ctxdbg.analysis.facts.extract.dialogue import today_at
from ctxdbg.analysis.facts.fact import Fact
from ctxdbg.analysis.facts.ledger import Ledger, ledger
from ctxdbg.analysis.facts.match.finder import Finder
from ctxdbg.analysis.facts.match.pins import PinMatcher
from ctxdbg.analysis.facts.match.text import Reading, is_acronym
from ctxdbg.analysis.facts.match.words import ECHOED
from ctxdbg.analysis.layout import Lister
from ctxdbg.analysis.steps import Step
from ctxdbg.config import Pin
from ctxdbg.model import Entry, Missing, Part, Partition, Thread, Turn
from ctxdbg.model.facts import Home, LossCause, Presence, Status
from ctxdbg.support.text.sections import section_content

LONG_CONTEXT = 16_000
_RECHECK_AT = 0.1

_LEAD = 30
_EXCERPT = 200


class Located(NamedTuple):
    entry: Entry
    start: float
    """The share of the context's tokens that come before it."""
    end: float

    def depth(self, offset: int | None = None) -> float:
        """Return how far into the context a character of this part is. The default is the middle one."""
        share = 0.5 if offset is None else offset / max(len(self.entry.part.text), 1)
        return self.start + (self.end - self.start) * share


class BuriedCopy(NamedTuple):
    fact: Fact
    copy: Located


def locate(lister: Lister, turn: Turn) -> list[Located]:
    """Give each part its position. Unlogged tokens come first: they are the prompt, tools or old history."""
    entries, size = lister.entries(turn), lister.analysis.size(turn)
    position = size.partitions.get(Partition.UNLOGGED, 0) / max(size.total, 1)
    per_token = (1 - position) / max(sum(entry.tokens for entry in entries), 1)
    located = []
    for entry in entries:
        located.append(Located(entry, position, position + entry.tokens * per_token))
        position = located[-1].end
    return located


def in_the_middle(depths: Iterable[float]) -> bool:
    return all(0.25 <= depth <= 0.75 for depth in depths)


def first_buried(
    analysis: Analysis, thread: Thread, least_tokens: int
) -> tuple[Turn, list[BuriedCopy]] | None:
    """Find the first turn on which a constraint is buried.

    Laying out a turn is slow, so this checks only the turns whose size has changed by a tenth. After a hit,
    it goes back over the turns that it has just skipped.
    """
    long = [turn for turn in thread.turns if analysis.size(turn).total >= least_tokens]
    if not long:
        return None
    tracked = ledger(analysis, thread)
    binding = [fact for fact in tracked.facts if fact.binding]
    lister = Lister(analysis)
    passed: list[Turn] = []
    tried = 0
    for turn in long:
        passed.append(turn)
        total = analysis.size(turn).total
        if abs(total - tried) >= _RECHECK_AT * tried or turn is long[-1]:
            if any(_buried(lister, tracked, binding, turn)):
                burials = ((earlier, list(_buried(lister, tracked, binding, earlier))) for earlier in passed)
                return next(pair for pair in burials if pair[1])
            tried, passed = total, []
    return None


def _buried(lister: Lister, tracked: Ledger, facts: list[Fact], turn: Turn) -> Iterator[BuriedCopy]:
    homes = ((fact, tracked.home(fact, turn)) for fact in facts)
    exposed = [
        fact for fact, home in homes if home and home.status is Status.KEPT and home is not Home.KEY_FACTS
    ]
    prose = [located for located in locate(lister, turn) if is_prose(located.entry.part)] if exposed else []
    middle = [located for located in prose if in_the_middle([located.depth()])]
    ends = [located for located in prose if not in_the_middle([located.depth()])]
    finder = Finder(lister.analysis, today_at(turn))
    for fact in exposed:
        # Most facts are still where they were said, near one end, and then nothing else need be read.
        holder = move.part if (move := tracked.move(fact, turn)) else None
        at_an_end = sorted((located.entry.part for located in ends), key=lambda part: part != holder)
        if not any(_holds(finder, part, fact) for part in at_an_end):
            copies = (located for located in middle if _holds(finder, located.entry.part, fact))
            yield from (BuriedCopy(fact, copy) for copy in islice(copies, 1))


def _holds(finder: Finder, part: Part, fact: Fact) -> bool:
    if fact.statement.forms:
        return finder.holds(part, fact.statement)
    return finder.reading(part).lines.closest(fact.text).share >= ECHOED


class Copy(NamedTuple):
    entry: Entry
    depth: float
    """The share of the context's tokens that come before it."""
    reworded: bool
    excerpt: str


class Departure(NamedTuple):
    turn: Turn
    part: Part
    cause: LossCause
    excerpt: str


class Location(Struct, frozen=True):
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
    """The facts that the text names. A fact may be lost even though its digits stay in a tool result."""
    unlogged: Missing = Missing.NOTHING


def location_of(analysis: Analysis, turn: Turn, text: str) -> Location:
    parts = (part for earlier in turn.thread.turns for part in analysis.step(earlier).arrived)
    in_capitals = is_acronym(text) and any(text in part.text for part in parts)
    matcher = PinMatcher(Pin(text), whole_words=False, match_case=in_capitals)
    finder = Finder(analysis, today_at(turn))
    holds = cache(lambda part: finder.holds_pin(part, matcher))
    counts = analysis.sum_over_parts(turn.thread, lambda part, _: holds(part))
    lineage = turn.lineage()
    earliest = next((earlier for earlier in lineage if counts[earlier] > 0), None)
    first = earliest or next((earlier for earlier in turn.thread.turns if counts[earlier] > 0), None)
    facts = _named_facts(analysis, turn, matcher) if first else []
    if counts[turn] > 0:
        copies = _copies(analysis, turn, matcher, finder)
        buried = analysis.size(turn).total >= LONG_CONTEXT and in_the_middle(copy.depth for copy in copies)
        return Location(text, turn, Presence.PRESENT, first, copies, buried, facts=facts)
    unlogged = turn.call.request.missing
    hidden = hides_history(turn, (placed.part for placed in analysis.splitter.place_all(turn.snapshot)))
    if earliest:
        left = next(earlier for earlier in reversed(lineage) if counts[earlier.previous] > 0)
        presence = Presence.UNKNOWN if hidden else Presence.GONE
        return Location(
            text,
            turn,
            presence,
            first,
            departure=_departure(analysis.step(left), matcher, finder),
            facts=facts,
        )
    if hidden or _starts_midway(analysis, lineage[0]):
        return Location(text, turn, Presence.UNKNOWN, first, unlogged=unlogged | Missing.HISTORY)
    return Location(text, turn, Presence.LATER if first else Presence.NEVER, first, unlogged=unlogged)


def _starts_midway(analysis: Analysis, first: Turn) -> bool:
    """True if there was a conversation before the log's first turn that the log does not show."""
    parts = analysis.step(first).arrived
    summarised = any(part.partition is Partition.SUMMARY and section_content(part.text) for part in parts)
    return Missing.HISTORY in first.call.request.missing or summarised or first.number > 1


def _departure(step: Step, matcher: PinMatcher, finder: Finder) -> Departure:
    part = max((part for part in step.left if finder.holds_pin(part, matcher)), key=lambda part: part.typed)
    reading = finder.reading(part)
    return Departure(
        step.after, part, cause_of_leaving(part, step), _excerpt(reading, _offset(reading, matcher))
    )


def _copies(analysis: Analysis, turn: Turn, matcher: PinMatcher, finder: Finder) -> list[Copy]:
    copies = []
    for located in locate(Lister(analysis), turn):
        if finder.holds_pin(located.entry.part, matcher):
            reading = finder.reading(located.entry.part)
            offset, reworded = _offset(reading, matcher), matcher.offset_in(reading) is None
            copies.append(Copy(located.entry, located.depth(offset), reworded, _excerpt(reading, offset)))
    return copies


def _offset(reading: Reading, matcher: PinMatcher) -> int:
    spelled = matcher.offset_in(reading)
    return reading.offset_of(matcher.statements[0]) if spelled is None else spelled


def _excerpt(reading: Reading, offset: int) -> str:
    start = max(0, offset - _LEAD)
    return ("…" if start else "") + reading.text[start : start + _EXCERPT]


def _named_facts(analysis: Analysis, turn: Turn, matcher: PinMatcher) -> list[Fact]:
    tracked, asked = ledger(analysis, turn.thread), Reading(matcher.pin.text)
    named = [
        fact
        for fact in tracked.values
        if asked.holds(fact.statement) or matcher.offset_in(Reading(fact.value)) is not None
    ]
    covered = {fact.sentence for fact in named if fact.sentence and fact.sentence.status is fact.status}
    saying = (
        sentence
        for sentence in tracked.said
        if sentence not in covered and matcher.offset_in(Reading(sentence.text)) is not None
    )
    facts = (fact for fact in (*named, *tracked.most_important_first(saying)) if tracked.home(fact, turn))
    return sorted(facts, key=lambda fact: not fact.binding)
