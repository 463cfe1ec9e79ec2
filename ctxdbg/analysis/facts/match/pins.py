"""Looks for a string that the user named: a pin, or the argument of `why`."""

import re
from collections.abc import Sequence

from ctxdbg.analysis.facts.extract.key_facts import entry_statements
from ctxdbg.analysis.facts.match.text import Reading, bounded
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.values.scan import plain
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.config import Pin
from ctxdbg.support.text.regex import lazy_regex

_BETWEEN_WORDS = lazy_regex(r"(?<=[a-z])[ -](?=[a-z])")


class PinMatcher:
    def __init__(self, pin: Pin, *, whole_words: bool = True, match_case: bool = False) -> None:
        self._match_case = match_case
        self.pin = pin
        self.statements = entry_statements(pin.text)
        given = [plain(text).lower() for text in (pin.text, *pin.spellings)]
        joined = (_BETWEEN_WORDS.sub(joint, text) for text in given for joint in " -")
        spellings = (text.split() for text in dict.fromkeys([*given, *joined]))
        self._spellings = [
            (max(words, key=len), re.compile(bounded(" ".join(words), letters=whole_words)))
            for words in spellings
            if words
        ]

    @property
    def statement(self) -> Statement:
        """The pin as one statement."""
        text = self.pin.text
        if len(self.statements) == 1:
            return self.statements[0]
        return Statement(FactKind.PHRASE, text, text, frozenset({text.lower()}))

    @property
    def is_bare_number(self) -> bool:
        return self.statement.kind is FactKind.AMOUNT and self.statement.value == self.pin.text.strip()

    def offset_in(self, reading: Reading) -> int | None:
        """Return where a text has one of its spellings, whatever the letter case, spacing and hyphens."""
        if self._match_case:
            return at if (at := reading.text.find(self.pin.text)) >= 0 else None
        for longest_word, spelling in self._spellings:
            if longest_word in reading.lowered and (hit := spelling.search(reading.lowered)):
                return hit.start()
        hit = self.pin.pattern.search(reading.text) if self.pin.pattern else None
        return hit.start() if hit else None

    def is_respelled_in(self, reading: Reading) -> bool:
        """True if a text has one of the other spellings that the pin lists, or its pattern."""
        listed = any(reading.has_word(plain(text).lower()) for text in self.pin.spellings if text.strip())
        return listed or bool(self.pin.pattern and self.pin.pattern.search(reading.text))

    def is_reworded_in(self, reading: Reading) -> bool:
        """True if a text has all of the pin's words, in any form. A pin of one word must match exactly."""
        vague = any(
            statement.kind is FactKind.PHRASE and len(statement.forms) + statement.negated < 2
            for statement in self.statements
        )
        exact = vague or self._match_case
        return (
            bool(self.statements)
            and not exact
            and all(reading.holds(statement, 1) for statement in self.statements)
        )


def pinned_in(text: str, pins: Sequence[PinMatcher]) -> list[str]:
    reading = Reading(text)
    return [matcher.pin.text for matcher in pins if matcher.offset_in(reading) is not None]
