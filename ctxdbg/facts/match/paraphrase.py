"""The benefit of the doubt that a summary gets, since it is written in other words on purpose."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from ctxdbg.facts.lexicon import GRADES, OPPOSITES, concepts, has_synonyms, mostly_chinese
from ctxdbg.facts.match.text import Reading, Sentence
from ctxdbg.facts.statement import Statement
from ctxdbg.facts.values.value import FactKind
from ctxdbg.text.similarity import has_chinese

_LEAST_SUMMARY = 80
_SAMPLE = 4_000
_MOST_CLAUSES = 60
_PER_CLAUSE = 2
_HALF = 0.5
_CLAUSE_END = re.compile(r"[,，、]| and | but ")
_WANTS = re.compile(r"\b(?:want|need|like|ask)(?:s|ed)?\b(?! (?:to|help|about)\b)|要|需|希望|喜欢")
_REQUIRES = re.compile(
    r"\b(?:prefer|priorit|requir|cares?\b|values\b|must|should|always|insist|important|only|solely|constraint"
    r"|favou?r(?!ite)|expects|(?:told|instructed|reminded) to|on condition|exclusively|strictly"
    r"|(?:has|have|needs?|is|are) to be)\w*"
    r"|须|需(?![要求])|要求|看重|重视|注重|在意|偏好|倾向|优先|关注"
    r"|只|仅|限定|统一|一律|坚持|约束|指定|限于|前提|应(?![用对聘急届])"
)
_FORBIDS = re.compile(
    r"\b(?:(?<!has )(?<!have )(?<!are )(?<!is )no \w|never|avoid|without|exclud|forbid|prohibit"
    r"|dislike|refus|allerg|off[- ]limits|ruled out|other than"
    r"|(?:not|\w+n't) (?:want|allowed|permitted|to|be)\b|(?:won't|can't|cannot) \w|rather than|instead of"
    r"|(?:left|kept) (?:un\w+|out|alone|free|clear))|-free\b|^\W*(?:do not|don't|not) "
    r"|无(?![法需论线])|禁|避|忌|勿|拒|排除|不[要得可许含吃能准带做坐去]|不(?:希望|接受|在?考虑|喜欢"
    r"|使用|允许)|而非"
)
_RESTRICTS = re.compile(
    r"\b(?:must|only|stays?|stick|exclusively|solely|(?:told|asked|instructed) (?:\w+ ){0,2}to (?:stop"
    r"|quit|drop))\b"
    r"|须|只|仅|保持|保留|要求.{2,3}$|限于|指定为|需(?![要求])"
)
_INSTEAD = re.compile(
    r"\b(?:only|prefer\w*|sticks? (?:to|with)|stays?|remains?|keep|kept|preserv\w+|intact|private"
    r"|confidential)\b"
    r"|只|仅|偏好|保持|保留|保密"
)
_PROGRESS = re.compile(
    r"\b(?:yet|so far|been|ha(?:s|ve)(?: not|n't)|did(?: not|n't)|(?:was|were)(?! (?:told|asked"
    r"|instructed))|found"
    r"|no (?:other|further|specific|particular|special|decision|constraint|requirement|preference)s?)\b"
    r"|\b(?:next step|continu|assistant should)|下一步|^\W*后续|(?<![须需])继续"
    r"|未|还没|没找到|暂无|(?:无|没有)(?:其他|特殊|特别)"
)
_NARRATES = re.compile(
    r"^\W*(?:the )?(?:user |assistant |they |we )?(?:(?:is|are) )?(?:\w+ing|\w+ed)\b|\b(?:is|are) \w+ing\b"
    r"|\b(?:wants?|needs?) (?!to (?!book|buy|find|get|plan|know))"
    r"|^\W*(?:用户|助手)?(?:正?在|想|已|需?要)|咨询|询问|讨论|了"
)
_MARKER = re.compile(r"^[^:：]{0,30}(?:summary|摘要|总结)[^:：]{0,30}[:：]")
_LABEL = re.compile(r"[^:：]{1,30}[:：]")


def paraphrases(memory: Reading, phrase: Statement, others: Iterable[Statement], *, listed: bool) -> bool:
    """Say whether a summary has half of a requirement's words in a clause that states a requirement.

    In key facts, which are `listed`, every clause states one. A clause that restates another of the
    user's facts does not count: "no layovers on the flight" is not "no red-eye flights".
    """
    core = _core(phrase)
    opposites = [OPPOSITES[idea] for idea in core if idea in OPPOSITES]
    turned = (sentence for idea in opposites for sentence in memory.sentences if sentence.shows(idea))
    if any(sentence.negates != phrase.negated for sentence in turned):
        return True
    clauses = [
        clause
        for sentence in memory.sentences
        if _overlap(sentence, phrase) >= _HALF
        for clause in _clauses(sentence)
        if _overlap(clause, phrase) >= _HALF and _is_stated_alike(clause, sentence, phrase, listed)
    ]
    rivals = [one for one in others if one.kind is FactKind.PHRASE and one.forms & core] if clauses else []
    return any(all(clause.share(rival) < 1 for rival in rivals) for clause in clauses)


def lookalikes(
    memory: Reading, earlier: Sentence, lost: Sequence[Statement], kept: Sequence[Statement], *, listed: bool
) -> dict[Statement, str]:
    """Pair lost requirements with the clauses of a new summary that might be them in other words.

    Such a clause says something that nothing earlier accounts for. If it shares no word with a lost
    requirement, it must be worded as one, and there must be enough of them to go round.
    """
    clauses = (clause for sentence in memory.sentences for clause in _clauses(sentence))
    stating = (clause for clause in clauses if listed or _binds(clause) or not _NARRATES.search(clause.text))
    fresh = [clause for clause in islice(stating, _MOST_CLAUSES) if _is_news(clause, earlier, lost)]
    taken = {clause: [one.forms for one in kept if _overlap(clause, one) > _HALF] for clause in fresh}
    found = {
        one: clause
        for one in lost
        for clause in fresh
        if _has_any(clause, _core(one).difference(*taken[clause]))
    }
    spare = [clause for clause in fresh if not taken[clause] and clause not in found.values()]
    rest = [one for one in lost if one not in found]
    vague = {one: clause for one in rest for clause in spare if _could_stand_for(clause, one)}
    if len(vague) <= _PER_CLAUSE * sum(map(_binds, spare)):
        found |= vague
    return {one: clause.text.strip() for one, clause in found.items()}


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


def _core(phrase: Statement) -> frozenset[str]:
    return phrase.forms - GRADES or phrase.forms


def _overlap(sentence: Sentence, phrase: Statement) -> float:
    core = _core(phrase)
    return sum(map(sentence.hints_at, core)) / len(core)


def _clauses(sentence: Sentence) -> list[Sentence]:
    """Those that report progress are left out: "no flight has been booked" forbids nothing."""
    texts = _CLAUSE_END.split(_MARKER.sub("", sentence.text))
    return [Sentence.of(text) for text in texts if not _PROGRESS.search(text)]


def _binds(clause: Sentence) -> bool:
    return any(cue.search(clause.text) for cue in (_REQUIRES, _FORBIDS, _INSTEAD))


def _ideas(clause: Sentence) -> set[str]:
    return set(concepts(_REQUIRES.sub(" ", clause.text), mostly_chinese(clause.text)))


def _is_news(clause: Sentence, earlier: Sentence, lost: Sequence[Statement]) -> bool:
    """Say whether most of a clause's words are new, leaving aside those of the lost requirements."""
    forms, worded = tuple(form for one in lost for form in one.forms), " ".join(one.value for one in lost)
    ideas = [idea for idea in _ideas(clause) if not idea.startswith(forms) and idea not in worded]
    return 2 * sum(map(earlier.hints_at, ideas)) <= len(ideas) if ideas else _binds(clause)


def _could_stand_for(clause: Sentence, phrase: Statement) -> bool:
    """Words whose synonyms we know are no disguise: "cares about the price" is not "a good screen"."""
    worded = _FORBIDS.search(clause.text) or _RESTRICTS.search(clause.text)
    binds = worded or (_binds(clause) and not phrase.negated)
    return bool(binds) and not all(map(has_synonyms, _ideas(clause)))


def _has_any(clause: Sentence, ideas: frozenset[str]) -> bool:
    """Any summary names the files that were worked on, so an identifier alone is not enough."""
    return any(clause.hints_at(idea) for idea in ideas if idea.isalpha() or _binds(clause))


def _is_stated_alike(clause: Sentence, sentence: Sentence, phrase: Statement, listed: bool) -> bool:
    if phrase.negated:
        return clause.negates or bool(_INSTEAD.search(clause.text))
    text = _MARKER.sub("", sentence.text)
    if listed or _REQUIRES.search(text) or _LABEL.match(text) or any(map(clause.shows, GRADES)):
        return True
    # "The user wants a hotel" has half of "the hotel must have a pool".
    return _overlap(clause, phrase) > _HALF and bool(_WANTS.search(text))
