"""What the user asked to be remembered, and whether the context still holds it.

`CurrentFacts` needs only the messages of a conversation. `ledger` follows its facts through a thread.
It rests on `values` (what a text holds), `extract` (what was stated) and `match` (is it still there).
"""

from ctxdbg.facts.extract.current import CurrentFacts, Note
from ctxdbg.facts.fact import Fact, Home, LossCause, Move, Standing, Status
from ctxdbg.facts.ledger import FactChanges, Ledger, ledger, unseen_pins
from ctxdbg.facts.statement import Force, Statement
from ctxdbg.facts.values.value import FactKind

__all__ = [
    "CurrentFacts",
    "Fact",
    "FactChanges",
    "FactKind",
    "Force",
    "Home",
    "Ledger",
    "LossCause",
    "Move",
    "Note",
    "Standing",
    "Statement",
    "Status",
    "ledger",
    "unseen_pins",
]
