"""Tells a chat message that needs the history from a task that is complete by itself."""

import re

from ctxdbg.rules.memory.history.wording import topics
from ctxdbg.support.text.regex import lazy_regex

_LONGEST_MESSAGE = 200
_MATERIAL = lazy_regex(r"""[:：]\s*[^\s\d]|\n|["“「`]""")
"""A task includes the text to work on: after a colon, on further lines or in quotes."""
_FIRST_CLAUSE = lazy_regex(r"(?:[^,.;!?，。；！？]{0,10}[,.!，。！] ?)?[^,.;!?，。；！？]*")
_POINTS_BACK = lazy_regex(
    r"^(?:and|but|so|what about|how about|what else|anything else|which one|same|continue|go on|why$)\b"
    r"|^(?:(?!\b(?:the|an?|my|our)\b).)*?"
    r"\b(?:(?<!time is )it(?! going to| possible| true| raining)|its|them|they|those|he|she|him)\b"
    r"|\b(?:is|was|does|did|will|would|do|make|for|after|before|of|about|with|to|than|explain) that\b"
    r"|^that\b|\bthat$|\bth(?:at|is) one\b|\bthere$|\b(?:instead|again|tell me more)\b"
    r"|\bthe (?:first|second|third|last|other|cheaper|cheapest|same) (?:ones?|option)\b"
    r"|^(?:那|还有|然后|继续|再|[换改]成|接着|为什么$)|它|[这那][个些里本家种样]|第[一二三][个本条点种家项]|呢$",
    re.IGNORECASE,
)
_RECALLS = lazy_regex(
    r"\b(?:you|i|we) (?:just )?(?:said|told|asked|mentioned|suggested|recommended|discussed)\b"
    r"|\bdid (?:i|you|we) (?:just )?(?:say|tell|ask|mention)|\bdo you remember\b|\bwho am i\b"
    r"|\bwhat(?:'s| is| was) my name\b|\bmy (?:last|previous|first) (?:question|message)"
    r"|刚才|刚刚|上面|前面|上一[个条句轮]|[你我](?:说|提到|问)[的过了]|还记得|我叫什么|我是谁",
    re.IGNORECASE,
)
_SLOT = lazy_regex(
    r"^\W{0,4}(?:human|user|(?:user |current )?(?:question|query|input|message)|(?:用户)?问题|用户)"
    r"\W{0,2}[:：]\s*(\S.*)",
    re.IGNORECASE | re.MULTILINE,
)
_FIRST_PERSON = lazy_regex(r"\b(?:i|my|me)\b|我", re.IGNORECASE)
_TEXT_TASK = lazy_regex(
    r"[^.。\n]{0,40}(?:\b(?:translat(?:e|or)|classif(?:y|ier)|rewrite|proofread|paraphrase)\b|翻译|分类|改写|润色)",
    re.IGNORECASE,
)
_ASKS = lazy_regex(r"[?？吗]\s*$")


def without_template(message: str) -> str:
    """Return the newest question in a message that also holds a template, documents or the history."""
    return next(reversed(_SLOT.findall(message)), message).strip()


def is_chatty(message: str) -> bool:
    """Say whether a message is as short and bare as what people type in a chat."""
    return len(message) <= _LONGEST_MESSAGE and not _MATERIAL.search(message)


def is_question(message: str) -> bool:
    return _ASKS.search(message) is not None


def refers_back(message: str) -> bool:
    """Say whether a message needs an earlier exchange to be understood.

    A pronoun counts only near the start, because a later one may refer to the message itself.
    """
    if not is_chatty(message):
        return False
    clause = _FIRST_CLAUSE.match(message)
    return bool(_RECALLS.search(message) or (clause and _POINTS_BACK.search(clause[0].strip())))


def asks_about_self(message: str, earlier: str) -> bool:
    """Say whether the user asks about something that they said about themselves in an earlier message."""
    both_personal = all(is_chatty(text) and _FIRST_PERSON.search(text) for text in (message, earlier))
    answered_before = not is_question(earlier) and not topics([message]).isdisjoint(topics([earlier]))
    return both_personal and is_question(message) and answered_before


def is_text_task(system_prompt: str) -> bool:
    """Say whether a prompt opens with a job such as translating, in which each message is only material."""
    return _TEXT_TASK.match(system_prompt) is not None
