"""Separates what a user wrote from what they pasted, and cuts it into clauses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxdbg.facts.lexicon import is_stop_word

_LONGEST_OWN = 2_000
_EDGE = 600
_MOST_READ = 20_000
_FENCE = re.compile(r'```|"""|~~~')
_TAGGED = re.compile(r"<([a-zA-Z][\w-]{0,40})[^<>\n]{0,200}>[^\0]{0,20000}?</\1>")
_WRAPPERS = ("user", "query", "question", "task", "request", "message", "input")
_PASTED_LINE = re.compile(
    r"""
    ^(?:\ {4}|\t)(?![ \t]{0,12}(?:[-*•]|\d+\.)\ )               # indented, and not a list item
    | ^\s{0,8}(?:[>$|{}@❯⎿]\s | [{}\]] | \[[{"] | // | /\* | \#! | @@ | \+\+\+ | --- | "[\w -]{1,40}":)
    | ^\s{0,8}\[?(?:\d{4}[-/]\d\d[-/]\d\d[T\ ])?\d\d:\d\d:\d\d
    | ^.{0,40}\b(?:ERR|ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL|FAILED|TRACE)\b
    | ^\s{0,8}(?:Traceback\ | File\ " | at\ [\w.$<>]{1,200}\ ?\()
    | ^\s{0,8}(?:[\w.]{0,60}(?:Error|Exception): | (?:error|warning|fatal|panic)[:\[])
    | ^\s{0,8}(?:def|class|func|import|const|var|return|SELECT|INSERT)\ [^\n]{0,200}[(=:*]
    | ^\s{0,8}</?[a-z]\w{0,20}[\ >] | (?:\d[\d.]{0,12}[\ ,A-Z]){8}
    | ^\S{1,200}:\d+(?::\d+)?:\ | [{}]\s{0,8}$ | \);\s{0,8}$ | \t.{0,200}\t
    | ^\s{0,8}[\w.]{1,60}\ :?=\ \S{1,200}$
    """,
    re.VERBOSE,
)
# What follows such a line is a text to work on, up to the message's last paragraph.
_HANDS_OVER = re.compile(
    r"(?:\b(?:proofread|translate|summari[sz]e(?= this| the following)|rewrite)\b[^\n.:]{0,40}"
    r"|\b(?:here(?:'s| is)|below is|got|received) (?:th\w+|an?|what)\b[^\n.:]{0,30}"
    r"\b(?:e-?mail|letter|notice|article|policy|log|output|error|wrote|sent)"
    r"|^(?:observation|(?:tool|function) (?:result|output|response))"
    r"|(?:翻译|校对|润色|总结(?=.{0,2}[这以下][篇段封下面]))[^\n。:：]{0,15}"
    r"|(?:邮件|通知|原文|日志|报错|条款)(?:内容)?如下)[:：]",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(
    r"[!?。！？\n]+|(?<!\b(?:Dr|Mr|Ms|St|vs))(?<!\b[A-Z])(?<!\bMrs|e\.g|i\.e)\.(?=\s|$)"
)
_CLAUSE_END = re.compile(
    r",(?! not )|[;，；]|\s[-–—]\s|\b(?:(?<!thing )(?<!where )(?<!anyone )but|because|since)\b"
    r"|\bso(?= (?:the|it|no|nothing|please|don't|everything)\b)"
    r"|\band(?= (?:i|we|it|please|never|always|do|don't|no)\b)",
    re.IGNORECASE,
)

_CAPITALISED = r"(?:[A-Z]\. ?){0,2}[A-ZÀ-Þ][\w'-]{0,40}"
_RUN = re.compile(rf"(?<![\w'-]){_CAPITALISED}(?:(?: (?:of|the|de|la|del|&|of the))? {_CAPITALISED}){{0,7}}")
WORD = re.compile(r"[\w'&-]+")


class Passage(NamedTuple):
    text: str
    own: bool
    """False in a text that was handed over, and in the body of a long message, which is seldom typed."""


Span = tuple[int, int]


def passages(message: str) -> list[Passage]:
    """Return a message's prose, without code, logs and quotations."""
    if len(message) > _MOST_READ:
        message = f"{message[: _MOST_READ // 2]}\n{message[-_MOST_READ // 2 :]}"
    unfenced = "\n".join(_FENCE.split(message)[::2])
    untagged = _TAGGED.sub(_unwrapped, unfenced) if "</" in unfenced else unfenced
    prose = "\n".join(line for line in untagged.splitlines() if not _PASTED_LINE.search(line[:1000])).strip()
    lead = _HANDS_OVER.search(prose, 0, _EDGE)
    if lead and prose == message.strip():  # where code or a log was taken out, that was the text
        body, _, last = prose[lead.end() :].strip().rpartition("\n\n")
        texts = (body, last) if body else (last, "")
        return [
            Passage(prose[: lead.end()], True),
            Passage(texts[0], False),
            Passage(texts[1], len(last) <= _EDGE),
        ]
    if len(prose) <= _LONGEST_OWN:
        return [Passage(prose, True)]
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(prose))]
    head = max(end for end in ends if end <= _EDGE)
    tail = min((end for end in ends if end >= len(prose) - _EDGE), default=len(prose))
    return [Passage(prose[:head], True), Passage(prose[head:tail], False), Passage(prose[tail:], True)]


def _unwrapped(element: re.Match[str]) -> str:
    is_wrapper = element[1].lower().startswith(_WRAPPERS)
    return element[0].partition(">")[2].rpartition("</")[0] if is_wrapper else "\n"


def sentences(text: str) -> Iterator[Span]:
    """Yield each sentence with its closing mark."""
    start = 0
    for end in _SENTENCE_END.finditer(text):
        yield start, end.end()
        start = end.end()
    yield start, len(text)


def clauses(text: str, sentence: Span) -> Iterator[Span]:
    start, stop = sentence
    for end in _CLAUSE_END.finditer(text, start, stop):
        yield start, end.start()
        start = end.end()
    yield start, stop


def tidy(clause: str) -> str:
    return " ".join(clause.split()).lstrip("-*•、 ").rstrip(".!?。！？:、 ")


def capitalised(sentence: str) -> Iterator[Span]:
    """Yield the runs of capitalised words, without an opening word that only grammar capitalises."""
    if sentence.isupper() and len(sentence.split()) > 2:
        return
    opening = WORD.search(sentence)
    for run in _RUN.finditer(sentence):
        words = list(WORD.finditer(sentence, *run.span()))
        if opening and run.start() == opening.start() and (len(words) == 1 or _is_verb(words)):
            words = words[1:]
        if span := trimmed(words):
            yield span


def _is_verb(words: list[re.Match[str]]) -> bool:
    return words[0][0].endswith("ing") or words[1][0] == "the"


def trimmed(words: list[re.Match[str]]) -> Span | None:
    """Return the stretch from the first word that carries meaning to the last."""
    meant = [word for word in words if not is_stop_word(word[0])]
    return (meant[0].start(), meant[-1].end()) if meant and meant[-1].end() - meant[0].start() > 1 else None
