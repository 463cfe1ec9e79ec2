"""Decides whether a text still holds a statement, in the same words or in others."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cached_property, lru_cache
from itertools import islice
from string import ascii_lowercase, digits
from typing import NamedTuple

from ctxdbg.analysis.facts.extract.cues import bound_in
from ctxdbg.analysis.facts.extract.prose import tidy
from ctxdbg.analysis.facts.lexicon import NEGATION, chinese_spellings, concept, english_concepts
from ctxdbg.analysis.facts.match.nicknames import Nicknames
from ctxdbg.analysis.facts.match.words import Lines, lines_in
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.values.amounts import MONEY, conversions, dimension, is_measure
from ctxdbg.analysis.facts.values.scan import find_values, plain, squashed
from ctxdbg.analysis.facts.values.value import FactKind, Value
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import has_chinese, terms

_MOST_HITS = 20
_WINDOW = 80
_ENOUGH = 0.6
_SENTENCE = lazy_regex(r"""(?:[^\n.;!?。；！？'"]|\.(?!\s)|['"](?!, ['"])){1,600}""")
_FIELD_START = lazy_regex(r"""(?:[:=是为]| is) ?["']?$""")
_PRICE_TAG = lazy_regex(r"(?:\b(?:costs|priced at|sells for)|售价[是为]?) ?$")
_FIELD_END = lazy_regex(r"[\n;；。,，]|\. ")


class Sentence(NamedTuple):
    text: str
    """The text in lower case."""
    concepts: frozenset[str]

    @classmethod
    def of(cls, text: str) -> "Sentence":
        return cls(text.lower(), frozenset(english_concepts(text)))

    def shows(self, name: str) -> bool:
        if name in self.concepts:
            return True
        if not name.isalpha():  # an identifier
            return name in self.text
        return any(spelling in self.text for spelling in chinese_spellings(name))

    def share(self, statement: Statement) -> float:
        return sum(map(self.shows, statement.forms)) / len(statement.forms)

    @property
    def negates(self) -> bool:
        return NEGATION.search(self.text) is not None


# These are cached by paragraph, so a prompt that changes only in a timestamp is not scanned again.
_sentence = lru_cache(maxsize=1 << 12)(Sentence.of)
_tidy = lru_cache(maxsize=1 << 12)(tidy)
_values_in = lru_cache(maxsize=1 << 12)(find_values)


