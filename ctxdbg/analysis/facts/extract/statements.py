"""Finds the values in what a user wrote."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice, pairwise

from ctxdbg.analysis.facts.extract import cues
from ctxdbg.analysis.facts.extract.dialogue import DialogueContext
from ctxdbg.analysis.facts.extract.english_names import english_names, latin_names
from ctxdbg.analysis.facts.extract.mood import Surroundings, mood_of
from ctxdbg.analysis.facts.extract.prose import clauses, tidy
from ctxdbg.analysis.facts.extract.subjects import (
    CUE_WORDS,
    amount_role,
    only_nouns,
    role_of,
    subject_of,
    things_in,
    topic_of,
)
from ctxdbg.analysis.facts.lexicon import concept, concepts, english_concepts, mostly_chinese
from ctxdbg.analysis.facts.statement import Force, Statement
from ctxdbg.analysis.facts.values.amounts import dimension
from ctxdbg.analysis.facts.values.scan import blank, find_values, plain, squashed
from ctxdbg.analysis.facts.values.value import FactKind, Value
from ctxdbg.analysis.origins.pastes import typed_text
from ctxdbg.model import replace
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sentences import Span, sentences
from ctxdbg.support.text.similarity import has_chinese

_MOST_STATEMENTS = 60
_LONGEST_SENTENCE = 1_000
_SHORT_ANSWER = 40
_MOST_EXTRA_WORDS = 1  # words
_PARTY_OF = (" for ", "party of ", "group of ", "family of ")
_HOW_MANY = lazy_regex(r"\b(?:how many|number of) (\w+)", re.IGNORECASE)
_NUMBERING = lazy_regex(
    r"(?m)^\s{0,8}\d{1,2}[.)、](?!\d)|\b(?:option|op|step|point|item|lines?|page) ~?\d{1,4}(?:-\d{1,4})?\b"
)


@lru_cache(maxsize=2_048)  # `simulate` reads each message once for each policy that it tries
def find_statements(message: str, dialogue: DialogueContext) -> tuple[Statement, ...]:
    """Return the values that a user typed, in order."""
    return tuple(islice(_Message(typed_text(message), dialogue).statements(), _MOST_STATEMENTS))


class _Message:
    def __init__(self, text: str, dialogue: DialogueContext) -> None:
        self._written = text
        self._dialogue = dialogue
        self._chinese = mostly_chinese(text)
        self._brief = len(text) < (_SHORT_ANSWER // 2 if self._chinese else _SHORT_ANSWER)
        unnumbered = _NUMBERING.sub(lambda number: " " * len(number[0]), plain(text))
        self._values = find_values(unnumbered, dialogue.today)
        self._blanked = blank(unnumbered, self._values)
        self._corrects = False

    @cached_property
    def _things(self) -> frozenset[str]:
        return things_in(self._blanked, self._chinese)

    def statements(self) -> Iterator[Statement]:
        identifiers: frozenset[str] = frozenset()
        announced = False
        for start, end in sentences(self._blanked):
            sentence = start, min(end, start + _LONGEST_SENTENCE)
            values = sorted([*_within(sentence, self._values), *self._names(sentence)], key=lambda v: v.start)
            identifiers = (
                frozenset(self._as_written(v) for v in values if v.kind is FactKind.IDENTIFIER) or identifiers
            )
            self._corrects = announced or bool(cues.CHANGE.search(self._blanked[slice(*sentence)]))
            announced = self._corrects and not values  # "Change of plan. It is 6000 now."
            old_values = [value for value in values if self._is_old_value(value, values)]
            meant = [value for value in values if value not in old_values]
            terse = self._is_terse(sentence, meant)
            for statement in self._in_sentence(sentence, meant):
                old = frozenset().union(
                    *(value.forms for value in old_values if value.kind is statement.kind)
                )
                beside = frozenset() if statement.kind is FactKind.IDENTIFIER else identifiers
                yield replace(
                    statement, identifiers=beside, old_forms=old, corrects=self._corrects, terse=terse
                )

    def _in_sentence(self, sentence: Span, values: list[Value]) -> Iterator[Statement]:
        if not values:
            return
        text = self._blanked
        is_inquiry = cues.is_inquiry(text[slice(*sentence)])
        for start, end in clauses(text, sentence):
            if in_clause := _within((start, end), values):
                force = Force.PASSING if is_inquiry else cues.force_of(text[start:end])
                for value in in_clause:
                    if _is_worth_keeping(statement := self._statement_of(value, (start, end), force)):
                        cuts = (sentence[0], start, value.start, value.end, end, sentence[1])
                        earlier, before, _, after, later = (text[a:b] for a, b in pairwise(cuts))
                        mood = mood_of(Surroundings(earlier, before, after, later))
                        yield replace(statement, mood=mood)

    def _statement_of(self, value: Value, clause: Span, force: Force) -> Statement:
        before = self._blanked[max(clause[0], value.start - 80) : value.start]
        after = self._blanked[value.end : min(clause[1], value.end + 30)].partition("\0")[0]
        subject = subject_of(before, after, self._chinese) - {dimension(value.unit)}
        if self._chinese and self._corrects:
            subject = only_nouns(subject, self._things)
        topic = topic_of(self._blanked, value.start, self._chinese)
        statement = Statement(
            value.kind,
            self._as_written(value),
            self._quoted(clause),
            value.forms,
            cues.force_for(value.kind, force, before, after),
            subject=subject,
            nearby=self._things,
            third_person=cues.SOMEONE_ELSE.match(self._blanked, clause[0]) is not None,
            # In "I want a better screen, so make it 6000", the screen is the reason, not the subject.
            topic=topic if topic in subject or not self._corrects else "",
        )
        question = self._dialogue.question
        if value.kind is FactKind.AMOUNT:
            lead = before.rstrip("\0 ").rpartition("\0")[2]
            bound = cues.bound_in(lead[-40:]) or cues.bound_in(after[:12])
            unit = value.unit or _implied_unit(statement, before, question)
            return replace(statement, unit=unit, bound=bound, role=amount_role(before))
        role = role_of(statement.value, before, after, question if self._brief else "")
        return (
            replace(statement, role=role)
            if value.kind is FactKind.NAME or role in ("start", "end", "birth")
            else statement
        )

    def _names(self, sentence: Span) -> Iterator[Value]:
        offset, words = sentence[0], self._blanked[slice(*sentence)]
        if self._chinese:
            from ctxdbg.analysis.facts.extract.chinese_names import chinese_names

            spans = [*chinese_names(words, self._dialogue, brief=self._brief), *latin_names(words)]
        else:
            spans = list(english_names(words, self._dialogue))
        taken: set[int] = set()
        for start, end in spans:
            if taken.isdisjoint(range(start, end)) and "\0" not in words[start:end]:
                taken.update(range(start, end))
                yield Value(FactKind.NAME, offset + start, offset + end, _name_forms(words[start:end]))

    def _is_terse(self, sentence: Span, values: list[Value]) -> bool:
        if len(values) != 1 or not self._brief or cues.asks(self._dialogue.question):
            return False
        rest = blank(self._blanked, values)
        clauses_with_value = (
            rest[slice(*clause)] for clause in clauses(rest, sentence) if _within(clause, values)
        )
        return len(set(concepts("".join(clauses_with_value), self._chinese)) - CUE_WORDS) <= _MOST_EXTRA_WORDS

    def _is_old_value(self, value: Value, values: list[Value]) -> bool:
        if not any(other.kind is value.kind and other is not value for other in values):
            return False
        before = self._blanked[max(0, value.start - 24) : value.start]
        changed = self._corrects and value.kind is not FactKind.NAME and cues.CHANGED_FROM.search(before)
        return bool(
            changed or cues.OLD_VALUE.search(before) or cues.RULED_OUT.match(self._blanked, value.end)
        )

    def _as_written(self, value: Value) -> str:
        return self._written[value.start : value.end].strip()

    def _quoted(self, span: Span) -> str:
        return tidy(self._written[slice(*span)])


def _is_worth_keeping(statement: Statement) -> bool:
    return statement.forms != {"0"} or bool(statement.force or statement.unit)


def _implied_unit(amount: Statement, before: str, question: str) -> str:
    if asked := _HOW_MANY.search(question):
        return concept(asked[1].lower())
    return "people" if len(min(amount.forms)) == 1 and before.endswith(_PARTY_OF) else ""


def _within(span: Span, values: list[Value]) -> list[Value]:
    return [value for value in values if span[0] <= value.start < span[1]]


def _name_forms(name: str) -> frozenset[str]:
    """A Chinese name is one string and an English one is its words, both without a branch or region."""
    core = re.split("[(,]", name)[0] or name
    if has_chinese(core):
        return frozenset({squashed(core).removesuffix("型") or core})
    return frozenset(english_concepts(core) or [core.lower()])
