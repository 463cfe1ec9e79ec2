"""Finds the statements in what a user wrote."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ctxdbg.analysis.facts import cues
from ctxdbg.analysis.facts.amounts import dimension
from ctxdbg.analysis.facts.chinese_names import chinese_names
from ctxdbg.analysis.facts.names import english_names
from ctxdbg.analysis.facts.phrases import find_phrases
from ctxdbg.analysis.facts.prose import Span, capitalised, clauses, passages, sentences, tidy
from ctxdbg.analysis.facts.scanning import blank, find_values, plain, squashed
from ctxdbg.analysis.facts.segments import concepts, mostly_chinese
from ctxdbg.analysis.facts.setting import Setting
from ctxdbg.analysis.facts.statement import Force, Statement
from ctxdbg.analysis.facts.subjects import role_of, subject_of, topic_of
from ctxdbg.analysis.facts.value import FactKind, Value
from ctxdbg.analysis.facts.words import concept, english_concepts
from ctxdbg.text import has_chinese

_MOST_STATEMENTS = 60
_LONGEST_SENTENCE = 1_000
_LABELS = (FactKind.NAME, FactKind.IDENTIFIER)
_HOW_MANY = re.compile(r"\b(?:how many|number of) (\w+)", re.IGNORECASE)
_NUMBERING = re.compile(
    r"(?m)^\s{0,8}\d{1,2}[.)、](?!\d)|\b(?:option|op|step|point|item|lines?|page) \d{1,4}\b"
)


def find_statements(message: str, setting: Setting) -> list[Statement]:
    """Return what a user's message asks to be remembered, in order."""
    found: list[Statement] = []
    for passage in passages(message):
        statements = _Message(passage.text, setting).statements()
        if not passage.own:
            rules = (one for one in statements if one.force is Force.RULE)
            statements = (replace(one, force=Force.PASSING, corrects=False) for one in rules)
        found += islice(statements, _MOST_STATEMENTS)
    return found


class _Message:
    def __init__(self, text: str, setting: Setting) -> None:
        self._written = text
        self._setting = setting
        self._chinese = mostly_chinese(text)
        unnumbered = _NUMBERING.sub(lambda number: " " * len(number[0]), plain(text))
        self._values = find_values(unnumbered, setting.today)
        self._blanked = blank(unnumbered, self._values)
        self._corrects = bool(cues.CHANGE.search(self._blanked))

    def statements(self) -> Iterator[Statement]:
        for start, end in sentences(self._blanked):
            yield from self._in_sentence((start, min(end, start + _LONGEST_SENTENCE)))

    def _in_sentence(self, sentence: Span) -> Iterator[Statement]:
        values = sorted(
            [*_within(sentence, self._values), *self._names(sentence)], key=lambda value: value.start
        )
        given_up = [value for value in values if self._is_given_up(value, values)]
        about = frozenset(self._as_written(value) for value in values if value.kind is FactKind.IDENTIFIER)
        inquiry = cues.is_inquiry(self._blanked[slice(*sentence)])
        for clause in clauses(self._blanked, sentence):
            current = [value for value in _within(clause, values) if value not in given_up]
            for statement in self._in_clause(clause, current, inquiry):
                old = frozenset().union(*(value.forms for value in given_up if value.kind is statement.kind))
                yield replace(
                    statement, about=about - {statement.value}, given_up=old, corrects=self._corrects
                )

    def _in_clause(self, clause: Span, values: list[Value], inquiry: bool) -> Iterator[Statement]:
        text = tidy(self._written[slice(*clause)])
        words = self._blanked[slice(*clause)]
        for phrase in () if inquiry else find_phrases(words):
            span = clause[0] + phrase.start, clause[0] + phrase.end
            inside = _within(span, values)
            forms = frozenset(concepts(phrase.content, self._chinese))
            named = [value.forms for value in inside if value.kind is FactKind.IDENTIFIER]
            # "No more than 500" is about its amount.
            if (forms or named) and all(value.kind in _LABELS for value in inside):
                values = [value for value in values if value not in inside]
                written = tidy(self._written[slice(*span)])
                yield Statement(
                    FactKind.PHRASE, written, text, forms.union(*named), phrase.force, negated=phrase.negated
                )
        force = Force.PASSING if inquiry else cues.force_of(words)
        for value in values:
            yield self._described(
                Statement(value.kind, self._as_written(value), text, value.forms, force), value, clause
            )

    def _described(self, bare: Statement, value: Value, clause: Span) -> Statement:
        before = self._blanked[max(clause[0], value.start - 80) : value.start]
        after = self._blanked[value.end : min(clause[1], value.end + 30)].partition("\0")[0]
        subject = subject_of(before, after, self._chinese) - {dimension(value.unit)}
        topic = topic_of(self._blanked, value.start, self._chinese)
        if value.kind is FactKind.AMOUNT:
            bound = cues.bound_in(before.rstrip("\0 ").rpartition("\0")[2][-40:]) or cues.bound_in(after[:12])
            asked = _HOW_MANY.search(self._setting.question)
            unit = value.unit or next(iter(english_concepts(asked[1] if asked else "")), "")
            return replace(bare, unit=unit, subject=subject, topic=topic, bound=bound)
        role = "class" if bare.value.endswith("型") else role_of(before)
        if value.kind is not FactKind.NAME and role == "place":
            role = ""
        if self._corrects and before.endswith(("to ", "到")):  # "change it to Friday" is no end date
            role = ""
        force = Force.PASSING if value.kind in _LABELS and bare.force is Force.WISH else bare.force
        return replace(bare, force=force, subject=subject, topic=topic, role=role)

    def _names(self, sentence: Span) -> Iterator[Value]:
        offset, words = sentence[0], self._blanked[slice(*sentence)]
        if self._chinese:
            latin = re.sub(r"[^\x00-\x7f]", "\1", words)
            spans = [
                *chinese_names(words, self._setting),
                *((a - 2, b - 2) for a, b in capitalised(f"a {latin}")),
            ]
        else:
            spans = list(english_names(words, self._setting))
        taken: set[int] = set()
        for start, end in spans:
            if taken.isdisjoint(range(start, end)) and "\0" not in words[start:end]:
                taken.update(range(start, end))
                yield Value(FactKind.NAME, offset + start, offset + end, _name_forms(words[start:end]))

    def _is_given_up(self, value: Value, values: list[Value]) -> bool:
        before = self._blanked[max(0, value.start - 24) : value.start]
        changed = self._corrects and value.kind is not FactKind.NAME and cues.CHANGED_FROM.search(before)
        if not (changed or cues.GIVEN_UP.search(before)):
            return False
        return any(other.kind is value.kind and other is not value for other in values)

    def _as_written(self, value: Value) -> str:
        return self._written[value.start : value.end].strip()


def _within(span: Span, values: list[Value]) -> list[Value]:
    return [value for value in values if span[0] <= value.start < span[1]]


def _name_forms(name: str) -> frozenset[str]:
    """A Chinese name is one string and an English one is its words, both without a branch or region."""
    core = re.split("[(,]", name)[0] or name
    if has_chinese(core):
        return frozenset({concept(squashed(core).removesuffix("型"))})
    return frozenset(english_concepts(core) or [core.lower()])
