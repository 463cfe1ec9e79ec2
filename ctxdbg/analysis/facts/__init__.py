"""What the user asked to be remembered, and whether the context still holds it.

`Notebook` needs only the messages of a conversation. `ledger` follows its facts through a thread.

The modules, each group resting on those above it:

- values: `scanning`, over `numerals`, `amounts`, `dates`, `times` and `identifiers`
- what was stated: `extraction`, over `prose`, `phrases`, `frames`, `cues`, `subjects` and the two `names`
- what is current: `notebook` and `replacing`
- whether a text holds it: `reading`, `paraphrase`, `pins` and `copies`
- where it lives on each turn: `ledger`, over `tracking`, `context`, `register` and `key_facts`
- further questions: `burial` and `inventions`
"""

from ctxdbg.analysis.facts.fact import Cause, Fact, Home, Mark, Standing, Status
from ctxdbg.analysis.facts.ledger import FactChanges, Ledger, ledger, unseen_pins
from ctxdbg.analysis.facts.notebook import Note, Notebook
from ctxdbg.analysis.facts.statement import Force, Statement
from ctxdbg.analysis.facts.value import FactKind

__all__ = [
    "Cause",
    "Fact",
    "FactChanges",
    "FactKind",
    "Force",
    "Home",
    "Ledger",
    "Mark",
    "Note",
    "Notebook",
    "Standing",
    "Statement",
    "Status",
    "ledger",
    "unseen_pins",
]
