"""Finds the turns that contain a part or a text. Each distinct part is read only once."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct, field

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.steps import Step
from ctxdbg.model import Block, Part, Thread, Turn
from ctxdbg.support.text.json import unescape


class Lifetime(Struct):
    part: Part
    first: Turn
    tokens: int
    spans: list[range] = field(default_factory=list)
    """The turns that contained it, as ranges of positions in the thread."""
    carried: int = 0
    """Its tokens summed over all turns, including extra copies within one request."""

    @property
    def turns(self) -> int:
        """How many requests held it."""
        return sum(map(len, self.spans))


def steps_in_order(analysis: Analysis, thread: Thread) -> Iterator[Step]:
    """Yield the change from each turn to the next in time, also across a rewind."""
    last = None
    for turn in thread.turns:
        yield analysis.step(turn) if turn.previous is last else _step_across(analysis, last, turn)
        last = turn


@memoized
def _step_across(analysis: Analysis, last: Turn | None, turn: Turn) -> Step:
    return analysis.diff(last, turn)


@memoized
def lifetimes(analysis: Analysis, thread: Thread) -> dict[int, Lifetime]:
    """Return the lifetimes by their part's fingerprint."""
    by_fingerprint: dict[int, Lifetime] = {}
    copies: defaultdict[int, int] = defaultdict(int)
    fingerprint, end = analysis.fingerprints.part, len(thread.turns)
    for index, step in enumerate(steps_in_order(analysis, thread)):
        for part in step.arrived:
            if (lifetime := by_fingerprint.get(key := fingerprint(part))) is None:
                lifetime = by_fingerprint[key] = Lifetime(part, step.after, analysis.tokens(part, step.after))
            copies[key] += 1
            lifetime.carried += lifetime.tokens * (end - index)
            if copies[key] == 1:
                lifetime.spans.append(range(index, end))
        for key in map(fingerprint, step.left):
            lifetime = by_fingerprint[key]
            copies[key] -= 1
            lifetime.carried -= lifetime.tokens * (end - index)
            if not copies[key]:
                lifetime.spans[-1] = range(lifetime.spans[-1].start, index)
    return by_fingerprint


def lifetime_of(analysis: Analysis, thread: Thread, part: Part) -> Lifetime:
    return lifetimes(analysis, thread)[analysis.fingerprints.part(part)]


class Hits(Struct, frozen=True):
    pattern: re.Pattern[str]
    """The search pattern, which a view can use to highlight the text."""
    blocks: dict[Turn, int]
    """For each turn whose snapshot contains the text: the number of parts that contain it."""
    replies: set[Turn]
    fingerprints: set[int]
    """The fingerprints of the parts that contain the text."""

    def __contains__(self, turn: Turn) -> bool:
        return turn in self.blocks or turn in self.replies

    def stretches(self, thread: Thread) -> list[list[Turn]]:
        """Return the runs of consecutive turns that contain the text, in the snapshot or in the reply."""
        return [list(run) for contains, run in groupby(thread.turns, self.__contains__) if contains]


def search(analysis: Analysis, text: str) -> Hits:
    r"""Search every turn of every thread. Case, the kind of white space and `\uXXXX` escapes don't matter."""
    pattern = re.compile(r"\s++".join(map(re.escape, unescape(text).split())), re.IGNORECASE)
    is_match: dict[int, bool] = {}

    def matches(block: Block, content: str) -> bool:
        return bool(pattern.search(unescape(content)) or pattern.search(block.name))

    def holds(part: Part, _turn: Turn) -> bool:
        key = analysis.fingerprints.part(part)
        if key not in is_match:
            is_match[key] = matches(part.block, part.text)
        return is_match[key]

    blocks: dict[Turn, int] = {}
    for thread in analysis.trace.threads():
        blocks |= {
            turn: count for turn, count in analysis.sum_over_parts(thread, holds).items() if turn and count
        }
    replies = {
        turn
        for turn in analysis.trace.turns()
        if any(matches(block, block.text) for block in turn.call.reply.blocks or ())
    }
    return Hits(pattern, blocks, replies, {key for key, matched in is_match.items() if matched})
