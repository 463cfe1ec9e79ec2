"""Which words carry meaning, and which of them mean the same."""

import re
from functools import lru_cache

from ctxdbg.text import has_chinese

_FUNCTION_WORDS = """
a about above actually after again ago ah ahead all almost alone along already alright also although always am
among an and another any anybody anymore anyone anything anyway anywhere are around as at away back be because
been before being below beside besides between both but by can cannot could definitely did directly do does doing
done down during each either else enough etc even ever every everyone everything exactly except far few for from
further had has have having he hello her here hers hey hi him his hmm how however i if in indeed inside instead
into is it its itself just kindly least less let lot many may maybe me might mine more most much must my myself
nah near nearby neither never next no nobody none nope nor not nothing now of off oh ok okay on once one ones only
onto or other others otherwise our ours out over own per perhaps please pls possibly probably quite rather really
same several shall she should since so some somebody someone something sometime somewhere soon sorry still such
sure than thank thanks that the their theirs them then there these they this those though through till to too
toward towards regarding under unless until up upon us very via was we well were what whatever when whenever where whether
which while who whom whose why will with within without would yeah yep yes yet you your yours yup
"""
# Verbs and nouns of asking and wishing, which any requirement may be wrapped in.
_LIGHT_WORDS = """
awesome bye cool correct goodbye perfect right wonderful able ask asked asks assist assistance believe care change changed check come fine find finding get gets getting
give go goes going gonna got gotta guess help hope hoping idea ideally interested keep kind know like liked likes
look looked looking looks love make makes making matter mean mind need needed needs option options possible prefer
preferably preference preferred prefers put require required requirement requires said say search searching see
seem seems set show sort sound sounds stuff suggest take tell thing things think thinking try trying type use used
user uses using wanna want wanted wants way wish wondering work works
"""
STOP_WORDS = frozenset((_FUNCTION_WORDS + _LIGHT_WORDS).split())
CHINESE_STOP_WORDS = frozenset(
    [
        "的",
        "了",
        "是",
        "要",
        "想",
        "有",
        "在",
        "和",
        "与",
        "或",
        "把",
        "被",
        "给",
        "帮",
        "请",
        "找",
        "都",
        "也",
        "还",
        "就",
        "再",
        "能",
        "会",
        "得",
        "去",
        "来",
        "到",
        "用",
        "做",
        "让",
        "对",
        "为",
        "买",
        "看",
        "说",
        "一点",
        "一些",
        "一下",
        "一个",
        "一家",
        "点",
        "些",
        "需要",
        "想要",
        "希望",
        "必须",
        "一定",
        "最好",
        "可以",
        "能够",
        "应该",
        "不要",
        "不能",
        "不想",
        "不用",
        "别",
        "不",
        "没有",
        "比较",
        "非常",
        "特别",
        "尽量",
        "记得",
        "记住",
        "注意",
        "务必",
        "千万",
        "永远",
        "始终",
        "以后",
        "所有",
        "全部",
        "任何",
        "东西",
        "时候",
        "用户",
        "要求",
        "喜欢",
        "推荐",
        "觉得",
        "知道",
        "告诉",
        "麻烦",
        "谢谢",
        "你好",
        "您好",
        "请问",
        "还是",
        "还有",
        "另外",
        "而且",
        "但是",
        "不过",
        "直接",
        "进行",
        "提供",
        "地方",
        "问题",
        "帮忙",
        "查询",
        "附近",
        "周边",
        "什么",
        "这个",
        "那个",
    ]
)

