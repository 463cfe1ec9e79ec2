"""Reduces what a user typed to clauses: the words of each, and how much it sounds like a standing request."""

import re
from typing import NamedTuple

from ctxdbg.analysis.facts.lexicon import FUNCTION_WORDS, is_stop_word, segment, stem, word_set
from ctxdbg.pipeline.advice.chores import AT_THE_END, Chore, chores_in
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import has_chinese

# ", not" joins the two halves of a correction, so it does not end a clause.
_BREAK = lazy_regex(
    r"[,;:]\s(?!not )|\s[-–—]\s|\s(?:and|then|but|so|because|since)\s|\s[(（]"
    r"|[，；：。！]|并且|然后|顺便|另外|但是|因为"
)
_COURTESY = lazy_regex(
    r"(?:[\s,，.*>-]|\d+[.)]|(?:ok(?:ay)?|yes|yeah|yep|no(?=,)|now|also|and|then|so|but|please|pls|again|just"
    r"|let'?s|(?:can|could|would|will) (?:you|we)|(?:you|we) (?:should|must|need to|have to)|i told you to"
    r"|(?:(?:don'?t|do not) forget|remember|you forgot|make sure|be sure) to)\b"
    r"|请你?|麻烦你?|帮我|记得|别忘了|不要忘了|你又?忘了|还要|还有|再|也|要(?!求))*+",
    re.IGNORECASE,
)
_AFTERTHOUGHT = lazy_regex(
    r"(?:\b(?:please|pls|too|as well|again|for (?:this|that|it|me))|[\s,.!?？。！吧啊呀])$", re.IGNORECASE
)
_URL = lazy_regex(r"https?://\S+")
_WORD = lazy_regex(r"[a-z][a-z0-9]*(?:['._-][a-z0-9]+)*|(?<![\w.])\d{4,5}\b")
_FORBIDS = lazy_regex(
    r"(?:(?:we|i|you) )?(?:don'?t|do not|never|no|stop|avoid)\b(?! (?:know|think|see|understand|worr|idea))"
    r"|.{0,4}?(?:不要|不用|不需要|不许|不准|不能|禁止|(?<![个分特区级类识])别)"
)
_CORRECTS = lazy_regex(
    r"\b(?:always|never|every time|each time|remember|forg[eo]t|told you|make sure|ensure|instead|already"
    r"|(?:you|we) (?:have|need) to|you (?:left|missed|didn'?t|keep)|did you|why (?:did|are) you|must)\b"
    r"|\byou \w+ed\b|^(?:again|wrong)\b|\w,? not (?!sure|work)\w+\W*$"
    r"|记得|记住|忘|漏|每次|总是|始终|一律|统一|务必|必须|说过|都要|以后|已经|又|你没|没让|怎么还|[改换]成"
)
_ORDER = lazy_regex(
    r"(?:only |always )?(?:add|update|write|run|create|keep|put|check|clean|remove|delete|fix|make"
    r"|reply|answer|follow|ask|read|refer|ensure|use|always)\b"
    r"|(?:only )?([a-z-]+)(?<![^s]s)(?<!ed)(?<!ing) (?:the|an?|it|them|th[eo]se|this|your|all|up|off)\b"
    r"|先|[把补加写跑用改删]|更新|同步|运行|使用|生成|设置|检查"
)
_ASKS = lazy_regex(
    r"\b(?:should|please|pls|let'?s|(?:can|could) (?:you|we)|needs?)\b|请|麻烦|帮我|一下|要|应该|没"
)
_QUESTION = lazy_regex(r"(?:what|why|how|where|which|who|is|are|does|did|has|was|do (?:we|you|i))\b")
_VAGUE_WORDS = """
continue proceed ahead done finish implement start status ready open close fix fail issue error problem bug
wrong longer new latest current existing first last add remove delete drop update create run write file
code repo project task step follow mention ensure remember forget forgot told stop left missing changes
继续 实现 开始 完成 修复 修改 报错 错误 文件 代码 项目 更新 添加 删除 运行 使用 生成 改成 换成 忘记 统一
"""
_WORKFLOW_WORDS = """
commit push main master checkout switch draft review agent worker spawn 提交 推送
"""
_VAGUE = frozenset(map(stem, word_set(_VAGUE_WORDS)))
_WORKFLOW = frozenset(map(stem, word_set(_WORKFLOW_WORDS)))
"""Everyday workflow words. They count only in a correction, such as "never push to main"."""
_STEERS = frozenset(map(stem, word_set("pr prs ci branch merge rebase pull 合并 分支")))
"""A clause with such a word is about the workflow as a whole, such as "look at the PR comments"."""
FEW_TERMS = 6

CORRECTING, ASKING, TELLING, WONDERING = 1.0, 0.6, 0.35, 0.15


class Clause(NamedTuple):
    text: str
    """As typed, without "please" and the like."""
    sentence: str
    terms: tuple[str, ...]
    """The stems of the words that say what it is about, in order."""
    chores: tuple[Chore, ...]
    force: float
    """From `WONDERING` to `CORRECTING`."""
    forbids: bool
    is_order: bool
    """It starts with a verb, and so can stand as an instruction."""


def clauses_of(sentence: str) -> list[Clause]:
    """A short sentence is one thought, so all its clauses get the force of the strongest."""
    clauses = [clause for piece in _BREAK.split(sentence) if (clause := _clause(piece, sentence))]
    if sum(len(clause.terms) for clause in clauses) > FEW_TERMS:
        return clauses
    force = max((clause.force for clause in clauses), default=0)
    return [clause._replace(force=force) for clause in clauses]


def terms_of(text: str) -> tuple[str, ...]:
    lowered = _URL.sub(" ", text.lower())
    words = [(word.start(), word[0]) for word in _WORD.finditer(lowered) if not is_stop_word(word[0])]
    if has_chinese(lowered):
        words += ((w.start, w.text) for w in segment(lowered) if w.meaningful and has_chinese(w.text))
    stems = (stem(word) for _, word in sorted(words))
    return tuple(dict.fromkeys(word for word in stems if word not in _VAGUE and len(word) > 1))


def without_courtesy(text: str) -> str:
    opening = _COURTESY.match(text)
    text = text[opening.end() if opening else 0 :]
    while (shorter := _AFTERTHOUGHT.sub("", text)) != text:
        text = shorter
    return text


def _clause(typed: str, sentence: str) -> Clause | None:
    if not (text := without_courtesy(typed)):
        return None
    lowered, is_question = text.lower(), sentence.rstrip().endswith(("?", "？", "吗", "呢"))
    forbids = bool(_FORBIDS.match(lowered)) and not is_question
    verb = _ORDER.match(lowered)
    is_order = forbids or bool(verb and verb[1] not in FUNCTION_WORDS)
    is_asking = _ASKS.search(sentence.lower())
    if (forbids or _CORRECTS.search(typed.lower())) and (is_order or not is_question or "you" in lowered):
        force = CORRECTING
    elif _QUESTION.match(lowered) or (is_question and not is_asking):
        force = WONDERING
    else:
        force = ASKING if is_asking or is_order else TELLING
    terms = terms_of(text)
    if force != CORRECTING:
        terms = tuple(term for term in terms if term not in _WORKFLOW) if _STEERS.isdisjoint(terms) else ()
    # "Don't add tests" asks for the opposite of a chore.
    chores = tuple(chore for chore in chores_in(typed) if not (forbids and chore.when == AT_THE_END))
    return Clause(text, sentence, terms, chores, force, forbids, is_order)
