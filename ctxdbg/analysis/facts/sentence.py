"""A stretch of text, seen as the concepts in it."""

from typing import NamedTuple

from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.words import NEGATION, chinese_spellings, english_concepts


class Sentence(NamedTuple):
    text: str
    """In lower case."""
    concepts: frozenset[str]

    @classmethod
    def of(cls, text: str) -> "Sentence":
        return cls(text.lower(), frozenset(english_concepts(text)))

    def shows(self, idea: str) -> bool:
        if idea in self.concepts:
            return True
        if not idea.isalpha():  # an identifier
            return idea in self.text
        return any(spelling in self.text for spelling in chinese_spellings(idea))

    def share(self, statement: Statement) -> float:
        return sum(map(self.shows, statement.forms)) / len(statement.forms)

    @property
    def negates(self) -> bool:
        return NEGATION.search(self.text) is not None
