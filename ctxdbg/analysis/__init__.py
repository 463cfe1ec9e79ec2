"""Pure functions of the model. `Analysis` computes each result on first use, and once."""

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.steps import Step

__all__ = ["Analysis", "Step", "memoized"]
