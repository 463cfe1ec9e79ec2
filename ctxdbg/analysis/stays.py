"""When each distinct part entered a thread, and for how many turns it was carried."""

from dataclasses import dataclass

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.parts import Part
from ctxdbg.model import Thread, Turn


@dataclass(slots=True)
class Stay:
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
def stays(analysis: Analysis, thread: Thread) -> dict[int, Stay]:
    """Return the stays by their part's fingerprint."""
    # A part is in every turn that descends from the one that added it, less those that dropped it.
    descendants = dict.fromkeys(thread.turns, 1)
    for turn in reversed(thread.turns):
        if turn.previous:
            descendants[turn.previous] += descendants[turn]
    found: dict[int, Stay] = {}
    for turn in thread.turns:
        step = analysis.step(turn)
        for part in step.arrived:
            key = analysis.fingerprints.part(part)
            if key not in found:
                found[key] = Stay(part, turn, analysis.tokens(part, turn))
            found[key].turns += descendants[turn]
        for part in step.left:
            found[analysis.fingerprints.part(part)].turns -= descendants[turn]
    return found


def stay_of(analysis: Analysis, thread: Thread, part: Part) -> Stay:
    return stays(analysis, thread)[analysis.fingerprints.part(part)]
