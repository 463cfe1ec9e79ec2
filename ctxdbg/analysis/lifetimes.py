"""Which turns hold a part or a text. Each distinct part is read once, however often it was resent."""

import re
from dataclasses import dataclass
from itertools import groupby

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.model import Block, Part, Thread, Turn
from ctxdbg.text.json import unescape


@dataclass(slots=True)
class Lifetime:
    part: Part
    first: Turn
    tokens: int
    turns: int = 0
    """How many requests held it. A request with two copies counts twice."""

    @property
    def carried(self) -> int:
        """The tokens that it cost over all turns."""
        return self.tokens * self.turns


@memoized
def lifetimes(analysis: Analysis, thread: Thread) -> dict[int, Lifetime]:
    """Return the stays by their part's fingerprint."""
    # A part is in every turn that descends from the one that added it, less those that dropped it.
    descendants = dict.fromkeys(thread.turns, 1)
    for turn in reversed(thread.turns):
        if turn.previous:
            descendants[turn.previous] += descendants[turn]
    found: dict[int, Lifetime] = {}
    for turn in thread.turns:
        step = analysis.step(turn)
        for part in step.arrived:
            key = analysis.fingerprints.part(part)
            if key not in found:
                found[key] = Lifetime(part, turn, analysis.tokens(part, turn))
            found[key].turns += descendants[turn]
        for part in step.left:
            found[analysis.fingerprints.part(part)].turns -= descendants[turn]
    return found


def lifetime_of(analysis: Analysis, thread: Thread, part: Part) -> Lifetime:
    return lifetimes(analysis, thread)[analysis.fingerprints.part(part)]


@dataclass(frozen=True)
class Hits:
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
