"""Reasons not to call a loss an error: the user may have withdrawn the fact, or a summary reworded it."""

import re
from collections.abc import Sequence
from itertools import islice

from ctxdbg.facts.fact import Fact
from ctxdbg.facts.match.judge import Finder
from ctxdbg.facts.match.paraphrase import lookalikes
from ctxdbg.facts.match.text import Sentence
from ctxdbg.facts.state import FactState
from ctxdbg.facts.values.value import FactKind
from ctxdbg.model import Part, Partition
from ctxdbg.model.facts import Standing
from ctxdbg.text.display import quote

_LATEST = 100
_WORDED = (FactKind.PHRASE, FactKind.NAME)
_LONGEST_RETRACTION = 300
_TAKES_BACK = re.compile(
    r"\b(?:(?:scratch|(?<!n't )(?<!not )forget|ignore|disregard|cancel) (?:that|it)(?! [a-z]{4})"
    r"|never ?mind(?! \w)|changed my mind|take (?:that|it) back)\b|当我没说|改主意|收回|^算了|说的不算"
)
_RECONSIDERS = re.compile(
    r"\b(?:actually|instead|second thoughts?|after all|no longer|any ?more)\b"
    r"|[改换][成用]|想了想|其实|取消|没关系|无所谓|不要求"
)


def doubt_withdrawn(register: FactState, message: str, heard: list[Fact], just_said: list[Fact]) -> None:
    """Mark the constraints that a change of mind may concern, where its own facts replace none.

    Those are the ones whose words it repeats, and for "scratch that" the ones that were just said.
    """
    if len(message) > _LONGEST_RETRACTION or any(fact.replaces for fact in heard):
        return
    takes_back = _TAKES_BACK.search(message.lower())
    if not takes_back and not _RECONSIDERS.search(message.lower()):
        return
    said, offers = Sentence.of(message), any(fact.kind in _WORDED for fact in heard)
    for fact in islice(reversed(register.current), _LATEST):
        if fact.kind in _WORDED and fact.standing is Standing.CONSTRAINT and fact not in heard:
            old = fact.statement
            named = 2 * sum(map(said.hints_at, old.forms)) > len(old.forms)
            if named or (fact in just_said and (takes_back or (offers and not old.negated))):
                fact.doubt = f"the user may have taken it back: {quote(message, 80)}"


def doubt_reworded(
    register: FactState, finder: Finder, lost: Sequence[Fact], memory: Sequence[Part], prose: Sequence[Part]
) -> None:
    """Mark the lost requirements that a new summary may hold. `prose` is what it was written from."""
    earlier = Sentence.of("\n".join(finder.reading(part).text for part in prose))
    older = (fact for fact in islice(reversed(register.current), _LATEST) if fact.stated is not register.turn)
    kept = [fact.statement for fact in older if fact.kind is FactKind.PHRASE and fact not in register.absent]
    facts = {fact.statement: fact for fact in lost[:_LATEST]}
    for part in memory:
        listed = part.partition is Partition.KEY_FACTS
        found = lookalikes(finder.reading(part), earlier, list(facts), kept, listed=listed)
        for statement, clause in found.items():
            facts[statement].doubt = f"this may be the same in other words: {quote(clause, 80)}"
