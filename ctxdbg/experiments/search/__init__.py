"""Finds what causes a bad answer. It knows only pieces, and a function from a variant to an outcome."""

from ctxdbg.experiments.search.strategy import find_cause
from ctxdbg.experiments.search.terms import (
    UNCHANGED,
    AnswerOutcome,
    AnswerTally,
    Ask,
    Conclusion,
    Diagnosis,
    Obstacle,
    OutOfCallsError,
    Piece,
    Variant,
)

__all__ = [
    "UNCHANGED",
    "AnswerOutcome",
    "AnswerTally",
    "Ask",
    "Conclusion",
    "Diagnosis",
    "Obstacle",
    "OutOfCallsError",
    "Piece",
    "Variant",
    "find_cause",
]