class Reading:
    """A text, scanned at most once however many statements are looked for in it."""

    def __init__(self, text: str, today: date | None = None) -> None:
        self._raw = text
        self._today = today

    @cached_property
    def text(self) -> str:
        return plain(unescape(self._raw)).replace("\\n", "\n")

    @cached_property
    def lowered(self) -> str:
        return self.text.lower()

    @cached_property
    def values(self) -> list[Value]:
        values: list[Value] = []
        offset = 0
        for paragraph in self.text.split("\n"):
            in_paragraph = _values_in(paragraph, self._today)
            values += (
                value._replace(start=value.start + offset, end=value.end + offset) for value in in_paragraph
            )
            offset += len(paragraph) + 1
        return values

    @cached_property
    def single_forms(self) -> set[str]:
        """Its values' forms, with each range split into its two ends."""
        return {end for form in self._by_form for end in form.split("~")}

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [_sentence(sentence) for sentence in _SENTENCE.findall(self.text)]

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def keys(self) -> set[str]:
        """Its values' forms and its concepts. A statement that it holds almost always has one of them."""
        keys = {*self._by_form, *self._whole.concepts}
        if has_chinese(self.text):
            pieces = terms(self.text) | set(self.text)
            keys |= pieces | set(map(concept, pieces))
        return keys

    def holds(self, statement: Statement, share: float = _ENOUGH) -> bool:
        """True if this prose holds a statement. For a phrase, `share` of its concepts must be there."""
        if statement.kind is FactKind.PHRASE:
            return any(_restates(sentence, statement, share) for sentence in self._sentences_about(statement))
        if statement.kind is FactKind.NAME:
            return self._holds_name(statement)
        if statement.kind is FactKind.IDENTIFIER:
            return self._holds_identifier(statement)
        if statement.kind is FactKind.AMOUNT:
            return self._holds_amount(statement)
        return any(form in self._by_form for form in statement.forms)

    def quotes(self, statement: Statement) -> bool:
        """True if this tool output or retrieved text holds a statement. Digits occur there by chance.

        Only the surroundings of a literal hit are read, and a number must be next to its subject.
        """
        for window in self._windows(statement):
            if statement.kind in (FactKind.PHRASE, FactKind.NAME, FactKind.IDENTIFIER):
                if window.holds(statement):
                    return True
            elif any(window._is_beside_subject(value, statement) for value in window._copies(statement)):
                return True
        return False

    def has_word(self, word: str) -> bool:
        """True if a lower-case string is there, and not as a piece of a longer word or number."""
        return next(self._positions(word), None) is not None

    def has_wording(self, words: str) -> bool:
        """True if the text quotes some words, whatever their case and the marks around them."""
        lowered = plain(words).lower()
        if " " in lowered or not lowered.isascii():
            return lowered in self.lowered
        return self.has_word(lowered)

    def has_sentence(self, sentence: str) -> bool:
        """Say whether one of the text's lines or sentences is this one, word for word."""
        return _tidy(sentence) in self._tidy_lines

    def has_number(self, form: str) -> bool:
        """True if a number is there in figures, with or without its commas and trailing zeros."""
        spellings = {form, f"{float(form):,.12g}", f"{float(form):.2f}", f"{float(form):,.2f}"}
        return any(map(self.has_word, spellings))

    def offset_of(self, statement: Statement) -> int:
        """Return the approximate position of a statement in this text."""
        if copies := self._copies(statement):
            return copies[0].start
        best = max(self.sentences, key=lambda sentence: sentence.share(statement), default=None)
        return self.lowered.find(best.text) if best else 0

    def _positions(self, word: str) -> Iterator[int]:
        """No pattern is compiled for the word itself, since there may be thousands of words."""
        text = self.lowered
        at = text.find(word) if word else -1
        while at >= 0:
            if _lead(word[0]).match(text, at) and _tail(word[-1]).match(text, at + len(word)):
                yield at
            at = text.find(word, at + 1)

    @cached_property
    def _by_form(self) -> dict[str, list[Value]]:
        by_form = defaultdict(list)
        for value in self.values:
            for form in value.forms:
                by_form[form].append(value)
        return dict(by_form)

    @cached_property
    def _tidy_lines(self) -> set[str]:
        """A summary that quotes may mark what it left out."""
        return {_tidy(line.removeprefix("- ").removeprefix("[…]")) for line in lines_in(self.text)}

    @cached_property
    def _whole(self) -> Sentence:
        lines = map(_sentence, self.text.split("\n"))
        return Sentence(self.lowered, frozenset().union(*(line.concepts for line in lines)))

    @cached_property
    def _squashed(self) -> str:
        return squashed(self.text)

    @cached_property
    def _nicknames(self) -> Nicknames:
        return Nicknames(self.text)

    def _copies(self, statement: Statement) -> list[Value]:
        return [value for form in statement.forms for value in self._by_form.get(form, ())[:_MOST_HITS]]

    def _amounts(self, statement: Statement) -> list[Value]:
        """A range may come back as its two ends."""
        ends = max(statement.forms).split("~")
        if len(ends) > 1 and all(end in self._by_form for end in ends):
            return self._copies(statement) + self._by_form[ends[1]][:_MOST_HITS]
        return self._copies(statement)

    def _windows(self, statement: Statement) -> Iterator["Reading"]:
        needles = {plain(statement.value).lower()}
        if statement.kind in (FactKind.AMOUNT, FactKind.IDENTIFIER):
            needles |= statement.forms
        for needle in needles:
            for at in islice(self._positions(needle), _MOST_HITS):
                yield Reading(self.text[max(0, at - _WINDOW) : at + len(needle) + _WINDOW], self._today)

    def _sentences_about(self, statement: Statement) -> list[Sentence]:
        return self.sentences if self._whole.share(statement) >= _ENOUGH else []

    def _holds_name(self, name: Statement) -> bool:
        if has_chinese(name.value):
            written = any(short in self._squashed for form in name.forms for short in _shortened(form))
        elif is_acronym(name.value):
            written = re.search(rf"(?<![A-Za-z]){name.value}(?![A-Z])", self.text) is not None
        else:
            written = (
                self._whole.share(name) == 1
                or self.has_word(name.value.lower())
                or any(sentence.share(name) >= _ENOUGH for sentence in self._sentences_about(name))
            )
        return written or self._nicknames.include(name.value)

    def _holds_amount(self, amount: Statement) -> bool:
        return any(self._is_same_amount(value, amount) for value in self._amounts(amount)) or any(
            value.unit == unit
            for form, unit in conversions(max(amount.forms), amount.unit)
            for value in self._by_form.get(form, ())[:_MOST_HITS]
        )

    def _holds_identifier(self, identifier: Statement) -> bool:
        """A path counts as present if its last component is."""
        form = max(identifier.forms)
        last = re.split(r"[/\\]", form.rstrip("/\\"))[-1]
        return self.has_word(last if len(last) > 3 else form)

    def _around(self, value: Value) -> Sentence:
        before = _FIELD_END.split(self.text[max(0, value.start - 60) : value.start])[-1]
        after = _FIELD_END.split(self.text[value.end : value.end + 40])[0]
        return Sentence.of(f"{before} {after}")

    def _is_same_amount(self, value: Value, amount: Statement) -> bool:
        stated_dimension, dimension_here = dimension(amount.unit), dimension(value.unit)
        if (
            stated_dimension
            and dimension_here
            and (stated_dimension == dimension_here or (is_measure(amount.unit) and is_measure(value.unit)))
        ):
            return stated_dimension == dimension_here
        if amount.bound and _PRICE_TAG.search(self.text, max(0, value.start - 20), value.start):
            return False
        around = self._around(value)
        topic = amount.measured
        if dimension_here in topic or any(map(around.shows, topic)):
            return not is_measure(value.unit) or dimension_here in topic or MONEY not in topic
        same_limit = bool(amount.bound) and bound_in(around.text) == amount.bound
        distinctive = len(max(amount.forms)) > 2
        if dimension_here == MONEY:
            return distinctive
        if dimension_here:
            return not topic or (same_limit and not is_measure(value.unit))
        is_field = _FIELD_START.search(self.text, max(0, value.start - 4), value.start)
        return distinctive or same_limit or not topic or bool(is_field)

    def _is_beside_subject(self, value: Value, statement: Statement) -> bool:
        around = self._around(value)
        if statement.bound and bound_in(around.text) != statement.bound:
            return False
        topic = statement.measured
        return value.kind is not FactKind.AMOUNT or not topic or any(map(around.shows, topic))


