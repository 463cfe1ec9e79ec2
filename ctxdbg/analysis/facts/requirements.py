"""Finds the parts of a sentence that a summary has to keep. One sentence may ask for several things."""

from collections.abc import Sequence

from ctxdbg.analysis.facts import weight
from ctxdbg.analysis.facts.extract.prose import clauses
from ctxdbg.analysis.facts.fact import Requirement, SentenceFact, ValueFact
from ctxdbg.analysis.facts.match.words import content_words, words_of
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.support.text.regex import lazy_regex

_BETWEEN_ITEMS = lazy_regex(" and |、")
_WORDS_IN_AN_ITEM = range(2, 5)
_BINDING_SHARE = 0.7
"""A clause is required if it has this share of the weight of the sentence's most important clause."""


def requirements_of(sentence: SentenceFact, values: Sequence[ValueFact]) -> list[Requirement]:
    """Return the required clauses, without those that only introduce them or give a reason."""
    text = sentence.text
    measures = [value for value in values if _is_measure(value.statement)]
    all_clauses = [text[start:end].strip() for start, end in clauses(text, (0, len(text)))]
    important = _most_important(all_clauses) if sentence.weight >= weight.LIKELY else []
    limits = [value.text for value in measures if value.statement.force]
    binding = [
        clause for clause in all_clauses if clause in important or any(limit in clause for limit in limits)
    ]
    requirements: list[Requirement] = []
    for clause in binding or [text]:
        in_clause = tuple(value for value in measures if value.text in clause) or _chosen_names(
            clause, values
        )
        if in_clause:
            requirements.append(Requirement(clause, in_clause))
        elif requirements and _is_a_reason(requirements[-1], text):
            requirements[-1] = requirements[-1]._replace(consequence=clause)
        else:
            requirements += map(Requirement, _items(clause) if clause in important else [clause])
    return requirements


def _is_a_reason(requirement: Requirement, sentence: str) -> bool:
    rest = sentence.partition(requirement.text)[2].lstrip(" ,，")
    return not (requirement.values or requirement.consequence) and rest.startswith(("so ", "所以"))


def _most_important(all_clauses: list[str]) -> list[str]:
    weights = {clause: weight.weigh(clause) for clause in all_clauses if words_of(clause).weights}
    threshold = _BINDING_SHARE * max([weight.LIKELY, *weights.values()])
    return [clause for clause in weights if weights[clause] >= threshold]


def _items(clause: str) -> list[str]:
    """Split a list of short items, such as "a good screen and long battery life"."""
    items = _BETWEEN_ITEMS.split(clause)
    return items if all(len(words_of(item).weights) in _WORDS_IN_AN_ITEM for item in items) else [clause]


def _chosen_names(clause: str, values: Sequence[ValueFact]) -> tuple[ValueFact, ...]:
    """Return the names in a clause that says nothing else, such as "I want to go to Toronto"."""
    names = tuple(name for name in values if name.kind is FactKind.NAME and name.value in clause)
    rest = content_words(clause).difference(*(content_words(name.value) for name in names))
    return () if rest or words_of(clause).negated else names


def _is_measure(value: Statement) -> bool:
    if value.kind is FactKind.AMOUNT:
        return bool(value.force or value.unit)
    # "As it works today" names no day.
    return value.kind in (FactKind.DATE, FactKind.TIME) and "today+0" not in value.forms
