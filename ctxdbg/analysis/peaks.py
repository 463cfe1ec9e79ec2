"""x"""

from ctxdbg.analysis.core import Analysis
from ctxdbg.model import Thread, Turn


def peak(analysis: Analysis, thread: Thread) -> Turn:
    return max(thread.turns, key=lambda turn: analysis.size(turn).total)


def growth(analysis: Analysis, turn: Turn) -> int | None:
    return analysis.size(turn).total - analysis.size(turn.previous).total if turn.previous else None
