"""The shorter ways to write a name: NYC, Vegas, Philly, 招行, 静安."""

import re
import unicodedata
from collections import defaultdict

from ctxdbg.support.text.regex import lazy_regex

_LATIN_NAME = lazy_regex(r"\b[A-ZÀ-Þ][\w'-]{0,30}(?:(?: |(?<=\b[A-Z])\.)[A-ZÀ-Þ][\w'-]{0,30}){0,5}")
_OPENS_SENTENCE = lazy_regex(r"(?:^|[.!?] |\n)$")
# Chinese has no spaces, so two characters are a name only where they stand alone, as a field's value does.
_CHINESE_FIELD = lazy_regex(
    r"(?:(?<![\u3400-\u9fff])|(?<=[是为]))((?:(?![是为])[\u3400-\u9fff]){2,8})(?!\w|\"?:)"
)
_PER_INITIAL = 200


class Nicknames:
    """The names in a text. They can be matched with longer or shorter spellings."""

    def __init__(self, text: str) -> None:
        names = _CHINESE_FIELD.findall(text) + [
            name[0]
            for name in _LATIN_NAME.finditer(text)
            if " " in name[0] or not _OPENS_SENTENCE.search(text[max(0, name.start() - 2) : name.start()])
        ]
        self._by_initial: defaultdict[str, list[list[str]]] = defaultdict(list)
        for words in filter(None, map(_words, dict.fromkeys(names))):
            for initial in {words[0][0], words[-1][0]}:
                self._by_initial[initial.lower()].append(words)

    def include(self, name: str) -> bool:
        # Someone who types "atl" means ATL.
        words = _words(name.upper() if len(name) <= 3 else name)
        initials = {letter.lower() for word in words for letter in word[: 1 if word.isascii() else 2]}
        others = (other for initial in initials for other in self._by_initial.get(initial, ())[:_PER_INITIAL])
        return any(_shortens(words, other) or _shortens(other, words) for other in others)


def _words(name: str) -> list[str]:
    unaccented = re.sub(r"[\u0300-\u036f.']", "", unicodedata.normalize("NFKD", re.split("[(,]", name)[0]))
    return unaccented.split()


def _shortens(short: list[str], long: list[str]) -> bool:
    brief, full = "".join(short).lower(), "".join(long).lower()
    if brief == full or len(brief) < 2:
        return brief == full
    if not brief.isascii():
        contracted = 2 * len(brief) >= len(full) and brief[0] == full[0] and _is_drawn_from(brief, full)
        return contracted or brief == full[1:]  # the segmenter may have glued a verb to it
    if len(brief) <= 3:
        return short[0].isupper() and _is_code_for(brief, [word.lower() for word in long])
    if len(long) > 1:  # Delta, Vegas, San Fran
        return len(brief) > 4 and (full.startswith(brief) or brief == long[-1].lower())
    return len(short) == 1 and len(full) > 6 and brief[:3] == full[:3] and bool(re.search("y$|-", brief))


def _is_code_for(code: str, words: list[str]) -> bool:
    if len(words) > 1:
        return code[:2] == words[0][0] + words[1][0]
    return (
        len(code) == 3 and len(words[0]) > 5 and code[:2] == words[0][:2] and _is_drawn_from(code, words[0])
    )


def _is_drawn_from(short: str, long: str) -> bool:
    letters = iter(long)
    return all(letter in letters for letter in short)
