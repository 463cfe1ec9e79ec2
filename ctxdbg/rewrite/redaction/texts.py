"""Redacts texts. A value that is a secret in one place is replaced in every other place too."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator

from ctxdbg.rewrite.redaction.escapes import Unescaped
from ctxdbg.rewrite.redaction.personal import bare, digits_of
from ctxdbg.rewrite.redaction.shapes import Found, Secret
from ctxdbg.rewrite.redaction.stand_ins import StandIns
from ctxdbg.support.text.regex import lazy_regex

_WORD = lazy_regex(r"[A-Za-z0-9]++|[^\x00-\x7f]")
_IDENTIFIER = lazy_regex(r"[A-Za-z0-9]++(?:[_-][A-Za-z0-9]++)*+")
_DISTINCT = lazy_regex(r"(?=.{6})(?:\D*+\d){4}")
"""With so many digits, an identifier is the same one in any letter case and with any hyphens."""
_LONGEST_FOLLOWED = 300
_SHORTEST_FOLLOWED_WORD = 6
# As an id or a password these say nothing about anyone, and as words they are everywhere.
_COMMONPLACE = lazy_regex(
    r".|\d{2,4}|[a-z]{2}|user|default|anonymous|unknown|none|null|test|admin|guest|system|main|true|false"
    r"|password|secret|token|string|required",
    re.IGNORECASE,
)
_LABELLED_NUMBER = lazy_regex(
    r"(?:user|customer|用户|chat|session|thread|conv(?:ersation)?)[ _:=：#-]{0,3}(\d{1,4})(?!\d)",
    re.IGNORECASE,
)
_CUT_SHORT = lazy_regex(r"(?<![\w.+@-])[\w.+@-]{6,300}+(?=…)", re.ASCII)


class TextRedactor:
    """Call `study` on every text first, then `redact`."""

    def __init__(self, find: Callable[[str], Iterable[Found]]) -> None:
        self.stand_ins = StandIns()
        self._find = find
        self._found: dict[str, list[Found]] = {}
        self._known: dict[str, Secret] = {}
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        """The lengths of the known values that start with a word."""
        self._bare: dict[str, Secret] = {}
        self._short_ids: set[str] = set()
        self._sorted_known: list[str] = []

    def study(self, raw: str, kind: Secret | None = None) -> str:
        """Note a text's secrets, and return it as it is. With a `kind`, all of it is one."""
        if raw not in self._found:
            text = Unescaped(raw).text
            self._found[raw] = list(self._find(text))
            for start, end, found_kind in self._found[raw]:
                self._follow(text[start:end], found_kind)
        if kind and not self._is_one_secret(raw):
            self._follow(raw, kind)
        return raw

    def redact(self, raw: str, kind: Secret | None = None) -> str:
        if kind and raw and not self._is_one_secret(raw):
            return self.stand_ins.of(kind, raw)
        return self._replaced(raw, ())

    def redact_again(self, raw: str) -> str:
        """Redact a text that may already hold stand-ins, and leave those as they are."""
        return self._replaced(raw, self.stand_ins.issued)

    def _replaced(self, raw: str, spared: Container[str]) -> str:
        view = Unescaped(raw)
        finds = _disjoint([*self._found[raw], *self._mentions(view.text), *self._cut_short(view.text)])
        values = ((find, view.text[find.start : find.end]) for find in finds)
        return view.edited(
            (start, end, self.stand_ins.of(kind, value))
            for (start, end, kind), value in values
            if value not in spared
        )

    def _is_one_secret(self, raw: str) -> bool:
        """A user id may be an e-mail address or a phone number, and then has the stand-in of one."""
        return any(end - start == len(raw) for start, end, _ in self._found[raw])

    def _follow(self, value: str, kind: Secret) -> None:
        if kind is Secret.USER_ID and value.isdecimal():
            self._short_ids.add(value)
        if kind is Secret.PATTERN or len(value) > _LONGEST_FOLLOWED or _COMMONPLACE.fullmatch(value):
            return
        if (
            kind is Secret.KEY
            and value.isascii()
            and value.isalpha()
            and len(value) < _SHORTEST_FOLLOWED_WORD
        ):
            return
        if kind is not Secret.KEY and kind is not Secret.EMAIL and _DISTINCT.match(bare(value)):
            self._bare.setdefault(bare(value), kind)
        digits = digits_of(value) if kind in (Secret.PHONE, Secret.CARD) else ""
        for spelling in (value, digits, digits[-10:]):
            if word := _WORD.match(spelling):
                self._known.setdefault(spelling, kind)
                self._lengths[word[0]].add(len(spelling))

    def _cut_short(self, text: str) -> Iterator[Found]:
        """Find the start of a known value in a message that shortened it, such as `alexandra.mont…`."""
        for word in _CUT_SHORT.finditer(text) if "…" in text else ():
            if len(self._sorted_known) != len(self._known):
                self._sorted_known = sorted(self._known)
            place = bisect_left(self._sorted_known, word[0])
            if any(known.startswith(word[0]) for known in self._sorted_known[place : place + 1]):
                yield Found(*word.span(), Secret.PATTERN)

    def _mentions(self, text: str) -> Iterator[Found]:
        for labelled in _LABELLED_NUMBER.finditer(text) if self._short_ids else ():
            if labelled[1] in self._short_ids:
                yield Found(*labelled.span(1), Secret.USER_ID)
        for identifier in _IDENTIFIER.finditer(text) if self._bare else ():
            if not identifier[0].isalpha() and (respelled := self._bare.get(bare(identifier[0]))):
                yield Found(*identifier.span(), respelled)
        if not self._known or self._lengths.keys().isdisjoint(_WORD.findall(text)):
            return
        for word in _WORD.finditer(text):
            for length in self._lengths.get(word[0], ()):
                start, end = word.start(), word.start() + length
                seam = text[end - 1 : end + 1]
                inside_word = len(seam) == 2 and seam.isascii() and seam.isalnum()
                if end <= len(text) and not inside_word and (kind := self._known.get(text[start:end])):
                    yield Found(start, end, kind)


def _disjoint(finds: list[Found]) -> list[Found]:
    """Of two finds that overlap, the earlier and longer wins, and what sticks out is replaced as well."""
    order = list(Secret)
    kept: list[Found] = []
    for find in sorted(finds, key=lambda find: (find.start, -find.end, order.index(find.kind))):
        done = kept[-1].end if kept else 0
        if find.start >= done:
            kept.append(find)
        elif find.end > done:
            kept.append(Found(done, find.end, Secret.PATTERN))
    return kept
