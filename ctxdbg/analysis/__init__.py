"""Pure functions of the model. `Analysis` computes each result on first use, and once."""

from ctxdbg.analysis.alignment import Change, Op
from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.parts import INSTRUCTIONS, TOOLS, Part, Placed
from ctxdbg.analysis.sizes import Size
from ctxdbg.analysis.steps import Step
from ctxdbg.analysis.windows import Window

__all__ = [
    "INSTRUCTIONS",
    "TOOLS",
    "Analysis",
    "Change",
    "Op",
    "Part",
    "Placed",
    "Size",
    "Step",
    "Window",
    "memoized",
]
