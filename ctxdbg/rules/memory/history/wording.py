"""Compares texts by their words, so that spacing, escapes and Markdown make no difference."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ctxdbg.analysis.facts.lexicon import is_stop_word
from ctxdbg.model import Block, Kind, Turn
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.quoting import plain_words
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import WORD, common_start, terms

_OPENING_BYTES = 32
_THINKING = lazy_regex(r"\A\s*<think(?:ing)?>.*?</think(?:ing)?>", re.DOTALL)
_SENTENCE_END = lazy_regex(r"""[\n.!?;"。！？；<]|\\n""")


def text_of(blocks: Iterable[Block]) -> str:
    return "".join(block.text for block in blocks if block.kind is Kind.TEXT).strip()


def answer_of(turn: Turn) -> str:
    """Return the text of a reply that calls no tool of the application's, without its reasoning."""
    blocks = turn.call.reply.blocks or ()
    if any(block.kind is Kind.TOOL_CALL and not block.server_side for block in blocks):
        return ""
    return _THINKING.sub("", text_of(blocks)).strip()


@lru_cache(maxsize=256)
def plain(text: str) -> str:
    """Return a text's words in lower case, with one space between them."""
    return " ".join(plain_words(text)).lower()


def holds_opening(text: str, source: str) -> bool:
    """Say whether the first words of `source` appear anywhere in `text`."""
    return _opening(source) in text or _opening(plain(source)) in plain(text)


def split_at_cut(source: str, copy: str) -> tuple[str, str]:
    """Split `source` into the start that `copy` holds and the rest. The start is empty if it holds none."""
    whole, held = plain(source), plain(copy)
    start = held.find(_opening(whole))
    if start < 0 and not whole.startswith(held):
        return "", source
    count = common_start(whole.split(), held[max(start, 0) :].split())
    source = unescape(source)
    end = max((word.end() for word, _ in zip(WORD.finditer(source), range(count), strict=False)), default=0)
    return source[:end], source[end:]


def starts_mid_sentence(rest: str) -> bool:
    """Say whether the rest of a text goes on with the sentence that came before it."""
    word = WORD.search(rest)
    return word is not None and not _SENTENCE_END.search(rest, 0, word.start(1))


def is_cut_tail(text: str, source: str) -> bool:
    """Say whether a text is only the end of `source`, from the middle of a sentence on."""
    lost = source.removesuffix(text.strip()).rstrip(" ")
    return len(source) > len(lost) > len(source) / 2 and (lost[-1].isalnum() or lost[-1] in ",，")


def _opening(text: str) -> str:
    """Count in bytes, since a Chinese character says as much as three letters."""
    return text[:_OPENING_BYTES].encode(errors="ignore")[:_OPENING_BYTES].decode(errors="ignore")


def topics(texts: Iterable[str]) -> set[str]:
    """Return the words that carry meaning. They are cut short, so that `booking` matches `booked`."""
    words = (word for text in texts for word in terms(unescape(text)))
    return {word[:4] for word in words if len(word.encode()) > 3 and not is_stop_word(word)}
