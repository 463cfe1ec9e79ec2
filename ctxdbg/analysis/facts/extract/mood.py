"""Tells a value that the user sets from one that they ask about, refuse, suppose or add.

There are endless ways to not ask for a change: "stop trying to raise it", "my wife wants to raise it".
There are few ways to ask for one. So the words that may stand ahead of a verb of change are listed, and
any other word there makes the value tentative. All values in the text are blanked with NUL.
"""

import re
from typing import NamedTuple

from ctxdbg.analysis.facts.statement import Mood
from ctxdbg.support.text.regex import lazy_regex

_FLAGS = re.IGNORECASE | re.ASCII
_QUESTION_END = lazy_regex(r"[?？]\W*$|[吗呢么][。.!！\s]*$")
_QUESTION_WORD = lazy_regex(
    r"^\W*(?:(?:and|but|so|ok|okay|actually),? )?"
    r"(?:(?:wh(?:at|ich|o|y|ere)|how)\b(?! a?bout| i (?:want|need|meant?))"
    r"|(?:can|could|should|may|do|would|will|am|is|are|does|did) (?:i|we|it|there|they|you|my|the|an?)\b)"
    r"|是否|([\u4e00-\u9fff])[不没]\1|什么|怎么|怎样|如何|多少|[哪谁啥]",
    _FLAGS,
)
_REQUEST = lazy_regex(
    r"\b(?<!what )(?<!how )(?<!why )(?:can|could|would|will) (?:you|u)\b"
    r"(?! (?:tell|say|explain|think|recommend|suggest|advise|agree))|\bplease\b"
    r"|帮我(?![看算想查])|麻烦|请(?!问|告诉)|(?:不好意思|抱歉)[^?？]{0,20}[改换]成",
    _FLAGS,
)
"""A question in this form asks the model to act."""
_REPORTED_QUESTION = lazy_regex(r"\b(?:whether|wonder\w*|me if|(?:me|out|know|see) wh(?:at|y))\b", _FLAGS)
_SUGGESTION = lazy_regex(r"\b(?:how|what) a?bout\b|\bany \0", _FLAGS)
_CONDITION = lazy_regex(
    r"(?<!see )(?<!check )\bif\b(?! (?:possible|necessary|(?:i )?need(?:ed)?"
    r"|you (?:can|could|don'?t mind|please)|that'?s (?:ok|fine|all)))"
    r"|\b(?:unless|suppos(?:e|ing)|assum(?:e|ing)|imagine|pretend|in case|in the event|provid(?:ed|ing)"
    r"|as (?:long|soon) as|on condition|subject to|depending|hypothetically|otherwise"
    r"|only (?:when|once|after|with))\b"
    r"|^\W*(?:when|once|after|were|had (?:i|we)|should (?!i |we )|say (?:my|the|i|we|it))\b"
    r"|如果|假如|假设|(?<![主只需])要是|万一|若|除非|否则|的话|一旦|即使|就算(?!了)|哪怕|前提是"
    r"|(?:^等|只要|只有).*[，,].*[就才再]|之后[再才]",
    _FLAGS,
)
_DOUBT = lazy_regex(
    r"\b(?:might|maybe|perhaps|(?:could|may) be|used to|last (?:year|month|time))\b|也许|或许|可能|考虑|犹豫",
    _FLAGS,
)
_NEGATION = lazy_regex(
    r"(?:(?<!why )\bnot|n['’]t|\b(?:never|cannot|dont|wont|cant|no (?:need|way)|nobody|refuse|against))\b"
    r"(?! (?:forget|mind)\b| (?:the |on |at |in )?\0)"
    r"|(?<![要哦啊])不(?!对|好意思|过|如|是\0|行|了|错|然|\0)|(?<![特分类级个区性告])别(?![的人忘墅])"
    r"|没(?!问题|关系|事)|无需|禁止|拒绝|反对|勿",
    _FLAGS,
)
_LIMIT = lazy_regex(r"\b(?:over|above|exceed|beyond|past|than|below|under)\b|超|[高低多少大小晚早]于", _FLAGS)
"""After a negation, these set a limit: "do not go over 6000"."""
_REFUSED_AFTERWARDS = lazy_regex(
    r" (?:(?:is|would|will|does) not|(?:is|would|wo|does)n['’]t|is (?:\w+ )?too|is out)\b"
    r"|[\u4e00-\u9fff]{0,3}?(?:不行|不可|不够|不现实|太[高贵多低]|算了|免谈|没门)",
    _FLAGS,
)
_ADDITION = lazy_regex(
    r"\b(?:also(?!,? make sure)|as well|additional(?:ly)?|in addition|another|on top|extra|besides)\b"
    r"|\bseparate(?:ly)?\b|\btoo\W*$|^\W*(?:plus\b|(?:and(?: then)?|then) \w+ \0+ (?:to|for)\b)"
    r"|另外|另一|同时|[此之]外|额外|还[要得有需]|再[给转加订买来付]|顺便|也(?!行|可以|好)",
    _FLAGS,
)
_CHANGE = lazy_regex(
    r"\b(?:instead|chang\w+|switch\w*|updat\w+|rais\w+|increas\w+|lower|reduc\w+|make (?:it|that)|now)\b"
    r"|[改换][成为到]|调[整到高低成]|提[高升]|[加涨降增减]到",
    _FLAGS,
)
_VERB_OF_CHANGE = lazy_regex(
    r"(?<!the )(?<!a )\b(?:(?:chang|updat|rais|increas|reduc|mov|reschedul)(?:e|ing)|mak(?:e|ing) (?:it|that)"
    r"|(?:switch|lower|bump|extend|push|stretch)(?:ing)?|set(?:ting)?)\b(?! of\b|:)",
    _FLAGS,
)
_MAY_LEAD_A_CHANGE = frozenset(
    """
    i we you u it me us let s d ll m re ve am are is have had has can could would will should must shall do
    want wanna need like prefer decided going gonna got better rather mind able possible help try think guess
    to please pls kindly just now then so and but also actually instead really ok okay yes yeah sure no nope
    sorry oh wait well hmm fine great thanks alright go ahead for in that case fact on second thought thoughts
    after all why not be agreed feel free time ready happy willing allowed
    """.split()  # noqa: SIM905
)
_WORD = lazy_regex(r"[a-z]+", _FLAGS)
_CHINESE_LEAD = lazy_regex(r".*(?=[把将].*(?:[改换][成为到]|[调提加涨降增减][整高低升]?[到成为]))")
_MAY_LEAD_IN_CHINESE = lazy_regex(
    r"(?:[\W我们你您请帮给那就先吧好的嗯哦啊想要得能可以]|麻烦|还是|不如|要不|不然|干脆|直接|现在|决定|需要|希望"
    r"|打算|已经|另外|然后|顺便|算了|不能)*"
)
_EARLIER_PHRASES = lazy_regex(r".*(?:\b(?:and|so|then)\b|[:(]|所以|[^不]了|就(?=把))", _FLAGS)
_BLAME = lazy_regex(
    r"\byou (?:\w+ )?(?:chang|rais|increas|lower|reduc|mov|switch)ed\b|\bi wish (?!to)", _FLAGS
)


