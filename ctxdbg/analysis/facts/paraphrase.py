"""The benefit of the doubt that a summary gets, since it is written in other words on purpose."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ctxdbg.analysis.facts.reading import Reading
from ctxdbg.analysis.facts.segments import mostly_chinese
from ctxdbg.analysis.facts.sentence import Sentence
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.value import FactKind
from ctxdbg.analysis.facts.words import GRADES, OPPOSITES
from ctxdbg.text import has_chinese

_LEAST_SUMMARY = 80
_SAMPLE = 4_000
_CLAUSE_END = re.compile(r"[,，、]| and | but ")
_WANTS = re.compile(
    r"\b(?:want|need|prefer|priorit|requir|cares?\b|values?\b|must|should|always|insist|important"
    r"|asked for|only)"
    r"|^[^:：]{1,30}[:：]|要|需|看重|重视|注重|在意|希望|偏好|喜欢|优先|关注|必须|只"
)
_INSTEAD = re.compile(
    r"\b(?:only|prefer\w*|sticks? (?:to|with)|stays?|remains?|keep|kept|preserv\w+|intact|private"
    r"|confidential)\b"
    r"|只|仅|偏好|保持|保密"
)
_PROGRESS = re.compile(
    r"\b(?:yet|so far|been|ha(?:s|ve)(?: not|n't)|did(?: not|n't)|was|were|found)\b|未|还没|没找到"
)


def paraphrases(summary: Reading, phrase: Statement, others: Iterable[Statement]) -> bool:
    """Say whether a summary has half of a requirement's words in a clause that states a requirement.

    A clause that restates another of the user's facts does not count: "no layovers on the flight"
    is not "no red-eye flights".
    """
    core = phrase.forms - GRADES or phrase.forms
    opposites = [OPPOSITES[idea] for idea in core if idea in OPPOSITES]
    turned = (sentence for idea in opposites for sentence in summary.sentences if sentence.shows(idea))
    if any(sentence.negates != phrase.negated for sentence in turned):
        return True
    clauses = [
        clause
        for sentence in summary.sentences
        if _has_half(sentence, core)
        for clause in map(Sentence.of, _CLAUSE_END.split(sentence.text))
        if _has_half(clause, core) and _is_stated_alike(clause, sentence, phrase)
    ]
    rivals = [one for one in others if one.kind is FactKind.PHRASE and one.forms & core] if clauses else []
    return any(all(clause.share(rival) < 1 for rival in rivals) for clause in clauses)


def takes_for_update(summary: Reading, old: Statement, later: Statement) -> bool:
    """Say whether a summary gives a later amount of the user's as the old one's subject.

    Then the user did replace it, though in words that we did not recognise.
    """
    if (
        later.kind is not old.kind
        or old.kind is not FactKind.AMOUNT
        or later.role
        or later.about != old.about
    ):
        return False
    fits = bool(old.measured) and later.measured <= old.measured | {old.topic}
    return fits and summary.quotes(replace(old, value=later.value, forms=later.forms))


def is_in_other_language(summary: str, statement: Statement) -> bool:
    """Numbers and identifiers survive translation. Whether words did, we cannot tell."""
    if statement.kind not in (FactKind.PHRASE, FactKind.NAME) or len(summary) < _LEAST_SUMMARY:
        return False
    sample = Reading(summary[:_SAMPLE]).text
    return (
        not has_chinese(sample)
        if has_chinese(statement.value)
        else (mostly_chinese(sample) and not has_chinese(statement.text))
    )


def _has_half(sentence: Sentence, core: frozenset[str]) -> bool:
    return 2 * sum(map(sentence.shows, core)) >= len(core)


def _is_stated_alike(clause: Sentence, sentence: Sentence, phrase: Statement) -> bool:
    if _PROGRESS.search(clause.text):
        return False
    if phrase.negated:
        return clause.negates or bool(_INSTEAD.search(clause.text))
    return bool(_WANTS.search(sentence.text) or any(map(clause.shows, GRADES)))
