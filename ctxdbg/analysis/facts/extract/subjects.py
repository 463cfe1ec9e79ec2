"""Finds a value's subject (what it describes), topic (what is requested) and role (what it is for)."""

import re

from ctxdbg.analysis.facts.extract.english_names import KIND_NOUN, TRADE
from ctxdbg.analysis.facts.lexicon import Word, concept, concepts, english_concepts, segment, word_set
from ctxdbg.support.text.regex import lazy_regex

_SUBJECT_WORDS = 3
_MOST_READ = 400
_CHANGE_WORDS = """
add extra max maximum min minimum limit cap raise increase lower reduce bump stretch update new total
exceed stay meant correction move push postpone extend reschedule 加 再加 增加 改成 改为 换成 改 换
提高 调整 超过 最多 上限 控制 提到 达到 最高 加到 放宽 不好意思 想了想
"""
CUE_WORDS = frozenset(map(concept, word_set(_CHANGE_WORDS)))
_NEW_THOUGHT = lazy_regex(r"\b(?:so|and|it|that|then)\b(?:'s)?|[、且]|并|然后", re.IGNORECASE)
_OF_WHAT = lazy_regex(r" (?:(?:for|on|of) (?:the |my |our |an? |each )?)?[a-z]+", re.IGNORECASE)
_REQUEST = lazy_regex(
    r"\b(?:need|want|like|for|find|book|buy|get|rent|reserve|recommend)(?: me| us)? (?:an?|some) "
    r"((?:[\w\0'-]{1,30} ?){1,4})",
    re.IGNORECASE,
)
_NOUN_PHRASE_END = lazy_regex(
    r" (?:in|on|at|for|to|from|with|that|which|and|under|near|of|by|please|there)\b.*"
)
_CLASSIFIER = lazy_regex("[个家台部款间辆张的型\0]$")
_ATTRIBUTES = frozenset(map(concept, word_set("价格 评分 时间 时长 人均 门票 电话 地址 类型 建议 名字 名称")))
_MORE = lazy_regex(
    r"(?:\b(?:add|another|an extra|(?:raise|increase|up)(?: \w+){0,2} by)|加|提高) ?$", re.IGNORECASE
)
_PRICE_OF_ITEM = lazy_regex(
    r"(?:\b(?:the|(?<!make )that|this|one (?:for|at)|paid|costs)|[那这][台个款部件]) ?$", re.IGNORECASE
)
_ROLES = {
    "end": r"\b(?:to|until|till|through|return\w*|back|check\w*[ -]?out|arriv\w+|drop\w*[ -]?off"
    r"|destination)",
    "start": r"\b(?:from|leav\w+|depart\w*|start\w*|check\w*[ -]?in|pick\w*(?: it)?[ -]?up)",
    "place": r"\b(?:in|near|around)",
    "venue": r"\bat",
    "author": r"\bby",
    "birth": r"\b(?:birth|birthday|born)",
}
_ROLE = lazy_regex(
    "(?:{}) (?:(?:is|it|on|at|by|in|the|date|time) ){{0,3}}$|(?P<origin>从)$"
    "|(?P<goal>[到飞去]|(?:[回返]程|退房|目的地)[改换是]?[成为]?)$".format(
        "|".join(f"(?P<{role}>{words})" for role, words in _ROLES.items())
    ),
    re.IGNORECASE,
)
_CLASS = lazy_regex(f"(?:型|{TRADE})$")
_WITH_REGION = lazy_regex(", ?[A-Z]{2}$")
_ASKS_WHERE = lazy_regex(
    r"\b(?:(?P<start>from(?=\?)|where from|leaving from)"
    r"|(?P<end>going|destination|return\w*|check\w*[ -]?out)"
    r"|(?P<place>city|area|location|where))\b|(?P<origin>出发|从哪)|(?P<goal>去哪|到哪|回|退房)",
    re.IGNORECASE,
)
_CHANGED_TO = lazy_regex(
    r"\b(?:chang|mov|switch|reschedul|push|updat)\w*((?: \w+){0,3} )to (?:the )?$|(?:[改换调推迟]|提前)到$",
    re.IGNORECASE,
)
_SAME_ROLE = {"origin": "start", "goal": "end"}


