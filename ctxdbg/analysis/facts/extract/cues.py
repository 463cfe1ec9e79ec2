"""The words around a value that show how the user meant it."""

import re

from ctxdbg.analysis.facts.statement import Force
from ctxdbg.analysis.facts.values.value import FactKind


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


_AT_MOST = _cue(
    r"(?<![a-z])(?:at most|max(?:imum)?|up to|under|below|within|(?:less|fewer|cheaper) than|tops|to spend"
    r"|or (?:less|fewer|lower)|budget|limit(?:ed)?|cap(?:ped|s)?|ceiling|afford|deadline|no later than"
    r"|at the latest|(?:no|not|never|[a-z]{1,6}n't|cannot|nothing)(?: \w+){0,3}"
    r" (?:over|above|exceed|beyond|past"
    r"|(?:more|longer|wider|taller|bigger|larger|heavier|higher|later|older|f[au]rther) than))(?![a-z])"
    r"|[<≤]|以[内下]|之内|不[能要得可]?(?:超|高于|多于|大于)|别超|最多|至多|上限|预算|封顶"
    r"|(?<!不)(?<!不能)[低少小]于|最[晚迟]|截止"
)
_AT_LEAST = _cue(
    r"(?<![a-z])(?:at least(?! [a-z]{3,} (?:me|it|the)\b)|min(?:imum)?|more than"
    r"|(?:no|not) (?:less|fewer|lower) than|or (?:more|higher|better|above))(?![a-z])"
    r"|≥|>=|以上|至少|最少|起码|不[能得]?[低少小]于|下限"
)
_REMEMBER = _cue(
    r"\b(?:(?<!n't )(?<!not )(?<!i )remember|don't forget|do not forget|note down)\b|记住|记一下|别忘"
)
_LASTING = _cue(
    r"\b(?:always|never|budget|deadline|from now on|going forward|at all times|keep(?! in mind)|you must"
    r"|must (?:not|stay|remain)|mustn't|(?<!i )do not|(?<!i )don't|hard (?:limit|requirement))\b"
    rf"|预算|永远|始终|一律|以后都|今后|每次|禁止|不要|截止|{_REMEMBER.pattern}"
)
_WISH = _cue(
    r"\b(?:must|ha(?:s|ve) to|needs? to (?:be|have|arrive|leave)"
    r"|should (?:be|have)|only(?! \w+ed\b)|requires?d?"
    r"|make sure|(?:need|want|prefer)s?\b(?! to\b| you\b| help\b))|\b(?:by|before|we are|we're) \0"
    r"|必须|一定|务必|只[能要用]|要求|需要|得在|\0之?前"
)
_CHOICE = _cue(
    r"\b(?:prefer|insist on|only(?: \w+)?|(?:must|has to|needs to) (?:be|have|support|use)(?: in| from)?)"
    r" (?:an? )?$|(?:必须|只要|一定要)[是有在用]?$"
)
_QUESTION = _cue(
    r"(?:^\s*|[:,] )(?:(?:and|but|so|ok|okay),? )?"
    r"(?:why|what|which|who|where|when|how(?! about)|is(?! there)|are(?! there)|was|does|did)\b"
)
_DONE = _cue(
    r"\b(?:(?:anything|something|what) else|successful\w*"
    r"|(?:is|are|been|was|were) (?:booked|confirmed|made|reserved|completed?))\b"
)
_ASKS = _cue(r"\b(?:wh(?:at(?! else)|ich|ere|en|o)|how (?:many|much|long))\b|哪|几|多少|多久|什么时|谁")
_OTHERS = _cue(r"\b(?:some|any|what) other\b")
_FAILED = _cue(r"\b(?:sorry|unable|unfortunately|failed|not)\b|n't\b")