def is_acronym(text: str) -> bool:
    """An acronym must match in capitals, or TAP would match "tap water"."""
    return len(text) in range(2, 5) and text.isascii() and text.isalpha() and text.isupper()


def bounded(text: str, *, letters: bool = True) -> str:
    """Return a pattern for a lower-case text that matches no part of a longer number.

    With `letters`, it matches no part of a longer word either.
    """
    words = r"\s{1,20}".join(map(re.escape, text.split()))
    return _lead(text[0], letters).pattern + words + _tail(text[-1], letters).pattern


def _lead(first: str, letters: bool = True) -> re.Pattern[str]:
    if first in digits:
        return re.compile(r"(?<!\d)(?<!\d[.,])")
    return re.compile("(?<![a-z0-9])" if letters and first in ascii_lowercase else "")


def _tail(last: str, letters: bool = True) -> re.Pattern[str]:
    if last in digits:
        return re.compile(r"(?!\d|\.0?[1-9]|,\d{3}\b)")
    return re.compile("(?![a-z0-9])" if letters and last in ascii_lowercase else "")


def _shortened(name: str) -> Iterator[str]:
    """A long Chinese name is often written without its city at the front, or its kind at the end."""
    yield from chinese_spellings(name) or [name]
    if len(name) > 5:
        yield name[2:]
    if len(name) > 3:
        yield name[: max(len(name) - 2, 3)]


def _restates(sentence: Sentence, phrase: Statement, share: float) -> bool:
    return sentence.share(phrase) >= share and (sentence.negates or not phrase.negated)
