"""Names of people, places and kinds of thing in Chinese text, which has no capitals to show them."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ctxdbg.analysis.facts.extract.cues import asks
from ctxdbg.analysis.facts.extract.dialogue import DialogueContext
from ctxdbg.analysis.facts.lexicon import CHINESE_STOP_WORDS, Word, segment, word_set
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sentences import Span

_LONGEST_NAME = 14  # in words
_PROPER = ("ns", "nr", "nt", "nz")
_LIST = r"([^,，。？?！!；;\s\0的吗么呢啥有且]{2,40}?)"
_EDGE = r"(?=[,，。？?！!；;\s\0]|$|的|并|且|这|那|附近|周边|[吧吗了啊呢呀])"
_FRAMES = [
    lazy_regex(pattern)
    for pattern in (
        r"[“《「]([^”》」\n]{2,20})[”》」]",
        rf"(?:叫做?(?![醒车个我他她])|名字是|名为|就去|菜是){_LIST}{_EDGE}",
        rf"从{_LIST}(?:出发|[打坐乘开][^到去]{{0,4}})?[到去飞]",
        rf"从[^，。到]{{2,30}}到{_LIST}(?:{_EDGE}|(?=[坐乘打怎]))",
        rf"(?<![好小])(?:吃到(?!饭)|吃|喝|品尝|尝尝|馋)(?![完过饭喝住的点个得了在到])(?:一下)?{_LIST}{_EDGE}",
        rf"(?:(?<![没还所只边近])[有卖]|[能会]做)(?![没点些个名卖]){_LIST}(?=的[^\0吗么呢]|这[^,，。]?[道个样种款]|(?:[,，]|、\0)[^。？?]*的[^吗话])",
    )
]
# A short clause that orders or chooses something (来份…, 还是看…吧, …就行), or names a destination.
_CHOSEN = lazy_regex(
    r"(?:(?:^|(?<=[,，\s\0]))(?:那|就|还是|要不|帮我|给我|我|想|要){0,3}"
    r"(?P<verb>[买订点来租约叫挂放找换][个份束台双辆套杯张首部件点]?+|[看听住走坐送]|有没有|(?<=要))?"
    r"|(?P<to>去|[寄送搬]到|[换改]成))"
    r"(?P<what>(?:(?![寄送搬]到|[换改]成)[^,，。？?！!；;\s\0去]){2,12}?)"
    r"(?P<end>吧|呢|的|就行|就好|那[边块]|附近|周边)?(?=[,，。！!\s\0给去]|$|(?(to)[住玩逛]|(?<=边)))"
)
_ITEM = lazy_regex(r"(?:(?!还有|以及|[、和与及跟]).){2,}")
_OWNER_OR_THING = lazy_regex("[^的和跟加]{2,}")
_CLASS = lazy_regex(r"(?:(?![的是要找家个么])[\u3400-\u9fff]){2}(?<![类车机户房模典])型(?!号)")
# These often follow a name: its branch, "this one", its surroundings or its address.
_AFTER_NAME = lazy_regex(
    r"\((?=[^()]{1,20}店\))|这[个家](?!周|月)|的?(?:周边|附近|周围)|的(?:地址|电话|门票|位置)"
)
_BRANCH = lazy_regex(r"(?:\([^()]{1,20}\))+")
_LEADS_TO_NAME = tuple("去到在从飞住给")
_VENUE = tuple("店馆园院寺宫楼街厅场城村庄湖山塔府巷站坛居殿堂桥门")
_COMMON_VENUES = word_set(
    "酒店 饭店 餐馆 餐厅 饭馆 宾馆 旅馆 商店 商场 公园 医院 车站 地铁站 机场 景点 景区 目的地 出发地"
    " 评分 价格 地址 电话 建议"
)
_SEPARATORS = ("、", ",", "，", "和", "。")


def chinese_names(sentence: str, dialogue: DialogueContext, *, brief: bool) -> Iterator[Span]:
    """Yield the names of a sentence, the most certain first. They may overlap.

    In a `brief` message, less is needed to show that a noun is the user's choice.
    """
    words = segment(sentence)
    yield from (match.span() for match in _CLASS.finditer(sentence))
    copied = _copied(sentence, words, "\n".join(dialogue.replies))
    for start, end in (
        *copied,
        *_framed(sentence, words),
        *_described(sentence, words),
        *_tagged(sentence, words),
        *(_chosen(sentence, words, asked=asks(dialogue.question)) if brief else ()),
    ):
        branch = _BRANCH.match(sentence, end)
        if not _is_no_name(sentence, start, end):
            yield start, branch.end() if branch else end


def _is_no_name(sentence: str, start: int, end: int) -> bool:
    pointed_at = end - start == 2 and sentence.endswith(("这个", "这家"), 0, start)
    return pointed_at or sentence[start:end] in _COMMON_VENUES or sentence.endswith("(", 0, start)


def _is_proper(word: Word) -> bool:
    return word.tag.startswith(_PROPER) and len(word.text) > 1 and word.meaningful and "了" not in word.text


def _is_grammar(word: Word) -> bool:
    return (
        word.tag in ("uj", "ul", "r", "y", "p", "c", "f")
        or word.text.endswith("个")
        or not word.text.isalnum()
        or word.text in CHINESE_STOP_WORDS
    )


def _is_in_name(word: Word) -> bool:
    """Inside a long name, even 都 or 和 is just a character."""
    return not _is_grammar(word) or word.text in ("都", "之", "来", "会", "得")


def _copied(sentence: str, words: tuple[Word, ...], replies: str) -> Iterator[Span]:
    for at, first in enumerate(words):
        run = takewhile(_is_in_name, words[at : at + _LONGEST_NAME])
        copied = [word for word in run if sentence[first.start : word.end] in replies]
        while copied and _is_grammar(copied[-1]):
            copied.pop()
        name = sentence[first.start : copied[-1].end] if copied and not _is_grammar(first) else ""
        listed = name and any(
            f"{before}{name}{after}" in replies for before in "、 " for after in _SEPARATORS
        )
        if len(name) > 1 and (listed or (len(name) > 2 and _sounds_like_name(copied))):
            yield first.start, copied[-1].end


def _sounds_like_name(words: list[Word]) -> bool:
    if words[0].text in _COMMON_VENUES:
        return False
    return any(map(_is_proper, words)) or (words[-1].text.endswith(_VENUE) and len(words[0].text) > 1)


def _framed(sentence: str, words: tuple[Word, ...]) -> Iterator[Span]:
    for frame in _FRAMES:
        for match in frame.finditer(sentence):
            for item in _ITEM.finditer(sentence, *match.span(1)):
                inside = _overlapping(words, item)
                vague = any(
                    word.tag == "r" or (len(word.text) > 1 and word.text in CHINESE_STOP_WORDS)
                    for word in inside
                )
                vague = vague or any(word.text in ("来", "去", "玩") for word in inside[1:])  # a clause
                if not vague and (len(item[0]) > 2 or any(word.tag[0] in "nilj" for word in inside)):
                    yield item.span()


def _chosen(sentence: str, words: tuple[Word, ...], *, asked: bool) -> Iterator[Span]:
    """A clause that is only nouns, after a verb of ordering or as an answer, names the user's choice."""
    for clause in _CHOSEN.finditer(sentence):
        for item in _OWNER_OR_THING.finditer(sentence, *clause.span("what")):
            inside = _overlapping(words, item)
            if any(_is_grammar(word) or word.tag[0] in "dt" for word in inside if word.start >= item.start()):
                continue
            if clause["verb"] or clause["to"]:
                fits = _is_object(inside, may_be_action=clause["to"] == "去")
            else:
                proper = _is_proper(inside[0]) or inside[-1].text.endswith(_VENUE)
                marked = clause["verb"] is not None or clause["end"] or asked or proper
                fits = bool(marked) and all(word.tag[0] in "nijbsq" for word in inside)
            if fits and len(set(item[0])) > 1:
                yield item.span()


