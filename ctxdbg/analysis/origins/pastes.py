"""The sentences that a person typed, as opposed to the logs, code and documents that they pasted."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ctxdbg.support.text.sentences import sentences
from ctxdbg.support.text.similarity import has_chinese

_LONGEST_OWN = 2_000
_LONGEST_OUTLINE = 1_000
"""A longer message with headings is a document."""
_EDGE = 600
_MOST_READ = 20_000
_FENCE = re.compile(r'```|"""|~~~')
_TAGGED = re.compile(r"<([a-zA-Z][\w-]{0,40})[^<>\n]{0,200}>[^\0]{0,20000}?</\1>")
_AGENTS_OUTPUT = re.compile(r"^[⏺●] .*(?:\n(?: .*|$))*", re.MULTILINE)
"""Copied from a coding agent's terminal: a bullet, and all that is indented under it."""
_WRAPPERS = ("user", "query", "question", "task", "request", "message", "input")
_PASTED_LINE = re.compile(
    r"""
    ^(?:\ {4}|\t)(?![ \t]{0,12}(?:[-*•]|\d+\.)\ )               # indented, and not a list item
    | ^\s{0,8}(?:[>$|{}@❯⎿]\s | [{}\]] | \[[{"] | // | /\* | \#! | @@ | \+\+\+ | --- | "[\w -]{1,40}":)
    | ^\s{0,8}\[?(?:\d{4}[-/]\d\d[-/]\d\d[T\ ]|[A-Z][a-z]{2}\ +\d\d?\ )?\d\d:\d\d:\d\d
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
_HEADING = re.compile(r"^#{1,4} ", re.MULTILINE)
_WRAPPED = re.compile(r"(?<=[^\n]{59}[\w,]) *\n *(?=[a-z]{2,}\b(?! ?[:=]))")
_BULLET = re.compile(r"^(?:[-*•]|#{1,4}|\(?\w\)) |^\d{1,2}[.、](?!\d) ?")
_PLAIN_WORD = re.compile(r"\W*[^\W\d_]+(?:[-'’.,:]+[^\W\d_]+){0,2}\W*")
_HARNESS_LINES = ("[Request interrupted", "[Image", "Caveat: The messages below")


@lru_cache(maxsize=256)
def typed_sentences(text: str) -> Sequence[str]:
    """Return the sentences that a person typed in one message, each once, on one line and as written."""
    own = (_WRAPPED.sub(" ", passage) for passage in typed_passages(text))
    cut = (" ".join(prose[start:end].split()) for prose in own for start, end in sentences(prose))
    return list(dict.fromkeys(filter(_is_worded, (_BULLET.sub("", sentence) for sentence in cut))))


def _is_worded(sentence: str) -> bool:
    """Tell words from a lone path, link or number, and from a row of a table."""
    if sentence.startswith(_HARNESS_LINES):
        return False
    if has_chinese(sentence):
        return True
    tokens = [token for token in sentence.split() if any(map(str.isalnum, token))]
    words = sum(bool(_PLAIN_WORD.fullmatch(token)) for token in tokens)
    return words > 0 and 3 * words >= len(tokens)


@lru_cache(maxsize=256)  # a message is read for its values, and then for its sentences
def typed_passages(message: str) -> Sequence[str]:
    """Return a message's prose, without code, logs, documents, and the body of a long message."""
    if len(message) > _MOST_READ:
        message = f"{message[: _MOST_READ // 2]}\n{message[-_MOST_READ // 2 :]}"
    unfenced = _AGENTS_OUTPUT.sub("", "\n".join(_FENCE.split(message)[::2]))
    untagged = _TAGGED.sub(_unwrapped, unfenced) if "</" in unfenced else unfenced
    prose = "\n".join(line for line in untagged.splitlines() if not _PASTED_LINE.search(line[:1000])).strip()
    if len(message) > _LONGEST_OUTLINE and len(outline := _HEADING.split(prose, 2)) > 2:
        return [outline[0]] if len(outline[0]) <= _EDGE else []
    lead = _HANDS_OVER.search(prose, 0, _EDGE)
    if lead and prose == message.strip():  # where code or a log was taken out, that was the text
        body, _, last = prose[lead.end() :].strip().rpartition("\n\n")
        return [prose[: lead.end()], last if body and len(last) <= _EDGE else ""]
    if len(prose) <= _LONGEST_OWN:
        return [prose]
    ends = [0, *(end for _, end in sentences(prose))]
    head = max(end for end in ends if end <= _EDGE)
    tail = min((end for end in ends if end >= len(prose) - _EDGE), default=len(prose))
    return [prose[:head], prose[tail:]]


def _unwrapped(element: re.Match[str]) -> str:
    is_wrapper = element[1].lower().startswith(_WRAPPERS)
    return element[0].partition(">")[2].rpartition("</")[0] if is_wrapper else "\n"
