"""Reduces what a user typed to clauses: the words of each, and how much it sounds like a standing request."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ctxdbg.analysis.facts.lexicon import is_stop_word, segment, stem, word_set
from ctxdbg.analysis.facts.weight import LIKELY, weigh
from ctxdbg.pipeline.advice.chores import Chore, chores_in
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import has_chinese

_BREAK = lazy_regex(
    r"[,;:]\s|\s[-–—]\s|\s(?:and|then|but|so|because|since)\s|[，；：。！]|并且|然后|顺便|另外|但是|因为|\s[(（]"
)
_COURTESY = lazy_regex(
    r"(?:[\s,.*>-]|\d+[.)]|(?:ok(?:ay)?|yes|yeah|yep|no(?=,)|now|also|and|then|so|but|please|pls|again|just|let'?s"
    r"|(?:can|could|would|will) (?:you|we)|(?:you|we) (?:should|must|need to|have to)|i told you to"
    r"|(?:(?:don'?t|do not) forget|remember|you forgot|make sure|be sure) to)\b"
    r"|请你?|麻烦你?|帮我|记得|别忘了|不要忘了|你又?忘了|还要|还有|再|也|要(?!求))*+",
    re.IGNORECASE,
)
_AFTERTHOUGHT = lazy_regex(
    r"(?:\b(?:please|pls|too|as well|again|for (?:this|that|it|me))|[\s.!?？。！吧啊呀])$", re.IGNORECASE
)
_NO_WORDS = lazy_regex(r"https?://\S+")
_TWO_WORD_NAME = lazy_regex(r"(?<= )([A-Z][a-z]\w*+) ([A-Z][a-z])")
_WORD = lazy_regex(r"[a-z][a-z0-9]*(?:['._-][a-z0-9]+)*|(?<![\w.])\d{4,5}\b")
_REMINDS = lazy_regex(
    r"\b(?:always|never|every time|each time|remember|forg[eo]t|told you|make sure|ensure"
    r"|already (?:running|started|installed))\b|已经.{0,4}(?:启动|在跑|运行)"
    r"|记得|记住|忘|每次|总是|始终|一律|务必|说过|都要"
)
_ORDER = lazy_regex(
    r"(?:add|update|write|run|create|keep|put|save|check|clean|remove|delete|fix|make|document|reply|answer"
    r"|respond|give|include|mention|follow|bump|ask|read|look|verify|format|rebuild|restart|build|install|use"
    r"|refer|ensure|file|link|avoid|always|never|don'?t|do not|no need)\b"
    r"|[把补加写跑用别]|更新|同步|运行|使用|不要|不用|必须"
)
_ASKS = lazy_regex(
    r"\b(?:should|please|pls|let'?s|(?:can|could) (?:you|we)|needs? to)\b|请|麻烦|帮我|一下|需要|应该"
)
_QUESTION = lazy_regex(r"(?:what|why|how|where|which|who|is|are|does|did|has|was|do (?:we|you|i))\b")
_DRIVES_WORK = word_set("""
commit push pull merge rebase pr branch main master checkout switch continue proceed ahead done finish
implement start spawn agent worker status ready draft open close review fix fail issue error problem
bug wrong longer new latest current existing first last add remove delete update create run write put
file code repo project task step thing change follow mention ensure remember forget forgot told stop
提交 推送 合并 分支 继续 实现 开始 完成 修复 修改 报错 错误 文件 代码
项目 更新 添加 删除 运行 使用 忘 忘记 说 加 改 跑 写
""")
_DRIVING_STEMS = frozenset(map(stem, _DRIVES_WORK))

STANDING, ASKING, TELLING, WONDERING = 1.0, 0.6, 0.35, 0.15


class Clause(NamedTuple):
    text: str
    """As typed, without "please" and the like."""
    sentence: str
    terms: tuple[str, ...]
    """The stems of the words that say what it is about, in order."""
    chores: tuple[Chore, ...]
    force: float
    """From `WONDERING` to `STANDING`."""

    @property
    def is_order(self) -> bool:
        """True if it starts with a verb, and so can stand as an instruction."""
        return _ORDER.match(self.text.lower()) is not None


@lru_cache(maxsize=4096)
def clauses_of(sentence: str) -> tuple[Clause, ...]:
    return tuple(_clauses(sentence.strip()))


def terms_of(text: str) -> tuple[str, ...]:
    lowered = _NO_WORDS.sub(" ", _TWO_WORD_NAME.sub(r"\1\2", text).lower())
    words = [(word.start(), word[0]) for word in _WORD.finditer(lowered) if not is_stop_word(word[0])]
    if has_chinese(lowered):
        words += ((w.start, w.text) for w in segment(lowered) if w.meaningful and has_chinese(w.text))
    stems = (stem(word) for _, word in sorted(words))
    return tuple(dict.fromkeys(word for word in stems if word not in _DRIVING_STEMS and len(word) > 1))


def without_courtesy(text: str) -> str:
    opening = _COURTESY.match(text)
    text = text[opening.end() if opening else 0 :]
    while (shorter := _AFTERTHOUGHT.sub("", text)) != text:
        text = shorter
    return text


def _clauses(sentence: str) -> Iterator[Clause]:
    # ", not" joins the two halves of a correction, so it is no break.
    for piece in _BREAK.split(sentence.replace(", not ", ",\0not ")):
        typed = piece.replace("\0", " ")
        if text := without_courtesy(typed):
            yield Clause(text, sentence, terms_of(text), chores_in(typed), _force(typed, text, sentence))


def _force(typed: str, text: str, sentence: str) -> float:
    is_asking, is_order = _ASKS.search(sentence.lower()), _ORDER.match(text.lower())
    if _QUESTION.match(text.lower()) or (sentence.endswith(("?", "？", "吗", "呢")) and not is_asking):
        return WONDERING
    # An order shares the force of its sentence. Any other clause has to be binding by itself too.
    is_binding = weigh(sentence) >= LIKELY and (is_order or weigh(typed) >= LIKELY)
    if is_binding or _REMINDS.search((sentence if is_order else typed).lower()):
        return STANDING
    return ASKING if is_asking or is_order else TELLING
