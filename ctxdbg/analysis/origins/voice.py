"""Signs that a person is speaking to the model. Programs print sentences too, but seldom these."""

import re

from ctxdbg.support.text.regex import lazy_regex

_FIRST_PERSON = lazy_regex(r"(?<![\w/.=-])(?:i|im|my|me|we|our|let'?s)(?![\w/=-]|\.\w)|我|咱", re.IGNORECASE)
_ADDRESSES_MODEL = lazy_regex(
    r"\b(?:(?:can|could|would) (?:you|u)|pls|thanks)\b|(?-i:\bplease\b)|\w\?\s*$"
    r"|[？吗呢吧啊]|怎么|为什么|为啥|帮忙|麻烦|看看|看下|一下",
    re.IGNORECASE,
)
_RESUMES = lazy_regex(r"[.,] \w|[，。]|(?:and|but|so|also|then|now|ok|okay|hmm|why|what|how|any|fix)\b[ ,]")
"""A sentence that goes on after a paste, or a chatty opening in lower case."""
_ORDER = lazy_regex(
    r"\W{0,3}(?:(?:also|and|but|so|now|then|ok|okay|please|just),? ){0,2}"
    r"(?:never|always|don'?t|do not|from now on|make sure|remember|keep|only|avoid|fix|investigate|explain)\b"
    r"|[^：:]{0,12}(?:不要|别(?!名)|不许|不准|务必|记住|记得|以后|千万|一律|只能用|只用)",
    re.IGNORECASE,
)
_HANDS_OVER = lazy_regex(
    r"(?:\b(?:proofread|translate|summari[sz]e(?= this| the following)|rewrite)\b[^\n.:]{0,40}"
    r"|\b(?:here(?:'s| is)|below is|this is|got|received) (?:th\w+|an?|what)\b[^\n.:]{0,30}"
    r"\b(?:e-?mail|letter|notice|article|policy|log|output|error|warning|wrote|sent)"
    r"|\b(?:(?:got|received) (?:th\w+|an?|some) (?:\w+ )?(?:feedback|review|comment|message)"
    r"|(?:feedback|review|comments?|message) from (?!me\b|my (?:side|end)))[^\n:]{0,80}"
    r"|(?:翻译|校对|润色|总结(?=.{0,2}[这以下][篇段封下面]))[^\n。:：]{0,15}"
    r"|(?:邮件|通知|原文|日志|报错|错误|输出|条款)(?:内容|信息)?如下)[:：]"
    r"|\b(?:this|here|below) is (?:a|the) (?:message|reply|review|report) from [^\n]{1,300}(?=\n\n)",
    re.IGNORECASE,
)
_LONGEST_READ = 1_000


def is_first_person(text: str) -> bool:
    return _FIRST_PERSON.search(text, 0, _LONGEST_READ) is not None


def is_person_speaking(line: str) -> bool:
    return is_first_person(line) or bool(
        _RESUMES.match(line) or _ADDRESSES_MODEL.search(line, 0, _LONGEST_READ)
    )


def opens_like_an_order(line: str) -> bool:
    return _ORDER.match(line) is not None


def hand_over_end(text: str) -> int | None:
    """Return the end of words such as "Translate this:", after which comes someone else's text."""
    lead = _HANDS_OVER.search(text)
    return lead.end() if lead else None
