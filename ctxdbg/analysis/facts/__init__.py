"""What the user asked to be remembered, and whether the context still holds it.

`CurrentFacts` needs only the messages of a conversation. `ledger` follows its facts through a thread.
It rests on `values` (what a text holds), `extract` (what was stated) and `match` (is it still there).
"""

from ctxdbg.analysis.facts.extract.current import CurrentFacts, Note
from ctxdbg.analysis.facts.fact import Fact, Move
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
    "Statement",
    "ledger",
    "pin_sightings",
]
