"""The parts of a sentence that a summary has to keep. One sentence may ask for several things."""

from collections.abc import Sequence
from typing import NamedTuple

from ctxdbg.analysis.facts import weight
from ctxdbg.analysis.facts.extract.prose import clauses
from ctxdbg.analysis.facts.fact import Fact
from ctxdbg.analysis.facts.match.words import content_words, words_of
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.support.text.regex import lazy_regex

_BETWEEN_ITEMS = lazy_regex(" and |、")
_WORDS_IN_AN_ITEM = range(2, 5)
_AS_HEAVY = 0.7
"""The share of the heaviest clause's weight from which another clause binds too."""


class Demand(NamedTuple):
    text: str
    values: tuple[Fact, ...] = ()
    """The limits, dates, times or names that are its point. It lives as long as they do."""
    consequence: str = ""
    """In "he uses a wheelchair, so it must be step-free", either half keeps the other."""

    @property
    def wordings(self) -> tuple[str, ...]:
        return (self.text, self.consequence) if self.consequence else (self.text,)


def demands_of(sentence: Fact, values: Sequence[Fact]) -> list[Demand]:
    """Return the clauses that bind, without those that only lead up to them or give a reason."""
    text = sentence.text
    measures = [one for one in values if _is_measure(one.statement)]
    pieces = [text[start:end].strip() for start, end in clauses(text, (0, len(text)))]
    heavy = _heaviest(pieces) if sentence.weight >= weight.LIKELY else []
    limits = [one.text for one in measures if one.statement.force]
    binding = [piece for piece in pieces if piece in heavy or any(limit in piece for limit in limits)]
    demands: list[Demand] = []
    for piece in binding or [text]:
        own = tuple(one for one in measures if one.text in piece) or _chosen_names(piece, values)
        if demands and not (own or demands[-1].values) and _is_a_reason(demands[-1], text):
            demands[-1] = demands[-1]._replace(consequence=piece)
        else:
            demands += map(Demand, _items(piece)) if piece in heavy and not own else [Demand(piece, own)]
    return demands


def _is_a_reason(demand: Demand, sentence: str) -> bool:
    rest = sentence.partition(demand.text)[2].lstrip(" ,，")
    return not demand.consequence and rest.startswith(("so ", "所以"))


def _heaviest(pieces: list[str]) -> list[str]:
    weights = {piece: weight.weigh(piece) for piece in pieces if words_of(piece).weights}
    bar = max(_AS_HEAVY * max(weights.values(), default=0), _AS_HEAVY * weight.LIKELY)
    return [piece for piece in weights if weights[piece] >= bar]


def _items(clause: str) -> list[str]:
    """Cut a list such as "a good screen and long battery life", but no longer thought."""
    items = _BETWEEN_ITEMS.split(clause)
    return items if all(len(words_of(item).weights) in _WORDS_IN_AN_ITEM for item in items) else [clause]


def _chosen_names(clause: str, values: Sequence[Fact]) -> tuple[Fact, ...]:
    """Return the names of a clause that says nothing else, such as "I want to go to Toronto"."""
    names = tuple(one for one in values if one.kind is FactKind.NAME and one.value in clause)
    rest = content_words(clause).difference(*(content_words(one.value) for one in names))
    return () if rest or words_of(clause).negated else names


def _is_measure(value: Statement) -> bool:
    if value.kind is FactKind.AMOUNT:
        return bool(value.force or value.unit)
    # "As it works today" names no day.
    return value.kind in (FactKind.DATE, FactKind.TIME) and "today+0" not in value.forms
