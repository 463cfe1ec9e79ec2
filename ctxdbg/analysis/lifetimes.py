"""Which turns hold a part or a text. Each distinct part is read once, however often it was resent."""

import re
from collections import Counter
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
    """The places in the thread's turns of the requests that held it."""
    carried: int = 0
    """The tokens that it cost over all turns, with those of further copies in one request."""

    @property
    def turns(self) -> int:
        """How many requests held it."""
        return sum(map(len, self.spans))


def steps_in_order(analysis: Analysis, thread: Thread) -> Iterator[Step]:
    """Yield what changed from each turn to the next, also across a rewind, to keep a running state."""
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
    found: dict[int, Lifetime] = {}
    copies: Counter[int] = Counter()
    end = len(thread.turns)
    for place, step in enumerate(steps_in_order(analysis, thread)):
        for part in step.arrived:
            if (key := analysis.fingerprints.part(part)) not in found:
                found[key] = Lifetime(part, step.after, analysis.tokens(part, step.after))
            copies[key] += 1
            found[key].carried += found[key].tokens * (end - place)
            if copies[key] == 1:
                found[key].spans.append(range(place, end))
        for key in map(analysis.fingerprints.part, step.left):
            copies[key] -= 1
            found[key].carried -= found[key].tokens * (end - place)
            if not copies[key]:
                found[key].spans[-1] = range(found[key].spans[-1].start, place)
    return found


def lifetime_of(analysis: Analysis, thread: Thread, part: Part) -> Lifetime:
    return lifetimes(analysis, thread)[analysis.fingerprints.part(part)]


class Hits(Struct, frozen=True):
    pattern: re.Pattern[str]
    """Finds the text as the search did, for a view that marks it."""
    blocks: dict[Turn, int]
    """The turns whose snapshot holds the text, and in how many parts."""
    replies: set[Turn]
    fingerprints: set[int]
    """Of the parts that hold it."""

    def __contains__(self, turn: Turn) -> bool:
        return turn in self.blocks or turn in self.replies

    def stretches(self, thread: Thread) -> list[list[Turn]]:
        """Return the unbroken runs of turns that hold the text, in the snapshot or in the reply."""
        return [list(run) for held, run in groupby(thread.turns, self.__contains__) if held]


def search(analysis: Analysis, text: str) -> Hits:
    r"""Search every turn of every thread. Case, the kind of white space and `\uXXXX` escapes don't matter."""
    pattern = re.compile(r"\s++".join(map(re.escape, unescape(text).split())), re.IGNORECASE)
    verdicts: dict[int, bool] = {}

    def found(block: Block, words: str) -> bool:
        return bool(pattern.search(unescape(words)) or pattern.search(block.name))

    def holds(part: Part, _turn: Turn) -> bool:
        key = analysis.fingerprints.part(part)
        if key not in verdicts:
            verdicts[key] = found(part.block, part.text)
        return verdicts[key]

    blocks: dict[Turn, int] = {}
    for thread in analysis.trace.threads():
        blocks |= {turn: count for turn, count in analysis.held(thread, holds).items() if turn and count}
    replies = {
        turn
        for turn in analysis.trace.turns()
        if any(found(block, block.text) for block in turn.call.reply.blocks or ())
    }
    return Hits(pattern, blocks, replies, {key for key, held in verdicts.items() if held})