# Everyday words that a summary swaps for each other. The first of a line names the concept.
_SYNONYMS = """
budget price cost spend pay fee fare afford 预算 价格 价位 价钱 花费 费用 消费 票价
people person guest adult passenger traveler traveller seat ticket party attendee pax 人 位 人数
rating rated star score 评分 打分 星级 分 星
cheap inexpensive affordable economical 便宜 实惠 低价
expensive pricey costly 昂贵
good great nice quality excellent decent better best 好 优质 出色 优秀 素质
big large huge spacious 大
small compact tiny 小
short brief concise succinct terse 短 简短 简洁 精简
long lengthy lasting 长 久 持久
fast quick rapid 快 快速
quiet silent noise noisy 安静 静音 噪音
light lightweight portable weight weigh 轻 轻薄 轻便 便携 重量
screen display monitor panel 屏幕 显示屏 显示器 屏
battery 续航 电池
memory ram 内存
overnight redeye nighttime 红眼 夜间 夜航
flight fly plane 航班 飞机 机票
layover stopover connection connecting transfer 转机 中转 换乘
hotel accommodation lodging 酒店 宾馆 住宿
bedroom bed
bathroom bath
child children kid 孩子 儿童 小孩
refund refunded 退款 退货
delete remove erase 删除 删掉 删
edit modify touch alter 修改 改动 更改
answer reply respond response 回答 回复
email mail 邮件 邮箱
phone call telephone 电话
main master 主分支 主干
dependency library package 依赖
production prod 生产 线上
deadline due 截止 期限
approve approval confirm confirmation permission consent 确认 批准 同意
vegetarian veggie meatless 素食 吃素
spicy 辣 辛辣
free 免费 免票 不花钱 不要钱 不收费 不收门票
"""

_WORD = re.compile(r"[a-z][a-z0-9]*(?:'[a-z]+)?")
_JOINED = re.compile(r"\b(red|e|non|wi)[- ](?=eye|mail|stop|fi\b)")
_ENDING = re.compile(r"(?<=...)(?:ies|ied|ing|ed|(?<![su])s|ly|ic)$")
_TAIL = re.compile(r"(?<=...)[ey]$|(?<=..([^aeiou]))\1$")

NEGATION = re.compile(
    r"\b(?:no|not|never|none|nor|non|without|cannot|dont|avoid\w*|exclu\w+|forb[ia]d\w*|prohibit\w*|ban(?:s|ned)?"
    r"|disallow\w*|refrain\w*|refus\w+|reject\w*|skip\w*|omit\w*|ignor\w+|dislikes?|hates?|allerg\w+|intoleran\w+"
    r"|off[- ]limits|read[- ]only|untouched|unchanged|protected|instead of|rather than|against|except|false"
    r"|(?:leave|leaving|left|filter\w*|rule[sd]?|stay\w*|keep\w*)(?: \w+){0,3} (?:out|off|away|alone)|net of)\b"
    r"|n't\b|-free\b|[不别勿禁无非忌免]|没有|剔除|排除|去掉|去除|除去|除外|扣除|过滤|拒绝|过敏|避开|讨厌",
    re.ASCII,
)
"""Any way to rule a thing out, in lower-case text."""


def _stem(word: str) -> str:
    return _TAIL.sub("", _ENDING.sub("", word))


_GROUPS = [line.split() for line in _SYNONYMS.strip().splitlines()]
_CONCEPTS = {_stem(word): group[0] for group in _GROUPS for word in group}
_IN_CHINESE = {group[0]: [word for word in group if has_chinese(word)] for group in _GROUPS}


@lru_cache(maxsize=50_000)
def concept(word: str) -> str:
    """Return one form for a lower-case word, its inflections and its synonyms."""
    stem = _stem(word)
    return _CONCEPTS.get(stem, stem)


def is_stop_word(word: str) -> bool:
    word = word.lower()
    return word.partition("'")[0] in STOP_WORDS or word.endswith("n't") or word in ("dont", "im")


def english_concepts(text: str) -> list[str]:
    """Return the concepts of the words that carry meaning, in order."""
    words = _WORD.findall(_JOINED.sub(r"\1", text.lower()))
    return [concept(word.partition("'")[0]) for word in words if not is_stop_word(word)]


def chinese_spellings(idea: str) -> list[str]:
    """Return the strings by which Chinese text shows a concept, so that it need not be segmented."""
    return _IN_CHINESE.get(idea, [] if idea.isascii() else [idea])
