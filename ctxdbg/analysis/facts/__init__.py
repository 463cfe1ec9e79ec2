"""What the user asked to be remembered, and whether the context still holds it.

`ledger` follows a thread's facts from turn to turn. A fact is a sentence that the user typed, or a value such
as an amount or a date. Four packages support it: `values` finds the values in any text, `extract` decides
what the user meant by them, `weight` rates how much a sentence matters, and `match` decides whether a
text still holds a fact. `CurrentFacts` reads a plain list of messages, for callers that have no trace.
"""

from ctxdbg.analysis.facts.extract.current import CurrentFacts, Note
from ctxdbg.analysis.facts.fact import Fact, Move, SentenceFact, ValueFact
from ctxdbg.analysis.facts.ledger import FactChanges, Ledger, ledger, pin_sightings
from ctxdbg.analysis.facts.statement import Force, Statement
from ctxdbg.analysis.facts.values.value import FactKind

__all__ = [
    "CurrentFacts",
    "Fact",
    "FactChanges",
    "FactKind",
    "Force",
    "Ledger",
    "Move",
    "Note",
    "SentenceFact",
    "Statement",
    "ValueFact",
    "ledger",
    "pin_sightings",
]