class Surroundings(NamedTuple):
    """A sentence, cut at one value and at the ends of that value's clause."""

    earlier_clauses: str
    before: str
    after: str
    later_clauses: str


def mood_of(around: Surroundings) -> Mood:
    sentence = f"{around.earlier_clauses}{around.before}\0{around.after}{around.later_clauses}"
    if _CONDITION.search(sentence) or _is_refused(around) or _is_only_mentioned(around.before):
        return Mood.TENTATIVE
    if _SUGGESTION.search(sentence) or _DOUBT.search(around.before):
        return Mood.SUGGESTED
    if _is_asked_about(around, sentence):
        return Mood.TENTATIVE
    return Mood.ADDED if _ADDITION.search(sentence) and not _CHANGE.search(sentence) else Mood.ASSERTED


def _is_asked_about(around: Surroundings, sentence: str) -> bool:
    clause = f"{around.before}\0{around.after}"
    if _REPORTED_QUESTION.search(around.before):
        return True
    if _REQUEST.search(sentence):
        return False
    if _QUESTION_WORD.search(clause):
        return True
    # In "My budget is 6000 now, what can I get?" only the last clause asks.
    if _QUESTION_WORD.search(around.later_clauses.lstrip(",;，； ")):
        states_it = _CHANGE.search(clause) or around.before.endswith((" is ", "是"))
        return not states_it or _is_tag(around)
    return _QUESTION_END.search(sentence) is not None


def _is_tag(around: Surroundings) -> bool:
    """A short question at the end, such as "is it?" or 怎么样, asks about the whole sentence."""
    tag = around.later_clauses.strip(",;，；?？。 ")
    return len(tag.split()) <= 2 if tag.isascii() else len(tag) <= 5


def _is_only_mentioned(before: str) -> bool:
    if _BLAME.search(before):
        return True
    if chinese := _CHINESE_LEAD.match(before):
        return not _MAY_LEAD_IN_CHINESE.fullmatch(_last_phrase(chinese[0]))
    if not (verb := _VERB_OF_CHANGE.search(before)):
        return False
    lead = _last_phrase(before[: verb.start()]).lower()
    if verb[0].lower().split()[0].endswith("ing"):  # "I'm raising it", but not "No raising it"
        return not lead.rstrip().endswith(("m", "re", "is", "mind", "try"))
    return not _MAY_LEAD_A_CHANGE.issuperset(_WORD.findall(lead))


def _is_refused(around: Surroundings) -> bool:
    if _REFUSED_AFTERWARDS.match(around.after):
        return True
    # "I don't like those so raise it" is no refusal, but "don't go and raise it" is.
    phrase = around.before if " and " in around.before else _last_phrase(around.before)
    if not (negation := _NEGATION.search(phrase)):
        return False
    negated = phrase[negation.end() :]
    return bool(_CHANGE.search(negated)) or not _LIMIT.search(negated)


def _last_phrase(words: str) -> str:
    earlier = _EARLIER_PHRASES.match(words)
    return words[earlier.end() :] if earlier else words
