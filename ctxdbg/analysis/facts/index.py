"""Narrows thousands of facts down to the few that a new text might hold."""

from collections import defaultdict

from ctxdbg.analysis.facts.fact import Fact
from ctxdbg.analysis.facts.reading import Reading

_PER_KEY = 12


class FactIndex:
    """All facts of a thread, on every branch, in the order in which they were stated."""

    def __init__(self) -> None:
        self.facts: list[Fact] = []
        self._by_key: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, fact: Fact) -> None:
        for form in fact.statement.forms:
            keys = form.split("~") if form.isascii() else [form[:2], form[2:4]]
            for key in filter(None, {form, *keys}):
                self._by_key[key].append(len(self.facts))
        self.facts.append(fact)

    def candidates(self, reading: Reading) -> list[Fact]:
        """Return the latest facts that share a value or a word with a text."""
        shared = (self._by_key[key] for key in reading.keys if key in self._by_key)
        places = {place for places in shared for place in places[-_PER_KEY:]}
        return [self.facts[place] for place in sorted(places)]
