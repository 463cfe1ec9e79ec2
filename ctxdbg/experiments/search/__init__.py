"""Finds what causes a bad answer. It knows only pieces, and a function from a variant to an outcome."""

from ctxdbg.experiments.search.strategy import find_cause
from ctxdbg.experiments.search.terms import (
    UNCHANGED,
    Ask,
    Conclusion,
    Diagnosis,
    Obstacle,
    Outcome,
    OutOfCallsError,
    Piece,
    Tally,
    Variant,
)

__all__ = [
    "UNCHANGED",
    "Ask",
    "Conclusion",
    "Diagnosis",
    "Obstacle",
    "OutOfCallsError",
    "Outcome",
    "Piece",
    "Tally",
    "Variant",
    "find_cause",
]
