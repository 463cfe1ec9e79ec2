"""Notices that the user may have withdrawn a constraint, so that losing it is no fault."""

from collections.abc import Iterable, Sequence

from ctxdbg.analysis.facts.fact import Fact, ValueFact
from ctxdbg.analysis.facts.match.text import Sentence
from ctxdbg.analysis.facts.match.words import words_of
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.model.facts import Standing
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.regex import lazy_regex

_LONGEST_RETRACTION = 300
_NAMED, _HINTED = 0.5, 0.4
"""The share of a sentence's words that a message must repeat. Less is needed if it clearly lifts a rule."""
_TAKES_BACK = lazy_regex(
    r"\b(?:(?:scratch|(?<!n't )(?<!not )forget|ignore|disregard|cancel) (?:that|it)(?! [a-z]{4})"
    r"|never ?mind(?! \w)|changed my mind|take (?:that|it) back)\b|当我没说|改主意|收回|^算了|说的不算"
)
_RECONSIDERS = lazy_regex(r"\b(?:actually|instead|second thoughts?|after all)\b|[改换][成用]|想了想|其实")
_LIFTS = lazy_regex(
    r"\b(?:no longer|any ?more|never ?mind|(?<!n't )(?<!not )forget)\b|n[o']t (?:matter|care)"
    r"|取消|没关系|无所谓|不要求|不重要|不限"
)


def doubt_withdrawn(message: str, earlier: Iterable[Fact], just_said: Sequence[Fact]) -> None:
    """Mark the constraints that this message may withdraw.

    These are the constraints whose words it repeats. "Scratch that" also withdraws what was just said.
    """
    if len(message) > _LONGEST_RETRACTION:
        return
    lowered = message.lower()
    takes_back, lifts = _TAKES_BACK.search(lowered), _LIFTS.search(lowered)
    reconsiders = takes_back or lifts or _RECONSIDERS.search(lowered)
    for fact in (fact for fact in earlier if fact.standing is Standing.CONSTRAINT):
        if fact.kind is FactKind.PHRASE:
            named = (
                _is_named(fact, message, _HINTED if lifts else _NAMED)
                if reconsiders
                else _is_allowed(fact, message)
            )
        else:
            named = bool(lifts or takes_back) and any(
                map(Sentence.of(message).shows, fact.statement.measured)
            )
        if named or (takes_back and fact in just_said):
            fact.doubt = f"the user may have taken it back: {quote(message, 80)}"
            if isinstance(fact, ValueFact) and fact.sentence and fact.sentence.covered_by_values:
                fact.sentence.doubt = fact.doubt


def _is_named(sentence: Fact, message: str, share: float) -> bool:
    old = words_of(sentence.text).weights
    shared = old.keys() & words_of(message).weights.keys()
    return bool(shared) and sum(old[word] for word in shared) >= share * sum(old.values())


def _is_allowed(prohibition: Fact, message: str) -> bool:
    """True if a message has all of a prohibition's words, and neither forbids nor asks."""
    old, new = words_of(prohibition.text), words_of(message)
    repeats = len(old.weights) > 1 and old.weights.keys() <= new.weights.keys()
    return old.negated and not new.negated and repeats and not any(mark in message for mark in "?？")