SOMEONE_ELSE = _cue(
    r"\W*(?:(?:and|but|well|so) )?(?:he|she|his|her|their|(?:my|our|a) (?:\w+ )?(?:friend|colleague|coworker"
    r"|neighbou?r|boss|wife|husband|partner|mother|mom|mum|father|dad|sister|brother|son|daughter)s?)\b"
    r"|[他她]|我的?(?:朋友|同事|邻居|老板|老婆|老公|[爸妈哥姐弟妹]|儿子|女儿)"
)
"""The start of a clause that is about another person."""
CHANGE = _cue(
    r"\b(?:instead|rather|(?<!to )actually|not (?:right|correct)|correction|i meant?|scratch that|after all"
    r"|second thoughts?|chang\w+|switch\w*|updat\w+|reschedul\w+|mov(?:e|ed) (?:it|to)|make (?:it|that)"
    r"|(?:mov(?:e|ed)|push(?:ed)?|postponed?|extend(?:ed)?) (?:\w+ ){1,3}to(?= (?:the )?\0)"
    r"|rais\w+|increas\w+|bump\w*|lower(?:ed)?|reduc\w+|stretch|went up|gone up|go up to"
    r"|(?:how|what) a?bout|let's (?:say|do)|try (?:\w+ ){0,3}again|from now on|is now|(?<=\0 )now"
    r"|new (?:budget|limit|date|time|deadline))\b|^ ?(?:no|nope|nah|sorry|(?:oh )?wait|oops)\b"
    r"|[改换][成为到]|改一下|更改|调[整到高低成]|提[高升]?到|[加涨降增减]到|放宽"
    r"|还是(?:[要选改换定按用去\0]|[^,，？?]{1,10}(?:吧|好了))|算了|[说记搞]错|不对|改主意|想了想"
    r"|[改换]\0|(?:^|[,，])(?:换(?![乘个一])|要不(?!要)|[哦啊]不)|推迟|[推延挪]期?到\0|提前到|\0(?:吧|也行)"
)
OLD_VALUE = _cue(
    r"(?:\b(?:instead of|rather than|not|was|previously|no longer)|can'?t do|不是|原[来先]是?|之前是)"
    r" ?(?:the |on |at |in )?$"
)
RULED_OUT = _cue(r" (?:doesn't|won't) work| is no good|不行|不了|有事|没空")
CHANGED_FROM = _cue(r"(?:\bfrom |从|由)$")


def bound_in(words: str) -> str:
    """Return `max` or `min` if the words around an amount make it a limit, or else an empty string."""
    least, most = _AT_LEAST.search(words), _AT_MOST.search(words)
    if least and most:  # "no more than" holds "more than", and "no less than" holds "less than"
        return "min" if least.start() < most.start() < least.end() else "max"
    return "max" if most else "min" if least else ""


def concludes(reply: str) -> bool:
    """True if the assistant's reply closes a task."""
    return _DONE.search(reply[-300:]) is not None and not _FAILED.search(reply[-300:])


def asks(question: str) -> bool:
    """True if the assistant's question is for a particular value, unlike "anything else?"."""
    return bool(_ASKS.search(question[-100:]))


def asks_for_others(message: str) -> bool:
    return _OTHERS.search(message) is not None


def is_inquiry(sentence: str) -> bool:
    """True for a real question, and False for a request that is politely worded as a question."""
    return bool(_QUESTION.search(sentence)) and sentence.rstrip().endswith("?")


def force_for(kind: FactKind, clause: Force, before: str, after: str) -> Force:
    """Return a value's force. A name or identifier binds only if the clause is about choosing it."""
    if kind in (FactKind.NAME, FactKind.IDENTIFIER):
        if _REMEMBER.search(before):
            return Force.RULE
        return Force.WISH if kind is FactKind.NAME and _CHOICE.search(before) else Force.PASSING
    return Force.PASSING if after.startswith(" ago") else clause


def force_of(clause: str) -> Force:
    """Return the force of a clause whose values have been blanked."""
    if _LASTING.search(clause):
        return Force.RULE
    return Force.WISH if _WISH.search(clause) or bound_in(clause) else Force.PASSING
