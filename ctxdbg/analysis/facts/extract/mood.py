"""Tells a value that the user sets from one that they ask about, refuse, suppose or add."""

import re

from ctxdbg.analysis.facts.statement import Mood
from ctxdbg.support.text.regex import lazy_regex

_FLAGS = re.IGNORECASE | re.ASCII
_QUESTION = lazy_regex(
    r"[?？]\W*$|[吗呢么][。.!！\s]*$|是否|[能可要行好]不[能可要行好]"
    r"|^\W*(?:(?:and|but|so|ok|okay|actually),? )?"
    r"(?:(?:can|could|should|may|do|would|will|am) (?:i|we)|is it)\b"
    r"|\bwonder",
    _FLAGS,
)
_REQUEST = lazy_regex(
    r"\b(?:(?:can|could|would|will) (?:you|u)(?! (?:tell|say|explain|think|recommend|advise|agree))|please)\b"
    r"|帮我|麻烦|请(?!问)|(?:不好意思|抱歉)[^?？]{0,20}[改换]成",
    _FLAGS,
)
"""A question in this form asks the model to act."""
_SUGGESTION = lazy_regex(r"\b(?:how|what) a?bout\b|\bany \0", _FLAGS)
_CONDITION = lazy_regex(
    r"(?<!see )(?<!check )\bif\b"
    r"(?! (?:possible|necessary|(?:i )?need(?:ed)?"
    r"|you (?:can|could|don'?t mind|please)|that'?s (?:ok|fine|all)))"
    r"|\b(?:unless|suppos(?:e|ing)|assuming|imagine|in case|provided|as long as|hypothetically|otherwise)\b"
    r"|\b(?:only (?:when|once|after)|might)\b|^\W*(?:when|once|were)\b"
    r"|如果|假如|假设|(?<![主只需])要是|万一|倘若|若是|除非|否则|的话",
    _FLAGS,
)
_NEGATION = lazy_regex(
    r"(?:(?<!why )\bnot|n['’]t|\b(?:never|cannot|dont|wont|cant|no (?:need|way)|refuse|against))\b"
    r"(?! (?:forget|mind)\b| (?:the |on |at |in )?\0)"
    r"|(?<![要哦啊])不(?:要|用|必|能|许|准|想|会|同意|打算|可以|需要|[改换调加提涨])"
    r"|(?<![特分类级个区性告])别(?![的人忘墅])"
    r"|没有?(?:说|让|必要|打算)|无需|禁止|拒绝|勿",
    _FLAGS,
)
_LIMIT = lazy_regex(r"\b(?:over|above|exceed|beyond|past|than|below|under)\b|超|[高低多少大小晚早]于", _FLAGS)
"""After a negation, these set a limit: "do not go over 6000"."""
_REFUSED_AFTERWARDS = lazy_regex(
    r" (?:(?:is|would|will|does) not|(?:is|would|wo|does)n['’]t|is (?:\w+ )?too|is out)\b"
    r"|不行|不可以|太[高贵多低]",
    _FLAGS,
)
_ADDITION = lazy_regex(
    r"\b(?:also(?!,? make sure)|as well|additional(?:ly)?|in addition|another|on top|extra)\b"
    r"|\bseparate(?:ly)?\b|\btoo\W*$"
    r"|另外|另一|此外|额外|还[要得有需]|再[给转加订买来付]|顺便|也(?!行|可以|好)",
    _FLAGS,
)
_ALTERS = lazy_regex(
    r"\b(?:instead|chang\w+|switch\w*|updat\w+|rais\w+|increas\w+|lower|reduc\w+|make (?:it|that)|now)\b"
    r"|[改换][成为到]|调[整到高低成]|提[高升]|[加涨降增减]到",
    _FLAGS,
)


def mood_of(sentence: str, before: str, after: str) -> Mood:
    """`before` and `after` are the words beside a value in its clause. All values are blanked."""
    if _CONDITION.search(sentence) or _is_refused(before, after):
        return Mood.TENTATIVE
    if _QUESTION.search(sentence) and not _REQUEST.search(sentence):
        return Mood.SUGGESTED if _SUGGESTION.search(sentence) else Mood.TENTATIVE
    return Mood.ADDED if _ADDITION.search(sentence) and not _ALTERS.search(sentence) else Mood.ASSERTED


def _is_refused(before: str, after: str) -> bool:
    if _REFUSED_AFTERWARDS.match(after):
        return True
    if not (negation := _NEGATION.search(before)):
        return False
    negated = before[negation.end() :]
    return bool(_ALTERS.search(negated)) or not _LIMIT.search(negated)
