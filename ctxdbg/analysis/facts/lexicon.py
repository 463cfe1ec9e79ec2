"""Word lists: which words carry meaning, and the synonyms for common subjects such as a budget."""

import re
from functools import lru_cache
from typing import NamedTuple

from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import has_chinese, terms

_FUNCTION_WORDS = """
a about above actually after again ago ah ahead all almost alone along already alright also although always
am among an and another any anybody anymore anyone anything anyway anywhere are around as at away back be
because been before being below beside besides between both but by can cannot could definitely did directly
do does doing done down during each either else enough etc even ever every everyone everything exactly
except far few for from further had has have having he hello her here hers hey hi him his hmm how however i
if in indeed inside instead into is it its itself just kindly least less let lot many may maybe me might
mine more most much must my myself nah near nearby neither never next no nobody none nope nor not nothing
now of off oh ok okay on once one ones only onto or other others otherwise our ours out over own per perhaps
please pls possibly probably quite rather really regarding same several shall she should since so some
somebody someone something sometime somewhere soon sorry still such sure than thank thanks that the their
theirs them then there these they this those though through till to too toward towards under unless until up
upon us very via was we well were what whatever when whenever where whether which while who whom whose why
will with within without would yeah yep yes yet you your yours yup
"""
_FUNCTION_CHARACTERS = (
    "的了吗呢吧啊哦呀我你您他她它们这那是在有和与或就都也还要请把被给个一些不别没很太得地以为会能可到点"
)
# Words of asking, wishing and thanking, which may surround any requirement.
_LIGHT_WORDS = """
able ask asked asks assist assistance awesome believe bye care change changed check come cool correct find
finding fine get gets getting give go goes going gonna goodbye got gotta guess help hope hoping idea ideally
interested keep kind know like liked likes look looked looking looks love make makes making matter mean mind
need needed needs option options perfect possible prefer preferably preference preferred prefers put require
required requirement requires right said say search searching see seem seems set show shown sort sound sounds
stuff suggest take tell thing things think thinking try trying type use used user uses using wanna want
wanted wants way wish wonderful wondering work works
"""
_LIGHT_CHARACTERS = "用想看找帮做吃须必需"

# Each line lists the synonyms for one subject. Its first word is the name of the concept.
_SUBJECTS = """
budget price cost spend pay fee fare afford 预算 价格 价位 价钱 花费 费用 消费 票价 门票
duration 时长 时间 用时
people person guest adult passenger traveler traveller seat ticket party attendee rider diner pax 人 位 人数
rating rated star score 评分 打分 星级 分 星
light lightweight portable weight weigh 轻 轻薄 轻便 便携 重量
screen display monitor panel 屏幕 显示屏 显示器 屏
battery 续航 电池
memory ram 内存
flight fly plane 航班 飞机 机票
layover stopover connection connecting transfer 转机 中转 换乘
hotel accommodation lodging 酒店 宾馆 住宿
bedroom bed
bathroom bath
child children kid 孩子 儿童 小孩
refund refunded 退款 退货
phone call telephone 电话
deadline due 截止 期限
euro eur 欧元
dollar usd 美元
yuan rmb cny 人民币
"""

_WORD = lazy_regex(r"[a-z][a-z0-9]*(?:'[a-z]+)?")
_ENDING = lazy_regex(r"(?<=...)(?:ies|ied|ing|ed|(?<=t)ions?|(?<![su])s|ly|ic)$")
_TAIL = lazy_regex(r"(?<=...)[ey]$|(?<=..([^aeiou]))\1$")

NEGATION = lazy_regex(
    r"\b(?:no|not|never|none|nor|non|without|cannot|dont|avoid\w*|exclu\w+|forb[ia]d\w*|prohibit\w*"
    r"|ban(?:s|ned)?"
    r"|disallow\w*|refrain\w*|refus\w+|reject\w*|skip\w*|omit\w*|ignor\w+|dislikes?|hates?|allerg\w+"
    r"|intoleran\w+"
    r"|off[- ]limits|read[- ]only|untouched|unchanged|protected|instead of"
    r"|(?:rather|other) than|against|except|false"
    r"|(?:leave|leaving|left|filter\w*|rule[sd]?|stay\w*|keep\w*)(?: \w+){0,3} (?:out|off|away|alone)"
    r"|net of)\b"
    r"|n't\b|-free\b|[不别勿禁无非忌免]|没有|剔除|排除|去掉|去除|除去|除外|扣除|过滤|拒绝|过敏|避开|讨厌",
    re.ASCII,
)
"""Matches the words that rule something out. The text must be in lower case."""


