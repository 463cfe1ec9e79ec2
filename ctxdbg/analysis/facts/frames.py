"""The wordings in which people state a requirement. In each language, the first frame that fits decides.

A frame's groups: `cue` and `about` are optional and come first; `what` is the requirement itself.
Values in the clause have been blanked with NUL characters.
"""

import re
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from ctxdbg.analysis.facts.statement import Force


class Sense(Enum):
    DO = auto()
    DO_NOT = auto()
    LISTED = auto()
    """A bare "long battery life", which is a wish only in a list of wishes."""
    LIFTS = auto()
    """It takes a requirement back: "the screen doesn't matter"."""
    ALLOWS = auto()
    """It takes a prohibition back, if there was one: "you can push to main"."""


class Frame(NamedTuple):
    pattern: re.Pattern[str]
    force: Force
    sense: Sense
    lists: bool
    """`what` may be several requirements."""


def _frames(force: Force, sense: Sense, *patterns: str, lists: bool = False) -> list[Frame]:
    return [Frame(re.compile(pattern, re.IGNORECASE | re.ASCII), force, sense, lists) for pattern in patterns]


_WHAT = r"(?P<what>.+)"
_OPENING = (
    r"(?:^|: )[\s*•-]*(?:(?:and|also|but|oh|ok|okay|please|pls|just|so|absolutely|definitely|remember(?: to)?"
    r"|make sure(?: to| you| that you| there(?: is| are|'s))?|from now on|you (?:should|must)"
    r"|we(?: should| must)?) ){0,4}"
)
_WHO = r"\b(?:i|we|he|she|they|my \w+)(?: really| also| absolutely| just| definitely| strongly| do)?"
_THING = r"(?<![^ ])(?P<about>(?:[\w'\0-]+ ){1,4})"
_BE = "(?:is|are)"
_NOT_AN_ORDER = (
    r"(?!(?:worry|know|think|care|mind|understand|see|get it|bother|forget|need|have|like|want|you|i|we"
    r"|hesitate|remember|heard|seen|been|had|tried|got|said|thought|works?\W*$|seem|really|quite|feel)\b)"
)
# "No red-eye flights" forbids; "no problem", "no errors now" and "no remove it" do not.
_NOT_A_BAN = (
    r"(?!(?:problems?|worries|thanks?|need|idea|clue|luck|dice|way|rush|hurry|preferences?|matter|doubt"
    r"|longer|further|other|one|sorry|wait|such|errors?|output|results?|response|difference|effect|change"
    r"|questions?|particular|specific|just|not|thats|good|issues?|pressure|kidding|offence|big|sir|ma'am"
    r"|keep|use|do|go|let|try|remove|revert|undo|stop|leave|make|run|check|add|fix|please|\w+ed(?=\W*$))\b)"
    r"(?!.*\b(?:i|it|is|are|was|that|this|you|we|now|found|again|still|will|would|me|my|else|happens)\b)"
)
_A_GUESS = r"(?:an?|the|some\w*|why|because|down|broken|wrong|\w+ing)\b"
_QUALITY = (
    "good|great|decent|excellent|long|short|big|large|small|light|lightweight|quiet|fast|bright|high|low"
)
_NOT_A_FEATURE = (
    r"(?!(?:to|for|thanks?|idea|job|work|point|day|morning|afternoon|evening|night|news|luck|question|one"
    r"|catch|choice|stuff|place|time|enough|call|bye|story|deal|help|options?|and|with|then|\w+ing)\b)"
)
_FEATURE = (
    rf"(?P<what>(?:an? )?(?:really |very )?(?:{_QUALITY}) {_NOT_A_FEATURE}[a-z]+\b(?! (?:is|are|was)\b).*)"
)


