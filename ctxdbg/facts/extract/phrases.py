"""Requirements that hold no value: "never push to main", "a good screen", 续航要长."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ctxdbg.facts.extract.chinese_frames import chinese_frames
from ctxdbg.facts.extract.english_frames import english_frames
from ctxdbg.facts.extract.frames import Frame, Sense
from ctxdbg.facts.lexicon import english_concepts
from ctxdbg.facts.sentences import Span
from ctxdbg.facts.statement import Force
from ctxdbg.text.similarity import has_chinese

_LONGEST_CLAUSE = 300
_BETWEEN_ITEMS = re.compile(r" (?:and|or|plus) |[、和]|以及|并且|而且", re.IGNORECASE)
_TRAILER = re.compile(
    r" (?:please|thanks|if|when|unless|as|so|though|too|from now on|going forward"
    r"|which|that|for (?:me|my|the))\b.*"
    r"|[\s.!?。！？吧啊哦呀了]+$",
    re.IGNORECASE,
)
_FOR_NOW = re.compile(
    r"\b(?:yet|for now|this time|right now|for the moment)\b|先[不别]|暂时|这次", re.IGNORECASE
)
_VAGUE = re.compile(
    r"\W*(?:to )?\w+ (?:it|that|this|them)\W*|(?:an? |the )?\w+ (?:that|which)\b.*", re.IGNORECASE
)
_ASKS = re.compile(r"[吗么呢?？]\s*$|是不是|是否|为什么|为啥")
_INQUIRES = re.compile(r"[哪啥](?!.*[都也])|(.)不\1|是否")
_QUOTATION = re.compile(r'"[^"\n]{1,300}"|“[^”\n]{1,300}”|「[^」\n]{1,300}」')
_JOKING = re.compile(r"[^.!?。！？\n]{0,100}?(?:\b(?:lol|haha+|jk)\b|哈哈)", re.IGNORECASE)
_REQUESTS = re.compile(r"\b(?:can|could|would) you\b", re.IGNORECASE)
# "Columns are snake_case here, stick with that" makes a requirement of the clause before it.
_ENDORSES = re.compile(
    r"[,;，]? ?(?:so |and |please )?(?:(?:keep|bear) that in mind|stick (?:with|to) that|keep it that way"
    r"|that(?:'s| is) (?:non-negotiable|a must|the rule|a hard \w+)|这是(?:规矩|底线|原则|硬性)"
    r"|记住这[点条个])",
    re.IGNORECASE,
)
_HEARSAY = re.compile(
    r"\b(?:error|message|log|page|docs?|it) (?:says|said|reads)\b"
    r"|听说|据说|(?:提示|报错)说?[:：]",
    re.IGNORECASE,
)


class Phrase(NamedTuple):
    span: Span
    content: str
    """The words that a copy must have, without the cue."""
    demand: int
    """Where what is asked for begins, after the thing that it is asked of."""
    force: Force
    sense: Sense


def find_phrases(blanked: str, span: Span, *, standing: bool = False) -> Iterator[Phrase]:
    """Yield the requirements of one clause of a text whose values have been blanked.

    In a `standing` sentence, which speaks of every time, a plain order is one too.
    """
    offset, clause = span[0], blanked[slice(*span)]
    if len(clause) > _LONGEST_CLAUSE:
        return
    match, frame = _first_fit(clause, standing)
    if not match and _ENDORSES.match(blanked, span[1]):
        yield Phrase(span, clause, offset, Force.RULE, Sense.DO)
    if match and frame and not _VAGUE.fullmatch(match["what"]):
        asks = _ASKS.search(clause) and not _REQUESTS.search(clause)
        inquires = frame.force is Force.WISH and _INQUIRES.search(clause)
        if inquires or (asks and frame.sense is Sense.ALLOWS):
            return
        reported = _HEARSAY.search(clause) or _is_quoted(blanked, offset + match.start("what"))
        light = _FOR_NOW.search(clause) or (frame.force is Force.WISH and _JOKING.match(blanked, offset))
        doubtful = reported or light or (asks and frame.force is Force.RULE)
        for start, end, content in _items(match, frame):
            yield Phrase(
                (offset + start, offset + end),
                content,
                offset + match.start("what" if match["what"] else 0),
                Force.PASSING if doubtful else frame.force,
                frame.sense,
            )
        if clause.startswith(("、", "和"), match.end()):
            yield from find_phrases(blanked, (offset + match.end(), span[1]))


@lru_cache(maxsize=1024)  # with their values blanked, an application's requests are much alike
def _first_fit(clause: str, standing: bool) -> tuple[re.Match[str] | None, Frame | None]:
    frames = chinese_frames() if has_chinese(clause) else english_frames()
    fitting = (frame for frame in frames if standing or frame.sense is not Sense.ORDER)
    found = ((match, frame) for frame in fitting if (match := frame.pattern.search(clause)))
    return next(found, (None, None))


def _is_quoted(text: str, at: int) -> bool:
    """Words in quotation marks are somebody else's, unless nothing but a label comes before them."""
    quotations = _QUOTATION.finditer(text, text.rfind("\n", 0, at) + 1, at + _LONGEST_CLAUSE)
    lead = next((text[: one.start()] for one in quotations if one.start() < at < one.end() - 1), "")
    return not f":{lead}".rstrip().endswith((":", "："))


def _items(match: re.Match[str], frame: Frame) -> Iterator[tuple[int, int, str]]:
    groups = match.groupdict()
    start = min(match.start(name) for name, text in groups.items() if text is not None)
    about = groups.get("about") or ""
    what = _TRAILER.sub("", match["what"])
    if what.isascii() and not english_concepts(what):  # "say so instead of guessing"
        what = match["what"].rstrip(" .!?")
    ends_clause = bool(what) and match.end("what") == match.end()
    end = match.start("what") + len(what) if ends_clause else match.end()
    cuts = list(_BETWEEN_ITEMS.finditer(match.string, match.start("what"), end)) if frame.lists else []
    for cut in cuts:
        yield start, cut.start(), match.string[max(start, match.start("what")) : cut.start()]
        start = cut.end()
    yield start, end, match.string[start:end] if cuts else f"{about} {what}"
