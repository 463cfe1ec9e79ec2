"""Looks for a string that the user named: a pin, or the argument of `why`."""

from ctxdbg.analysis.facts.entries import entry_statements
from ctxdbg.analysis.facts.reading import Reading
from ctxdbg.analysis.facts.scanning import plain
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.value import FactKind
from ctxdbg.config import Pin


class Sought:
    def __init__(self, pin: Pin) -> None:
        self.pin = pin
        self.statements = entry_statements(pin.text)
        spellings = (plain(text).strip().lower() for text in (pin.text, *pin.spellings))
        self.spellings = [spelling for spelling in spellings if spelling]

    @property
    def statement(self) -> Statement:
        """The pin as one statement, under its own text."""
        text = self.pin.text
        if len(self.statements) == 1:
            return self.statements[0]
        return Statement(FactKind.PHRASE, text, text, frozenset({text.lower()}))

    def is_spelled_in(self, reading: Reading) -> bool:
        pattern = self.pin.pattern
        return any(map(reading.has_word, self.spellings)) or bool(pattern and pattern.search(reading.text))

    def is_reworded_in(self, reading: Reading) -> bool:
        return bool(self.statements) and all(map(reading.holds, self.statements))
