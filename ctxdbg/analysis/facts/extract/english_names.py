"""Names of people, places and kinds of thing in English text."""

import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile

from ctxdbg.analysis.facts.extract.dialogue import DialogueContext
from ctxdbg.analysis.facts.extract.prose import WORD, capitalised, trimmed
from ctxdbg.analysis.facts.lexicon import is_stop_word, word_set
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sentences import Span

KIND_NOUN = lazy_regex(
    r" (food|cuisine|restaurant|music|song|concert|movie|film|game|match|event|genre|class|brand|account"
    r"|balance|car|ride|lesson|subtitle|speaker)s?\b"
)
"""A noun whose modifier names a kind: thai food, economy class."""

TRADE = "(?:ologist|iatrist|ician|entist| doctor| counsell?or| surgeon)"

_SHORT_ANSWER = 5
_LONGEST_KNOWN = 4
_REGION = lazy_regex(r", ?(?!OK)[A-Z](?:[A-Za]\b|[a-z]+(?=[.?!]|$))")
# An open question, or one without a verb: "Which city?", "Any airline?", "Removal from?"
_ASKS_FOR_NAME = lazy_regex(
    r"\b(?:which|where|whom?|what(?! time| else)|city|area|name|type|kind|category)\b[^.?!]{0,200}\?"
    r"|(?:^|[.!] )(?:any [a-z]+|\w+ (?:from|to))\?",
    re.IGNORECASE,
)
_SPEAKS = lazy_regex(
    r"\b(?:i(?! guess| think)|you|he|she|her|my|their|(?<=\w )the"
    r"|yes|no|nope|not|thanks?|to|for)\b|n't|ing\b|\?",
    re.IGNORECASE,
)
_WORDS = r"[a-z][\w'-]{2,30}(?: [a-z][\w'-]{1,30})?\b"
_CLAUSE_ENDS = r"(?= ?(?:[.,!?]|$|please|pls|area|right |(?:on|at|for|and|in|near|from) |\0))"
_GOES = (
    r"go|fly(?:ing)?|head(?:ed|ing)|(?:cab|taxi|ride|bus|train|flight|ferry|trip|ticket)s?|tix|ship|deliver"
)
_LOWER_CASE = lazy_regex(
    r"\b(?:called|named|titled|(?:call|name) it"
    r"|(?:directed|sung|(?:some|any)thing|songs?|music) by|starring|album"
    rf"|(?:craving|[Pp]lay|[Pp]ut on|listen to)(?: some)?) (?P<name>{_WORDS})"
    rf"|\bfrom (?P<origin>{_WORDS})(?= to (?P<goal>{_WORDS}))"
    rf"|\b(?:{_GOES}|(?:send|pay|wire|transfer) \0+) to (?P<end>{_WORDS}){_CLAUSE_ENDS}"
    rf"|(?:\b(?:[Hh]ow|[Ww]hat) a?bout|\bfancy|^ ?[Mm]aybe|^ ?[Ll]ike|\b[Rr]ather|\b[Pp]referably)"
    rf" an? (?P<choice>{_WORDS}){_CLAUSE_ENDS}"
    rf"|^ ?(?P<pick>{_WORDS})(?=,? (?:ideally|preferably|maybe|i guess|if poss)\w*\W*$)"
    rf"|\b(?<!interested )(?:in|near|from|around) (?P<place>{_WORDS}){_CLAUSE_ENDS}"
    r"|\b(?:[Ii] (?:really |do )?(?:like|love|enjoy)|fan of"
    rf"|mood for)(?: some)? (?P<taste>(?!\w+ing ){_WORDS}){_CLAUSE_ENDS}"
    rf"|\b(?P<kind>[a-z-]{{3,30}}(?<!ed))(?={KIND_NOUN.pattern})"
    rf"|\ban? (?:\w+ )??(?P<trade>[a-z]{{1,20}}{TRADE})\b"
    r"|\b(?P<price>cheap|inexpensive|affordable|moderate|economical|luxury|economy)(?:ly)?\b"
)
# These words often follow "in" or come before a `KIND_NOUN`, but are not names.
_NO_NAME = word_set("""
advance available bank best big case charge code common cool date detail different dr fact favorite favourite
front full fun future general good great home id interesting large live local memory mind mr mrs ms new nice
order parallel particular person place production rental scratch short small specific st stock time total
touch town upcoming watch
""")


def english_names(sentence: str, dialogue: DialogueContext) -> Iterator[Span]:
    """Yield the names of a sentence, the most certain first. They may overlap."""
    for start, end in capitalised(sentence):
        region = _REGION.match(sentence, end) if sentence.count(",", 0, end) < 2 else None
        is_region = sentence.endswith(", ", 0, start) and end - start == 2
        if sentence[start:end].lower() not in _NO_NAME and not is_region:
            yield start, region.end() if region else end
    words = list(WORD.finditer(sentence))
    known = dialogue.names() - _NO_NAME
    for length in range(_LONGEST_KNOWN, 0, -1) if known else ():
        for first, last in zip(words, words[length - 1 :], strict=False):
            if sentence[first.start() : last.end()].lower() in known:
                yield first.start(), last.end()
    framed = list(_LOWER_CASE.finditer(sentence))
    for match in framed:
        for group in filter(match.group, match.groupdict()):
            yield from _opening_name(list(WORD.finditer(sentence, *match.span(group))))
    if (
        len(words) <= _SHORT_ANSWER
        and not framed
        and not _SPEAKS.search(sentence)
        and _ASKS_FOR_NAME.search(dialogue.question)
    ):
        answer = list(dropwhile(_is_no_name, words))
        yield from _opening_name(answer[:1] if answer and answer[0][0].istitle() else answer[:2])


def latin_names(sentence: str) -> Iterator[Span]:
    """Yield the capitalised names in a Chinese sentence, where even the first word can be a name."""
    opening = "a "
    for start, end in capitalised(opening + re.sub(r"[^\x00-\x7f]", "\1", sentence)):
        yield start - len(opening), end - len(opening)


def _is_no_name(word: re.Match[str]) -> bool:
    return is_stop_word(word[0]) or word[0].lower() in _NO_NAME


def _opening_name(words: list[re.Match[str]]) -> Iterator[Span]:
    if span := trimmed(list(takewhile(lambda word: not _is_no_name(word), words))):
        yield span
