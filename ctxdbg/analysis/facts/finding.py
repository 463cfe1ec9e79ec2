"""Finds the statements in what a user wrote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice

from ctxdbg.analysis.facts import cues
from ctxdbg.analysis.facts.amounts import dimension
from ctxdbg.analysis.facts.chinese_names import chinese_names
from ctxdbg.analysis.facts.names import capitalised, english_names
from ctxdbg.analysis.facts.phrases import find_phrases
from ctxdbg.analysis.facts.prose import Span, clauses, passages, sentences, tidy
from ctxdbg.analysis.facts.scanning import blank, find_values, plain
from ctxdbg.analysis.facts.segments import concepts, mostly_chinese
from ctxdbg.analysis.facts.statement import Force, Statement
from ctxdbg.analysis.facts.value import FactKind, Value
from ctxdbg.analysis.facts.words import english_concepts
from ctxdbg.text import has_chinese

_MOST_STATEMENTS = 60
_REPLY_READ = 2_000
_REMEMBERED = 6_000
_SUBJECT_WORDS = 3
_CUE_WORDS = frozenset(
    english_concepts("max maximum min minimum limit cap raise increase lower bump update new total")
)
_CUE_WORDS |= {"改成", "改为", "换成", "改", "提高", "调整", "超过", "最多", "上限", "控制", "提到"}
_OF_WHAT = re.compile(
    r" ?(?:for|on|of|per) (?:the |my |our |an? |each )?[a-z]+|的?[\u3400-\u9fff]{2}(?=$|\W)", re.IGNORECASE
)
_HOW_MANY = re.compile(r"\b(?:how many|number of) (\w+)", re.IGNORECASE)
_LIST_NUMBER = re.compile(
    r"(?m)^\s{0,8}\d{1,2}[.)、](?!\d)|\b(?:option|op|step|point|item|line|page) \d{1,3}\b"
)
_ROLE = re.compile(
    r"\b(from|to|until|till|return\w*|back|check\w*[ -]?out|leav\w+|depart\w*|arriv\w+) (?:\w+ ){0,2}$",
    re.IGNORECASE,
)
_ENDS = ("until", "till", "retur", "back", "check", "arriv", "to")


@dataclass
class Setting:
    """What was said before a message and helps to read it."""

    today: date | None = None
    replies: str = ""
    """The end of all that the assistant has said."""
    question: str = ""
    """Its last reply."""
    _names: set[str] | None = field(default=None, repr=False)

    def hear(self, reply: str) -> None:
        self.question = plain(reply[-_REPLY_READ:])
        self.replies = f"{self.replies}\n{self.question}"[-_REMEMBERED:]
        self._names = None

    def names(self) -> set[str]:
        if self._names is None:
            said = (self.replies[start:end] for start, end in sentences(self.replies))
            self._names = {one[start:end].lower() for one in said for start, end in capitalised(one)}
        return self._names


def find_statements(message: str, setting: Setting | None = None) -> list[Statement]:
    """Return what a user's message asks to be remembered, in order."""
    found: list[Statement] = []
    for passage in passages(message):
        statements = _Reader(passage.text, setting or Setting()).statements()
        if not passage.own:
            rules = (one for one in statements if one.force is Force.RULE)
            statements = (replace(one, force=Force.PASSING, corrects=False) for one in rules)
        found += islice(statements, _MOST_STATEMENTS)
    return found


def name_forms(name: str) -> frozenset[str]:
    """A Chinese name is one string, less any branch in brackets; an English one is its words."""
    if has_chinese(name):
        return frozenset({squashed(name.partition("(")[0] or name)})
    return frozenset(english_concepts(name) or [name.lower()])


