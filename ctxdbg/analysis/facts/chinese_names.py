"""Names of people, places and things in Chinese text, which has no capitals to show them."""

import re
from collections.abc import Iterator

from ctxdbg.analysis.facts.prose import Span
from ctxdbg.analysis.facts.segments import Word, segment

_PROPER = ("ns", "nr", "nt", "nz")
_EDGE = r"(?=[,，。？?！!、；;\s\0]|$|的|这|那|附近|周边|吧|吗|了|啊|呢)"
_NAME = r"([^,，。？?！!、；;\s\0的]{2,20}?)"
_FRAMES = [
    re.compile(pattern)
    for pattern in (
        r"[“《「]([^”》」\n]{2,20})[”》」]",
        rf"(?:名叫|叫做|(?<=[我家个])叫|名字是|名为){_NAME}{_EDGE}",
        rf"从{_NAME}(?:出发|[打坐乘开][^到去]{{0,4}})?[到去飞]",
        rf"从[^，。到]{{2,30}}到{_NAME}(?:{_EDGE}|(?=[坐乘打怎]))",
        rf"(?<![好小])[吃喝尝](?:一下|点|到)?{_NAME}(?:{_EDGE}|(?=和))",
    )
]
_CLASS = re.compile(r"(?:(?![的是要找家个])[\u3400-\u9fff]){2}型(?!号)|免费|免票")
_BRANCH = re.compile(r"(?:\([^()]{1,20}\))+")


def chinese_names(sentence: str, heard: str) -> Iterator[Span]:
    """Yield the names of a sentence. `heard` is what the assistant said lately, which users copy from."""
    words = segment(sentence)
    for start, end in (*_copied(sentence, words, heard), *_framed(sentence, words), *_tagged(words)):
        branch = _BRANCH.match(sentence, end)
        yield start, branch.end() if branch else end
    yield from (match.span() for match in _CLASS.finditer(sentence))


def _is_proper(word: Word) -> bool:
    return word.tag.startswith(_PROPER) and len(word.text) > 1 and word.meaningful


def _copied(sentence: str, words: tuple[Word, ...], heard: str) -> Iterator[Span]:
    for run in _runs(words):
        for first in range(len(run)):
            copied = [word for word in run[first:] if sentence[run[first].start : word.end] in heard]
            if copied and (any(map(_is_proper, copied)) or copied[-1].end - copied[0].start > 4):
                yield copied[0].start, copied[-1].end
                break


def _framed(sentence: str, words: tuple[Word, ...]) -> Iterator[Span]:
    for frame in _FRAMES:
        for match in frame.finditer(sentence):
            inside = [word for word in words if word.end > match.start(1) and word.start < match.end(1)]
            if any(word.meaningful for word in inside) and not any(word.tag == "r" for word in inside):
                yield match.span(1)


def _tagged(words: tuple[Word, ...]) -> Iterator[Span]:
    for run in _runs(words):
        nouns = [word for word in run if word.tag.startswith("n")]
        if any(map(_is_proper, nouns)):
            yield nouns[0].start, nouns[-1].end


def _runs(words: tuple[Word, ...]) -> Iterator[list[Word]]:
    run: list[Word] = []
    for word in words:
        if word.meaningful and len(run) < 12:
            run.append(word)
        elif run:
            yield run
            run = []
    if run:
        yield run
