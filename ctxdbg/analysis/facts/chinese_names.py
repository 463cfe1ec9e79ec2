"""Names of people, places and kinds of thing in Chinese text, which has no capitals to show them."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ctxdbg.analysis.facts.prose import Span
from ctxdbg.analysis.facts.segments import Word, segment
from ctxdbg.analysis.facts.setting import Setting
from ctxdbg.analysis.facts.words import CHINESE_STOP_WORDS

_LONGEST_NAME = 14  # in words
_PROPER = ("ns", "nr", "nt", "nz")
_LIST = r"([^,，。？?！!；;\s\0的]{2,40}?)"
_EDGE = r"(?=[,，。？?！!；;\s\0]|$|的|这|那|附近|周边|[吧吗了啊呢呀])"
_FRAMES = [
    re.compile(pattern)
    for pattern in (
        r"[“《「]([^”》」\n]{2,20})[”》」]",
        rf"(?:名叫|叫做|(?<=[我家个])叫(?![醒车])|名字是|名为|就去){_LIST}{_EDGE}",
        rf"从{_LIST}(?:出发|[打坐乘开][^到去]{{0,4}})?[到去飞]",
        rf"从[^，。到]{{2,30}}到{_LIST}(?:{_EDGE}|(?=[坐乘打怎]))",
        rf"(?<![好小])(?:吃|喝|品尝|尝尝)(?![完过饭喝住的点个得了])(?:一下|到)?{_LIST}{_EDGE}",
        rf"(?<![没还所只])有(?![没点些个名])(?:卖)?{_LIST}(?=的[^\0]|这[^,，。]?[道个样种款]|[,，、]?\0)",
    )
]
_ITEM = re.compile(r"(?:(?!还有|以及|[、和与及]).){2,}")
_CLASS = re.compile(r"(?:(?![的是要找家个么])[\u3400-\u9fff]){2}(?<![类车机户房模典])型(?!号)|免费|免票")
_BRANCH = re.compile(r"(?:\([^()]{1,20}\))+")
_LEADS_TO_NAME = tuple("去到在从飞住给")
_VENUE = tuple("店馆园院寺宫楼街厅场城村庄湖山塔府巷站")
_SEPARATORS = ("、", ",", "，", "和", "。")


def chinese_names(sentence: str, setting: Setting) -> Iterator[Span]:
    """Yield the names of a sentence, the surest first. They may overlap."""
    words = segment(sentence)
    copied = _copied(sentence, words, "\n".join(setting.replies))
    classes = (match.span() for match in _CLASS.finditer(sentence))
    for start, end in (
        *classes,
        *copied,
        *_branches(sentence, words),
        *_framed(sentence, words),
        *_tagged(sentence, words),
    ):
        branch = _BRANCH.match(sentence, end)
        yield start, branch.end() if branch else end


def _is_proper(word: Word) -> bool:
    return word.tag.startswith(_PROPER) and len(word.text) > 1 and word.meaningful


def _may_be_in_name(word: Word) -> bool:
    is_grammar = word.tag in ("uj", "ul", "r", "y", "p", "c") or not word.text.isalnum()
    return not is_grammar and word.text not in CHINESE_STOP_WORDS


def _copied(sentence: str, words: tuple[Word, ...], heard: str) -> Iterator[Span]:
    for at, first in enumerate(words):
        run = takewhile(_may_be_in_name, words[at : at + _LONGEST_NAME])
        copied = [word for word in run if sentence[first.start : word.end] in heard]
        name = sentence[first.start : copied[-1].end] if copied else ""
        listed = any(f"{before}{name}{after}" in heard for before in ("、", " ") for after in _SEPARATORS)
        if len(name) > 1 and (listed or (len(name) > 2 and _sounds_like_name(copied))):
            yield first.start, copied[-1].end


def _sounds_like_name(words: list[Word]) -> bool:
    return any(map(_is_proper, words)) or (words[-1].text.endswith(_VENUE) and len(words[0].text) > 1)


def _branches(sentence: str, words: tuple[Word, ...]) -> Iterator[Span]:
    """What stands before "(王府井店)" is a name."""
    for branch in _BRANCH.finditer(sentence):
        before = [word for word in words if word.end <= branch.start()][-_LONGEST_NAME:]
        if branch[0][-2] in _VENUE and (name := list(takewhile(_may_be_in_name, reversed(before)))):
            yield name[-1].start, branch.start()


def _framed(sentence: str, words: tuple[Word, ...]) -> Iterator[Span]:
    for frame in _FRAMES:
        for match in frame.finditer(sentence):
            for item in _ITEM.finditer(sentence, *match.span(1)):
                inside = [word for word in words if word.end > item.start() and word.start < item.end()]
                vague = any(word.tag == "r" or word.text in CHINESE_STOP_WORDS for word in inside)
                if not vague and any(word.meaningful for word in inside):
                    yield item.span()


def _tagged(sentence: str, words: tuple[Word, ...]) -> Iterator[Span]:
    """The segmenter takes many short common words for names, so those need a word such as 去 before them."""
    for at, word in enumerate(words):
        if _is_proper(word) or (len(word.text) > 3 and word.text.endswith(_VENUE)):
            nouns = list(
                takewhile(lambda one: one.tag[0] in "njs" and one.meaningful, words[at : at + _LONGEST_NAME])
            )
            end = nouns[-1].end if nouns else word.end
            introduced = sentence.endswith(_LEADS_TO_NAME, 0, word.start)
            if introduced or len(word.text) > 2 or (len(nouns) > 1 and sentence.endswith(_VENUE, 0, end)):
                yield word.start, end
