"""A value in a text, reduced to the forms by which it is compared."""

from enum import StrEnum
from typing import NamedTuple


class FactKind(StrEnum):
    AMOUNT = "amount"
    DATE = "date"
    TIME = "time"
    IDENTIFIER = "identifier"
    NAME = "name"
    PHRASE = "phrase"
    """A requirement with no value in it."""


class Value(NamedTuple):
    kind: FactKind
    start: int
    end: int
    forms: frozenset[str]
    """Its possible meanings: "6 o'clock" is 6:00 or 18:00. Two values that share a form are equal."""
    unit: str = ""