def squashed(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


class _Reader:
    def __init__(self, text: str, setting: Setting) -> None:
        self._written = text
        self._text = _LIST_NUMBER.sub(lambda number: " " * len(number[0]), plain(text))
        self._setting = setting
        self._chinese = mostly_chinese(text)
        self._values = find_values(self._text, setting.today)
        self._blanked = blank(self._text, self._values)
        self._corrects = bool(cues.CHANGE.search(self._blanked))

    def statements(self) -> Iterator[Statement]:
        for sentence in sentences(self._blanked):
            values = [value for value in self._values if sentence[0] <= value.start < sentence[1]]
            values = sorted([*values, *self._names(sentence)], key=lambda value: value.start)
            given_up = [value for value in values if self._is_given_up(value, values)]
            about = frozenset(self._as_written(v) for v in values if v.kind is FactKind.IDENTIFIER)
            inquiry = cues.is_inquiry(self._blanked[slice(*sentence)])
            for clause in clauses(self._blanked, sentence):
                inside = [v for v in values if clause[0] <= v.start < clause[1] and v not in given_up]
                for statement in self._in_clause(clause, inside, inquiry):
                    old = frozenset().union(*(v.forms for v in given_up if v.kind is statement.kind))
                    yield replace(statement, about=about - {statement.value}, given_up=old)

    def _in_clause(self, clause: Span, values: list[Value], inquiry: bool) -> Iterator[Statement]:
        text = tidy(self._written[slice(*clause)])
        words = self._blanked[slice(*clause)]
        for phrase in () if inquiry else find_phrases(words):
            start, end = clause[0] + phrase.start, clause[0] + phrase.end
            inside = [value for value in values if start <= value.start < end]
            if any(value.kind not in (FactKind.NAME, FactKind.IDENTIFIER) for value in inside):
                continue  # "no more than 500" is about its amount
            forms = frozenset(concepts(phrase.content, self._chinese))
            forms = forms.union(*(v.forms for v in inside if v.kind is FactKind.IDENTIFIER))
            if forms:
                values = [value for value in values if value.end <= start or value.start >= end]
                value = tidy(self._written[start:end])
                yield Statement(
                    FactKind.PHRASE,
                    value,
                    text,
                    forms,
                    phrase.force,
                    negated=phrase.negated,
                    corrects=self._corrects,
                )
        for value in values:
            yield self._valued(value, clause, text, Force.PASSING if inquiry else cues.force_of(words))

    def _valued(self, value: Value, clause: Span, text: str, force: Force) -> Statement:
        before = self._blanked[max(clause[0], value.start - 80) : value.start]
        after = self._blanked[value.end : min(clause[1], value.end + 30)].partition("\0")[0]
        unit, bound = value.unit, ""
        if value.kind is FactKind.AMOUNT:
            lead = before.rstrip("\0 ").rpartition("\0")[2]
            bound = cues.bound_in(lead[-40:]) or cues.bound_in(after[:12])
            asked = _HOW_MANY.search(self._setting.question)
            unit = unit or next(iter(english_concepts(asked[1] if asked else "")), "")
        elif value.kind in (FactKind.NAME, FactKind.IDENTIFIER) and force is Force.WISH:
            force = Force.PASSING
        subject = self._subject(value, before, after)
        return Statement(
            value.kind,
            self._as_written(value),
            text,
            value.forms,
            force,
            unit,
            subject,
            bound=bound,
            corrects=self._corrects,
        )

    def _subject(self, value: Value, before: str, after: str) -> frozenset[str]:
        if value.kind in (FactKind.DATE, FactKind.TIME, FactKind.NAME) and (role := _ROLE.search(before)):
            if not (self._corrects and role[1].lower() == "to"):
                return frozenset({"end" if role[1].lower().startswith(_ENDS) else "start"})
        lead = before.rpartition("\0")[2]
        ideas = concepts(lead, self._chinese) or concepts(before.replace("\0", " "), self._chinese)
        ideas = [idea for idea in ideas if idea not in _CUE_WORDS][-_SUBJECT_WORDS:]
        if of_what := _OF_WHAT.match(after):
            ideas += concepts(of_what[0], self._chinese)
        return frozenset(ideas) - {dimension(value.unit)} if value.unit else frozenset(ideas)

    def _names(self, sentence: Span) -> Iterator[Value]:
        offset, words, setting = sentence[0], self._blanked[slice(*sentence)], self._setting
        if self._chinese:
            spans = [*chinese_names(words, setting.replies), *capitalised(f"_{words[1:]}")]
        else:
            spans = list(english_names(words, setting.names(), setting.question))
        taken: set[int] = set()
        for start, end in spans:
            if taken.isdisjoint(range(start, end)) and "\0" not in words[start:end]:
                taken.update(range(start, end))
                yield Value(FactKind.NAME, offset + start, offset + end, name_forms(words[start:end]))

    def _is_given_up(self, value: Value, values: list[Value]) -> bool:
        if not any(other.kind is value.kind and other is not value for other in values):
            return False
        before = self._blanked[max(0, value.start - 24) : value.start]
        changed = self._corrects and value.kind is not FactKind.NAME and cues.CHANGED_FROM.search(before)
        return bool(changed or cues.GIVEN_UP.search(before))

    def _as_written(self, value: Value) -> str:
        return self._written[value.start : value.end].strip()
