"""Redacts texts. A value that is a secret in one place is replaced in every other place too."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ctxdbg.rewrite.redaction.escapes import Unescaped
from ctxdbg.rewrite.redaction.finding import find_secrets
from ctxdbg.rewrite.redaction.personal import bare, digits_of
from ctxdbg.rewrite.redaction.shapes import Found, Secret
from ctxdbg.rewrite.redaction.stand_ins import StandIns

_WORD = re.compile(r"[A-Za-z0-9]++|[^\x00-\x7f]")
_IDENTIFIER = re.compile(r"[A-Za-z0-9]++(?:[_-][A-Za-z0-9]++)*+")
_DISTINCT = re.compile(r"(?=.{6})(?:\D*+\d){4}")
"""With so many digits, an identifier is the same one in any letter case and with any hyphens."""
_LONGEST_FOLLOWED = 300
# As an id or a password these say nothing about anyone, and as words they are everywhere.
_COMMONPLACE = re.compile(
    r".|\d{2,4}|[a-z]{2}|user|default|anonymous|unknown|none|null|test|admin|guest|system|main|true|false"
    r"|password|secret|token|string|required",
    re.IGNORECASE,
)
_LABELLED_NUMBER = re.compile(
    r"(?:user|customer|用户|chat|session|thread|conv(?:ersation)?)[ _:=：#-]{0,3}(\d{1,4})(?!\d)",
    re.IGNORECASE,
)


class TextRedactor:
    """Call `study` on every text first, then `redact`."""

    def __init__(self, patterns: Sequence[re.Pattern[str]]) -> None:
        self.stand_ins = StandIns()
        self._patterns = patterns
        self._found: dict[str, list[Found]] = {}
        self._known: dict[str, Secret] = {}
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        """The lengths of the known values that start with a word."""
        self._bare: dict[str, Secret] = {}
        self._short_ids: set[str] = set()
        self._redacted: dict[str, str] = {}

    def study(self, raw: str, kind: Secret | None = None) -> str:
        """Note a text's secrets, and return it as it is. With a `kind`, all of it is one."""
        if raw not in self._found:
            text = Unescaped(raw).text
            self._found[raw] = list(find_secrets(text, self._patterns))
            for start, end, found_kind in self._found[raw]:
                self._follow(text[start:end], found_kind)
        if kind and not self._found[raw]:
            self._follow(raw, kind)
        return raw

    def redact(self, raw: str, kind: Secret | None = None) -> str:
        if kind and raw and not self._is_one_secret(raw):
            return self.stand_ins.of(kind, raw)
        if raw not in self._redacted:
            view = Unescaped(raw)
            found = _disjoint([*self._found[raw], *self._mentions(view.text)])
            self._redacted[raw] = view.edited(
                (start, end, self.stand_ins.of(one, view.text[start:end])) for start, end, one in found
            )
        return self._redacted[raw]

    def _is_one_secret(self, raw: str) -> bool:
        """A user id may be an e-mail address or a phone number, and then has the stand-in of one."""
        return any(end - start == len(raw) for start, end, _ in self._found[raw])

    def _follow(self, value: str, kind: Secret) -> None:
        if kind is Secret.USER_ID and value.isdecimal():
            self._short_ids.add(value)
        if kind is Secret.PATTERN or len(value) > _LONGEST_FOLLOWED or _COMMONPLACE.fullmatch(value):
            return
        if kind is not Secret.KEY and kind is not Secret.EMAIL and _DISTINCT.match(bare(value)):
            self._bare.setdefault(bare(value), kind)
        digits = digits_of(value) if kind in (Secret.PHONE, Secret.CARD) else ""
        for spelling in (value, digits, digits[-10:]):
            if word := _WORD.match(spelling):
                self._known.setdefault(spelling, kind)
                self._lengths[word[0]].add(len(spelling))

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


def _disjoint(found: list[Found]) -> list[Found]:
    """Of two finds that overlap, the earlier and longer wins, and what sticks out is replaced as well."""
    order = list(Secret)
    kept: list[Found] = []
    for one in sorted(found, key=lambda one: (one.start, -one.end, order.index(one.kind))):
        done = kept[-1].end if kept else 0
        if one.start >= done:
            kept.append(one)
        elif one.end > done:
            kept.append(Found(done, one.end, Secret.PATTERN))
    return kept