def subject_of(before: str, after: str, chinese: bool) -> frozenset[str]:
    """Return the concepts next to a value, given the blanked text on each side of it."""
    lead = _NEW_THOUGHT.split(before.rstrip("\0 ").rpartition("\0")[2])[-1]
    words = [word for word in concepts(lead, chinese) if word not in CUE_WORDS][-_SUBJECT_WORDS:]
    if of_what := _OF_WHAT.match(after):
        words += english_concepts(of_what[0])
    return frozenset(words)


def topic_of(message: str, position: int, chinese: bool) -> str:
    """Return the thing that a message asks for around a position, if it names one."""
    if chinese:
        return _chinese_topic(message, position)
    requests = [
        match for match in _REQUEST.finditer(message, max(0, position - 200)) if match.start() < position
    ]
    words = english_concepts(_NOUN_PHRASE_END.sub("", requests[-1][1])) if requests else []
    return words[-1] if words and words[-1] not in _ATTRIBUTES else ""


def things_in(message: str, chinese: bool) -> frozenset[str]:
    if not chinese:
        return frozenset(english_concepts(message[:_MOST_READ]))
    return frozenset(concept(word.text[-2:]) for word in segment(message[:_MOST_READ]) if _is_thing(word))


def only_nouns(subject: frozenset[str], things: frozenset[str]) -> frozenset[str]:
    """Keep the words of a Chinese subject that a value could describe: 机票 and 预算, but not 咬咬牙."""
    return frozenset(word for word in subject if word.isascii() or word[-2:] in things | _ATTRIBUTES)


def requested_in(message: str) -> str:
    """Return the first thing that an English message asks for."""
    request = _REQUEST.search(message[:_MOST_READ])
    return topic_of(message[:_MOST_READ], request.end(), chinese=False) if request else ""


def _chinese_topic(message: str, position: int) -> str:
    """A condition comes before its noun (预算5000的笔记本), or after it as a comment (笔记本，预算5000)."""
    start = max(0, position - 60)
    window = message[start : position + 60]
    nouns = [word for word in segment(window) if _is_thing(word) and not window.startswith("时", word.end)]
    at = position - start
    heads = [word for word in nouns if _CLASSIFIER.search(window, max(0, word.start - 1), word.start)]
    owners = [word for word in nouns if 0 < at - word.end <= 8 and window[word.end : at].isalpha()]
    earlier = [word for word in heads if word.start < at]
    announced = [word for word in earlier if not window[word.end : word.end + 1].isalpha()]
    following = [word for word in heads if word.start > at and "。" not in window[at : word.start]]
    near = [word for word in following if "，" not in window[at : word.start]]
    chosen = near[:1] or owners[:1] or announced[-1:] or following[:1] or earlier[-1:]
    return concept(chosen[0].text[-2:]) if chosen else ""


def _is_thing(word: Word) -> bool:
    return (
        word.tag == "n" and word.meaningful and len(word.text) > 1 and concept(word.text) not in _ATTRIBUTES
    )


def amount_role(before: str) -> str:
    """Return `price` for "the $5,499 model" and `increase` for "add 500". Other amounts have no role."""
    if _MORE.search(before[-24:]):
        return "increase"
    return "price" if _PRICE_OF_ITEM.search(before[-16:]) else ""


def role_of(value: str, before: str, after: str, question: str) -> str:
    """Return what a name, date or time is for. A bare answer takes its role from the question."""
    if _CLASS.search(value):
        return "class"
    if kind := KIND_NOUN.match(after):
        return kind[1]
    if changed := _CHANGED_TO.search(before):  # the role is in "change the checkout to", not in its "to"
        before, question = changed[1] or "", ""
    match = _ROLE.search(before[-40:]) or (_ASKS_WHERE.search(question) if not before.strip() else None)
    role = (match.lastgroup or "") if match else ""
    if not role and before.endswith((" a ", " an ", " some ")):
        return "kind"
    return _SAME_ROLE.get(role, role) or ("place" if _WITH_REGION.search(value) else "")
