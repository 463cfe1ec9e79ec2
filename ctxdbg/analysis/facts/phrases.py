"""Requirements that hold no value: "never push to main", "a good screen", 续航要长."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxdbg.analysis.facts.statement import Force


class Phrase(NamedTuple):
    start: int
    end: int
    content: str
    """The words that a copy must have, without the cue."""
    force: Force
    negated: bool


class _Frame(NamedTuple):
    pattern: re.Pattern[str]
    force: Force
    negated: bool = False
    lists: bool = False
    """What follows the cue may be several requirements."""


def _frame(pattern: str, force: Force, *, negated: bool = False, lists: bool = False) -> _Frame:
    return _Frame(re.compile(pattern, re.IGNORECASE | re.ASCII), force, negated, lists)


_OPENING = (
    r"(?:^|: )[\s*•-]*(?:\d{1,2}[.)] )?(?:(?:and|also|but|oh|ok|okay|please|pls|just|so|absolutely|definitely|remember(?: to)?"
    r"|make sure(?: to| you| that you)?|from now on|you (?:should|must|can|may)|we(?: should| must)?) ){0,4}"
)
_WHO = r"\b(?:i|we|he|she|they|my \w+)(?: really| also| absolutely| just| definitely| strongly| do)?"
_THING = r"(?P<about>(?:[\w'\0-]+ ){1,4})"
_REST = r"(?P<what>.+)"
_NOT_AN_ORDER = r"(?!(?:worry|know|think|care|mind|understand|see|get it|bother|forget|need|have|like|want|you|i|we|hesitate|remember|heard|seen|been|had|tried)\b)"
_NOT_A_BAN = (
    r"(?!(?:problems?|worries|thanks?|need|idea|clue|luck|dice|way|rush|hurry|preferences?|matter|doubt|longer|more|further|other|one"
    r"|sorry|wait|such|errors?|output|results?|response|difference|effect|change|questions?|particular|specific|just|not|thats|good)\b)"
    r"(?!.*\b(?:i|it|is|are|was|that|this|you|we|the|for now|found|again|still|will|would|me|my)\b)"
)
_QUALITY = "good|great|decent|excellent|long|short|big|large|small|light|lightweight|quiet|fast|cheap|bright|sharp|high|low|strong|free"
_CHINESE_QUALITY = "好|长|久|大|小|轻|薄|快|高|低|近|强|亮|短|便宜|安静|轻薄|清晰|清淡|简洁|简短|干净|舒服"

_FRAMES = (
    _frame(
        rf"{_OPENING}(?P<cue>(?:never(?: ever)?|do not|don'?t(?: ever)?|avoid|under no circumstances) ){_NOT_AN_ORDER}{_REST}",
        Force.RULE,
        negated=True,
    ),
    _frame(
        rf"{_THING}(?:(?:must|should|may|shall) (?:not|never)|mustn't|shouldn't|(?:is|are)(?: not|n't) allowed to) {_REST}",
        Force.RULE,
        negated=True,
    ),
    _frame(
        rf"{_THING}(?:is|are) (?:off[- ]limits|forbidden|prohibited|not allowed|banned)(?P<what>)",
        Force.RULE,
        negated=True,
    ),
    _frame(
        r"(?P<cue>\b(?:allergic|intolerant) to |\b(?:can't|cannot|don't|do not|doesn't|never) (?:eat|drink|stand|tolerate) )"
        + _REST,
        Force.RULE,
        negated=True,
        lists=True,
    ),
    _frame(r"\b(?P<what>\w+) (?:allergy|intolerance)\b", Force.RULE, negated=True),
    _frame(
        rf"{_WHO}(?P<cue> (?:(?:don'?t|do not|doesn't|never) want|hate|refuse)|(?:'d| would) (?:rather|prefer) not| (?:want|need) to avoid) {_REST}",
        Force.WISH,
        negated=True,
    ),
    _frame(
        rf"{_OPENING}(?P<cue>no |nothing ){_NOT_A_BAN}(?P<what>[\w'\0-]+(?: [\w'\0-]+){{0,5}})\W*$",
        Force.RULE,
        negated=True,
    ),
    _frame(
        rf"(?P<cue>\b(?:with no|without|exclude|excluding|leave out|filter out) ){_REST}",
        Force.WISH,
        negated=True,
    ),
    _frame(
        rf"{_OPENING}(?P<cue>always |only (?=(?:use|show|\w+ (?:in|with|from))\b)|from now on ){_REST}",
        Force.RULE,
    ),
    _frame(rf"{_THING}(?:must|should) (?:always|only) {_REST}", Force.RULE),
    _frame(
        rf"{_OPENING}(?P<what>(?:answer|reply|respond|speak|talk)(?: \w+){{0,2}} in [a-z]+|keep (?:(?:your|the|all) )?(?:answers|replies|responses) .+)",
        Force.RULE,
    ),
    _frame(
        r"\b(?:i'm|i am|we're|we are|is) (?:a |an |all |both |strictly )?(?P<what>vegetarian|vegan|pescatarian|diabetic|co?eliac|pregnant|colou?r-?blind)",
        Force.RULE,
    ),
    _frame(
        rf"\b(?:must|should|needs? to|ha(?:s|ve) to) (?:also )?(?:have|include|support|come with|offer|allow) {_REST}",
        Force.WISH,
        lists=True,
    ),
    _frame(rf"(?!(?:i|that|this|there) ){_THING}(?:must|has to|needs to(?= be)) (?!\0){_REST}", Force.WISH),
    _frame(
        rf"(?:^|\b(?=[a-z])){_THING}(?:(?:is|are) (?:a must|essential|required|mandatory|(?:very |really |most )?important|(?:a|my|the)(?: top)? priority)|(?<!not )(?<!n't )matters?\b(?! how))(?P<what>)",
        Force.WISH,
    ),
    _frame(
        rf"(?:{_WHO}(?:'d| would)? (?:prefer|require|insist on|(?:only|mostly) want|care(?: most)? about)|\bpreferably) (?!to\b){_REST}",
        Force.WISH,
        lists=True,
    ),
    _frame(
        rf"(?:\b(?:with|needs?|wants?|like|has) |{_OPENING})(?P<what>(?:an? )?(?:really |very )?(?:{_QUALITY}) (?!(?:to|for|thanks?|thank|idea|job|work|point|day|morning|afternoon|evening|night|news|luck|question|one|catch|choice|stuff|place|time|enough|call|bye|story|deal)\b)[a-z]+\b.*)",
        Force.WISH,
        lists=True,
    ),
    _frame(
        r"(?P<about>[^,，]{0,8}?)(?P<cue>(?<![要能可用])(?:不要|不能|不得|不许|不准|不可以|不允许)|(?<![特分区类级告差性个识])别(?![的人墅处])|禁止|严禁|切勿|请勿|避免)(?!客气|担心|紧|了|意思|忘|不)"
        + _REST,
        Force.RULE,
        negated=True,
    ),
    _frame(r"(?P<cue>不吃|不喝|忌口?)(?P<what>.+)", Force.RULE, negated=True, lists=True),
    _frame(r"对?(?P<what>[^,，对]{1,12})过敏", Force.RULE, negated=True),
    _frame(
        r"(?P<cue>把)(?P<what>.{1,20}?)(?:剔除|排除|去掉|去除|扣除|过滤|除外)掉?", Force.WISH, negated=True
    ),
    _frame(
        r"(?P<cue>(?<!想)不想|不喜欢|不考虑|不接受|不含|不包[括含]|不坐|剔除|排除|去掉|避开)(?!了)" + _REST,
        Force.WISH,
        negated=True,
    ),
    _frame(
        r"(?P<about>[^,，]{0,8}?)(?:务必|始终|永远|一律|(?:以后|今后|每次)[^,，]{0,6}?都要?|只能|只用|统一)"
        + _REST,
        Force.RULE,
    ),
    _frame(r"(?P<what>用[中英日]文(?:回答|回复)|(?<=我)吃素|素食(?=主义|者))", Force.RULE),
    _frame(
        r"(?P<about>[^,，]{0,8}?)(?:必须|一定要|一定得|只要|只看|只统计|偏好|更喜欢|看重|在意)" + _REST,
        Force.WISH,
        lists=True,
    ),
    _frame(
        rf"(?P<what>[^,，、\0要的]{{0,6}}(?:最好|要|得|尽量|需要)?(?:{_CHINESE_QUALITY})(?:一点|一些|点儿?|些)|[^,，、\0要的]{{2,6}}(?:要|得|要够|尽量)(?:{_CHINESE_QUALITY})(?=$|\W|的))",
        Force.WISH,
    ),
)
_ITEM = re.compile(r"(?:(?!\band\b|\bplus\b|[、和]|以及|并且|而且).)+")
_TRAILER = re.compile(
    r" (?:please|thanks|if|when|unless|as|so|though|too|which|that|for (?:me|my|the))\b.*|[\s.!?。！？吧啊哦呀了]+$",
    re.IGNORECASE,
)
_FOR_NOW = re.compile(
    r"\b(?:yet|for now|this time|right now|for the moment)\b|\b(?:it|that|this|them)\W*$|先[不别]|暂时|这次",
    re.IGNORECASE,
)
_ASKS = re.compile(r"[吗么呢]\W*$|[?？]\s*$")
_LONGEST_CLAUSE = 300


def find_phrases(clause: str) -> Iterator[Phrase]:
    """Yield the requirements of a clause whose values have been blanked. The first frame that fits decides."""
    if len(clause) > _LONGEST_CLAUSE:
        return
    for frame in _FRAMES:
        if match := frame.pattern.search(clause):
            doubtful = _FOR_NOW.search(clause) or (_ASKS.search(clause) and frame.force is Force.RULE)
            yield from _phrases(match, frame, Force.PASSING if doubtful else frame.force)
            return


def _phrases(match: re.Match[str], frame: _Frame, force: Force) -> Iterator[Phrase]:
    groups = match.groupdict()
    start = min(match.start(name) for name in groups)
    about = groups.get("about") or ""
    items = list(_ITEM.finditer(match.string, *match.span("what"))) if frame.lists else []
    if len(items) < 2:
        what = _TRAILER.sub("", match["what"])
        whole = match.end("what") < match.end() or not what
        end = match.end() if whole else match.start("what") + len(what)
        yield Phrase(start, end, f"{about} {what}", force, frame.negated)
        return
    for item in items:
        what = _TRAILER.sub("", item[0])
        yield Phrase(item.start(), item.start() + len(what), what, force, frame.negated)
