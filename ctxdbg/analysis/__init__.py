"""Computes facts about a trace. `Analysis` computes each result on first use and caches it."""

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.steps import Step

__all__ = ["Analysis", "Step", "memoized"]
