"""Finds quotations in a summary that the user never said."""

import re
from collections.abc import Collection, Iterator

from ctxdbg.analysis.facts.lexicon import is_stop_word, stem
from ctxdbg.model import Part, Partition, Role
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import has_chinese, terms

_QUOTATION = (
    r"(?:\"([^\"\n]{8,600})\"|“([^”\n]{4,600})”|「([^」\n]{4,600})」|'((?:[^'\n]|'(?=\w)){8,600})'(?!\w))"
)
_ATTRIBUTED = lazy_regex(
    r"(?:\b(?:user|customer|human)(?:'s)?(?: [a-z]+){0,3}? ?"
    r"(?:said|says|asked|wrote|stated|requested|instructed|added|told \w+|words|message|request|instruction)"
    r"(?: was)?(?: \(?verbatim\)?)?"
    r"|(?:用户|客户)[^。\n“「\"]{0,8}(?:说|表示|要求|强调|原话|指示|提出)[过是]?)"
    rf"[*:：,， ]{{0,6}}{_QUOTATION}",
    re.IGNORECASE,
)
_LIST = lazy_regex(
    r"(?:user(?:'s)? (?:messages|requests|instructions|said)|用户的?(?:消息|原话|指令|发言))[^\n]{0,30}\n"
    r"((?:[ \t]*(?:[-*•>]|\d{1,2}[.)、](?= ?[\"“「]))[^\n]*\n?)+)",
    re.IGNORECASE,
)
_ITEM = lazy_regex(rf"^[\s*•>\d.)、-]+{_QUOTATION}", re.MULTILINE)
_FEWEST_WORDS = 3
_SHARED_WORDS = 0.5
"""Models tidy what they quote, so this share of the words will do."""
_OPENING = 24


def false_quotes(summary: Part, earlier: Collection[Part]) -> list[str]:
    quotes = list(dict.fromkeys(_quotes(summary.text)))
    if not quotes:
        return []
    users = [p.text for p in earlier if p.block.role is Role.USER or p.partition is Partition.SUMMARY]
    said = [_stems(text) for text in users]
    scripts = set(map(has_chinese, users))  # a translation cannot be checked
    # A user also speaks through tools, as when they answer the agent's question or refuse a call.
    relayed = [part.text for part in earlier if part.partition is Partition.TOOL_RESULTS]
    return [
        text
        for text in quotes
        if len(words := _stems(text)) >= _FEWEST_WORDS
        and has_chinese(text) in scripts
        and all(len(words & message_words) < _SHARED_WORDS * len(words) for message_words in said)
        and not any(text[:_OPENING] in result for result in relayed)
    ]


def listed_messages(summary: str) -> int | None:
    """Count the entries in a summary's list of the user's messages, if it has one."""
    return max((len(match[1].splitlines()) for match in _LIST.finditer(summary)), default=None)


def _quotes(text: str) -> Iterator[str]:
    items = (item for match in _LIST.finditer(text) for item in _ITEM.finditer(match[1]))
    return (next(filter(None, match.groups())) for match in (*items, *_ATTRIBUTED.finditer(text)))


def _stems(text: str) -> set[str]:
    return {stem(word) for word in terms(text) if not is_stop_word(word)}