@cache
def english_frames() -> list[Frame]:
    return [
        *_frames(
            Force.PASSING,
            Sense.LIFTS,
            r"\b(?:never ?mind|(?<!n't )(?<!not )forget(?: about| what i said about)?"
            r"|(?:don't|no longer) care about"
            rf"|no longer (?:need|want)|don't (?:need|worry about)|no need for) {_WHAT}",
            rf"\b(?:drop|scrap|ignore|lift) {_WHAT} (?:requirement|limit|constraint|rule|restriction)",
            rf"{_THING}(?:(?:does|do)(?:n't| not) matter|no longer matters?|{_BE}(?: not|n't| no longer)"
            r" (?:important|needed|required|an issue|a concern))(?P<what>)",
        ),
        *_frames(
            Force.RULE,
            Sense.DO_NOT,
            rf"{_OPENING}(?P<cue>(?:never(?: ever)?|do not|don'?t(?: ever)?|avoid|stay away from"
            r"|stop(?= \w+ing\b)|refrain from"
            rf"|under no circumstances) ){_NOT_AN_ORDER}{_WHAT}",
            rf"{_THING}(?:(?:must|should|shall) (?:not|never)|mustn't|shouldn't|can never"
            rf"|{_BE}(?: not|n't) allowed to) (?!have\b){_WHAT}",
            rf"{_THING}{_BE} (?:off[- ]limits|forbidden|prohibited|not allowed|banned|a no-go)(?P<what>)",
            rf"{_OPENING}(?P<cue>leave ){_WHAT} (?:alone|untouched|unchanged)",
            r"\b(?P<what>\w+) (?:allergy|intolerance)\b",
        ),
        *_frames(
            Force.RULE,
            Sense.DO_NOT,
            r"(?P<cue>\b(?:allergic|intolerant) to "
            rf"|\b(?:can't|cannot|don't|do not|doesn't|never) (?:eat|drink|stand|tolerate) ){_WHAT}",
            rf"{_OPENING}(?P<cue>no |nothing (?=with|that|spicy|from|made)){_NOT_A_BAN}"
            r"(?P<what>[\w'\0-]+(?: [\w'\0-]+){0,6})\W*$",
            lists=True,
        ),
        *_frames(
            Force.WISH,
            Sense.DO_NOT,
            rf"{_WHO}(?P<cue> (?:(?:don'?t|do not|doesn't|never) want|hate|refuse"
            r"|(?:can't|cannot) (?=use|take|fly))"
            r"|(?:'d| would) (?:rather|prefer) (?:not|avoid)| don'?t like"
            rf"(?! (?:the|th\w+|it|how|what|any)\b)| (?:want|need) (?:to avoid|no)) ?{_WHAT}",
            r"^(?!\W*(?:it|this|that|they|he|she|i (?:can|could|did|was|tried))\b).*?"
            r"(?P<cue>\b(?:with no|without(?! (?:the|my|your|a|it|you|having)\b)|exclude|excluding"
            rf"|leave out|filter out) ){_WHAT}",
            rf"^\W*(?P<cue>not interested in )(?!th|it\b){_WHAT}",
            rf"{_THING}(?:should|must|ha(?:s|ve) to|needs? to) be (?:excluded|left out)(?P<what>)",
        ),
        *_frames(
            Force.RULE,
            Sense.DO,
            rf"{_OPENING}(?P<cue>always |only (?=use\b)|from now on |going forward ){_WHAT}",
            rf"{_THING}(?:must|should|ha(?:s|ve) to|needs? to) (?:always|only|stay|remain|keep) {_WHAT}",
            rf"{_OPENING}(?P<about>(?:all|every) (?:\w+ ){{1,3}})(?:should|must) be {_WHAT}",
            rf"{_OPENING}(?:write|show|give|report|format) (?:all"
            r"|every) (?P<what>(?:\w+ ){1,3}(?:in|as) .+)",
            rf"{_OPENING}(?P<what>(?:answer|reply|respond|speak|talk)(?: \w+){{0,2}} in [a-z]+"
            r"|keep (?:(?:your|the|all) )?(?:answers|replies|responses) .+"
            r"|(?:ask|check with|confirm with|confirm|warn)(?: me)?(?: first)? before .+"
            r"|use (?!(?:an?|the|this|that|it|my|your|them)\b)[\w\0-]+"
            r"(?=,? (?:not|instead of|rather than) | for all| everywhere))",
            r"\b(?:i'm|i am|we're|we are|is) (?:a |an |all |both |strictly )?"
            r"(?P<what>vegetarian|vegan|pescatarian|diabetic|co?eliac|pregnant|colou?r-?blind"
            r"|\w+[- ]intolerant)",
        ),
        *_frames(
            Force.WISH,
            Sense.DO,
            r"\b(?:must|should|needs? to(?! have (?:the|it|a \w+ (?:for|at|on))\b)|has to) (?:also )?"
            r"(?:have|include|support|come with|offer"
            rf"|allow) (?!(?:\w+(?:ed|en)|left|lost|got|made|done|gone|had|put|sent)\b){_WHAT}",
            rf"(?:{_WHO}(?:'d| would)? (?:prefer|require|insist on|(?:only|mostly) want|care(?: most)? about)"
            r"|\bpreferably|\b(?:i|we) (?:also|really|definitely|absolutely) need"
            r"|\b(?:must-haves?|requirements?):) "
            rf"(?!(?:to|help|some|this|that|it)\b|an? \w+\W*$){_WHAT}",
            rf"\b(?:with|needs?|wants?|like|that has) {_FEATURE}",
            lists=True,
        ),
        *_frames(
            Force.WISH,
            Sense.DO,
            rf"(?!(?:i|that|this|there) ){_THING}(?:must|has to"
            r"|needs to(?= be))(?<!\bi must)(?<!that must)(?<!there must)"
            rf" (?!have\b|\0|be {_A_GUESS}){_WHAT}",
            rf"{_THING}(?:{_BE} (?:a must|essential|mandatory|(?:very |really |most )?important"
            r"|(?:a|my|the)(?: top)? priority)|matters\b(?! how))(?P<what>)",
            rf"{_OPENING}(?P<what>only (?:[a-z-]+ ){{1,3}}[a-z]+s|(?:[a-z-]+ ){{1,3}}only)(?: please)?\W*$",
            rf"\b(?:i|we) (?P<cue>only )(?=(?:fly|eat|use|buy|drink|travel|take|stay)\b){_WHAT}",
            rf"{_WHO}(?:'d| would)? (?:need|want"
            r"|like) (?P<what>(?:an? )?[a-z-]+ (?:seat|access|view|floor|meals?))\b",
        ),
        *_frames(Force.WISH, Sense.LISTED, _OPENING + _FEATURE, lists=True),
        *_frames(
            Force.PASSING,
            Sense.ALLOWS,
            r"\b(?:you (?:can|may)|go ahead and|feel free to|(?:ok|okay|fine) to|i (?:do )?want to"
            rf"|don't mind) {_WHAT}",
            rf"{_THING}(?:{_BE}|would be) (?:now |actually )?(?:fine|ok|okay|allowed|acceptable)(?P<what>)",
        ),
    ]