_GROUPS = [line.split() for line in _SUBJECTS.strip().splitlines()]
_IN_CHINESE = {group[0]: [word for word in group if has_chinese(word)] for group in _GROUPS}

_LATIN_WORD = lazy_regex("[A-Za-z]+")
_CHARACTER = lazy_regex("[\u3400-\u9fff]")
# Nouns, verbs, adjectives, idioms, abbreviations and places, in the segmenter's tag set.
_CONTENT_TAGS = tuple("nvabijlsz")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = word_set(_FUNCTION_WORDS) | frozenset(_FUNCTION_CHARACTERS)
LIGHT_WORDS = word_set(_LIGHT_WORDS) | frozenset(_LIGHT_CHARACTERS)
STOP_WORDS = word_set(_FUNCTION_WORDS + _LIGHT_WORDS)

CHINESE_STOP_WORDS = word_set("""
名叫 的话 啥 好点 查 查查 看看 打算 准备 介绍 合适
不 与 为 也 买 了 些 会 做 再 别 到 去 和 在 对 就 帮 得 想 或 找 把 是 有 来 点 用 的 看
给 能 被 要 让 说 请 还 都 一下 一个 一些 一定 一家 一点 不想 不用 不能 不要 不过 东西 什么 以后
任何 但是 你好 全部 务必 千万 另外 可以 听说 告诉 周边 喜欢 地方 始终 尽量 希望 帮忙 应该 必须 您好
想要 所有 据说 推荐 提供 时候 最低 最好 查询 比较 永远 没有 注意 特别 特色 用户 直接 知道 而且 能够
要求 觉得 记住 记得 请问 谢谢 还是 还有 这个 进行 那个 问题 附近 需要 非常 麻烦
""")


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return _TAIL.sub("", _ENDING.sub("", word))


_CONCEPTS = {stem(word): group[0] for group in _GROUPS for word in group}


@lru_cache(maxsize=50_000)
def concept(word: str) -> str:
    """Return one form for a lower-case word, its inflections and its synonyms."""
    root = stem(word)
    return _CONCEPTS.get(root, root)


def is_stop_word(word: str) -> bool:
    word = word.lower()
    return word.partition("'")[0] in STOP_WORDS or word.endswith("n't") or word in ("dont", "im")


def english_concepts(text: str) -> list[str]:
    """Return the concepts of the words that carry meaning, in order."""
    words = _WORD.findall(text.lower())
    return [concept(word.partition("'")[0]) for word in words if not is_stop_word(word)]


def chinese_spellings(name: str) -> list[str]:
    """Return the strings by which Chinese text shows a concept, so that it need not be segmented."""
    return _IN_CHINESE.get(name, [] if name.isascii() else [name])


class Word(NamedTuple):
    text: str
    tag: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def meaningful(self) -> bool:
        return self.tag.startswith(_CONTENT_TAGS) and self.text not in CHINESE_STOP_WORDS


def mostly_chinese(text: str) -> bool:
    return has_chinese(text) and len(_CHARACTER.findall(text)) > len(_LATIN_WORD.findall(text))


@lru_cache(maxsize=1024)
def segment(text: str) -> tuple[Word, ...]:
    import rjieba

    words, start = [], 0
    for word, tag in rjieba.tag(text):
        words.append(Word(word, tag, start))
        start += len(word)
    return tuple(words)


def concepts(text: str, chinese: bool) -> list[str]:
    """Return what a short text is about. `chinese` is True if its message is mostly Chinese."""
    english = english_concepts(text)
    if not has_chinese(text):
        return english
    if not chinese:
        return english + sorted(concept(term) for term in terms(text) if has_chinese(term))
    return english + [concept(_bare(word.text)) for word in segment(text) if word.meaningful]


def _bare(word: str) -> str:
    """The segmenter glues modal verbs to short words: 要长, 别用."""
    word = word.removesuffix("的") or word
    return word[1:] if len(word) == 2 and word[0] in "要别不太很" else word