def _is_object(words: list[Word], *, may_be_action: bool) -> bool:
    """The segmenter takes a rare name for a verb, but a real verb comes first and has an object."""
    acts = words[0].tag[0] in "va" and (len(words) > 1 or may_be_action)
    return not acts and all(word.tag[0] not in "am" for word in words[1:])


def _overlapping(words: tuple[Word, ...], item: re.Match[str]) -> list[Word]:
    return [word for word in words if word.end > item.start() and word.start < item.end()]


def _described(sentence: str, words: tuple[Word, ...]) -> Iterator[Span]:
    for mark in _AFTER_NAME.finditer(sentence):
        before = [word for word in words if word.end <= mark.start()][-_LONGEST_NAME:]
        name = list(takewhile(_is_in_name, reversed(before)))[::-1]
        while name and (
            _is_grammar(name[0]) or (name[0].tag[0] in "vmdt" and name[0].text[-1] in "下去看查说问家个我订")
        ):
            name.pop(0)
        introduced = (
            bool(name) and name[-1].tag[0] == "n" and sentence.endswith(_LEADS_TO_NAME, 0, name[0].start)
        )
        if (
            name
            and name[-1].end - name[0].start > 1
            and (mark[0] == "(" or introduced or _sounds_like_name(name))
        ):
            yield name[0].start, name[-1].end


def _is_destination(sentence: str, word: Word, *, proper: bool) -> bool:
    if not proper:
        return len(word.text) > 2 and word.text[0] != "一" and sentence.endswith(("去", "飞"), 0, word.start)
    travelled_from = word.tag == "ns" and sentence.startswith(("到", "去", "飞", "\0"), word.end)
    return travelled_from or sentence.endswith(_LEADS_TO_NAME, 0, word.start)


def _tagged(sentence: str, words: tuple[Word, ...]) -> Iterator[Span]:
    """The segmenter takes many short common words for names, so those need a word such as 去 before them."""
    for at, word in enumerate(words):
        proper = _is_proper(word) or (len(word.text) > 3 and word.text.endswith(_VENUE))
        introduced = sentence.endswith(_LEADS_TO_NAME, 0, word.start)
        if proper or (introduced and word.tag[0] == "n" and word.text not in _COMMON_VENUES):
            run = list(takewhile(_is_in_name, words[at : at + _LONGEST_NAME]))
            if venue := next((later for later in reversed(run[1:]) if later.text.endswith(_VENUE)), None):
                yield word.start, venue.end
            elif (proper and len(word.text) > 2) or _is_destination(sentence, word, proper=proper):
                nouns = list(takewhile(lambda later: later.tag[0] in "njs", run))
                yield word.start, (nouns[-1] if nouns else word).end