_ABOUT = r"(?P<about>[^,，、]{0,8}?)"
_GRADE = "好|长|久|大|小|轻|薄|快|高|低|近|强|亮|短|便宜|安静|轻薄|清晰|清淡|简洁|简短|干净|舒服"
_NOUN = r"[^,，、\0要的得和不更哪]"


@cache
def chinese_frames() -> list[Frame]:
    return [
        *_frames(
            Force.PASSING,
            Sense.LIFTS,
            r"(?P<what>.{1,12}?)(?:无所谓|不重要|不限|没要求|不用管|不用考虑)",
            rf"(?:不用管|不用考虑|不在乎|不需要|不再需要){_WHAT}",
        ),
        *_frames(
            Force.RULE,
            Sense.DO_NOT,
            rf"{_ABOUT}(?P<cue>(?<![要能可用])(?:不要|不能|不得|不许|不准(?!确)|不可以|不允许)"
            r"|(?<![特分区类级告差性个识派])别(?![的人墅处说提])|禁止|严禁|切勿|请勿|避免)"
            rf"(?!客气|担心|紧|了|意思|忘|不|钱|.*了\W*$){_WHAT}",
            r"(?P<what>[^,，对我]{1,12})过敏",
        ),
        *_frames(Force.RULE, Sense.DO_NOT, rf"(?P<cue>不爱?吃|不喝|忌口?){_WHAT}", lists=True),
        *_frames(
            Force.WISH,
            Sense.DO_NOT,
            r"(?P<cue>把?)(?P<what>(?<=把).{1,20}?|^.{2,12}?(?=要|需要|都))[要需都]*(?:剔除|排除|去掉"
            r"|去除|扣除|过滤|除外)掉?",
            r"(?P<what>[^,，]{2,12}?)的?不算(?:在内|进去)?\W*$",
            r"(?P<cue>(?<!想)不想|不喜欢|不考虑|不接受|不含|不包[括含]|不坐|剔除|排除|去掉"
            rf"|避开)(?!了){_WHAT}",
        ),
        *_frames(
            Force.RULE,
            Sense.DO,
            rf"{_ABOUT}(?:务必|始终|永远|一律|(?:以后|今后|每次)[^,，]{{0,6}}?都要?|只能|只用|统一"
            rf"|都按){_WHAT}",
            r"(?P<what>用[中英日]文(?:回答|回复)|(?<=我)吃素|素食(?=主义|者)"
            r"|[^,，]{2,10}前先?(?:问我|[和跟找]我确认|确认))",
        ),
        *_frames(
            Force.WISH,
            Sense.DO,
            rf"{_ABOUT}(?:必须|一定要|一定得|只要|只看|只统计|偏好|更喜欢|看重|在意|最好是(?!有)){_WHAT}",
            rf"(?P<what>{_NOUN}{{0,6}}(?<![不更])(?:最好|要|得|尽量|需要)?(?:{_GRADE})(?:一点|一些|点儿?|些)"
            rf"|{_NOUN}{{2,6}}(?:要|得|要够|尽量)(?:{_GRADE})(?=$|[\s,，。、!！的]))",
            rf"(?:要求|希望|需要|想要|^要|^最好)(?P<what>{_NOUN}{{2,4}}(?:{_GRADE})(?=$|[\s。、的和]))",
        ),
        *_frames(
            Force.WISH,
            Sense.LISTED,
            rf"(?:^|[、和台个款])(?P<what>(?!你|您|大家){_NOUN}{{2}}(?:{_GRADE})(?=$|[\s。、的和]))",
        ),
        *_frames(
            Force.PASSING, Sense.ALLOWS, r"(?P<what>.{2,12}?)也(?:可以|行|没问题|能接受)", rf"现在可以{_WHAT}"
        ),
    ]
