"""A stretch of text, seen as the concepts in it."""

from typing import NamedTuple

from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.words import NEGATION, chinese_spellings, english_concepts

_ROOT = 5
_LONGEST_ROOT = 20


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

    def hints_at(self, idea: str) -> bool:
        """Looser than `shows`: crypto in cryptocurrency, 收费站 in 收费路段, a path by its last piece."""
        if self.shows(idea):
            return True
        if not idea.isalpha():
            return (idea.rstrip("/").rpartition("/")[2] or idea) in self.text
        if idea.isascii():
            roots = {idea[:end] for end in range(_ROOT, min(len(idea), _LONGEST_ROOT))}
            longer = len(idea) >= _ROOT and any(one.startswith(idea) for one in self.concepts)
            return longer or not roots.isdisjoint(self.concepts)
        return any(idea[at : at + 2] in self.text for at in range(len(idea) - 1))

    def share(self, statement: Statement) -> float:
        return sum(map(self.shows, statement.forms)) / len(statement.forms)

    @property
    def negates(self) -> bool:
        return NEGATION.search(self.text) is not None
