"""Redacts texts. A value that is a secret in one place is replaced in every other place too."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator

from ctxdbg.rewrite.redaction.escapes import Unescaped
from ctxdbg.rewrite.redaction.personal import digits_of, normalized_id
from ctxdbg.rewrite.redaction.shapes import Secret, SecretSpan
from ctxdbg.rewrite.redaction.stand_ins import StandIns
from ctxdbg.support.text.regex import lazy_regex

_WORD = lazy_regex(r"[A-Za-z0-9]++|[^\x00-\x7f]")
_IDENTIFIER = lazy_regex(r"[A-Za-z0-9]++(?:[_-][A-Za-z0-9]++)*+")
_DISTINCT = lazy_regex(r"(?=.{6})(?:\D*+\d){4}")
"""An identifier with this many digits is matched whatever its letter case and hyphens."""
_LONGEST_REMEMBERED = 300
_SHORTEST_REMEMBERED_WORD = 6
# These are replaced only after a label. Elsewhere they are nearly always ordinary words.
_COMMON_WORD = lazy_regex(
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
    """Call `learn` on every text first, then `redact`."""

    def __init__(self, find: Callable[[str], Iterable[SecretSpan]]) -> None:
        self.stand_ins = StandIns()
        self._find = find
        self._spans: dict[str, list[SecretSpan]] = {}
        self._known: dict[str, Secret] = {}
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        """The lengths of the known values that start with a word."""
        self._normalized_ids: dict[str, Secret] = {}
        self._short_ids: set[str] = set()
        self._sorted_known: list[str] = []

    def learn(self, raw: str, kind: Secret | None = None) -> str:
        """Remember a text's secrets, and return it unchanged. With a `kind`, the whole text is a secret."""
        if raw not in self._spans:
            text = Unescaped(raw).text
            self._spans[raw] = list(self._find(text))
            for start, end, span_kind in self._spans[raw]:
                self._remember(text[start:end], span_kind)
        if kind and not self._is_whole_secret(raw):
            self._remember(raw, kind)
        return raw

    def redact(self, raw: str, kind: Secret | None = None) -> str:
        if kind and raw and not self._is_whole_secret(raw):
            return self.stand_ins.of(kind, raw)
        return self._replaced(raw, ())

    def redact_again(self, raw: str) -> str:
        """Redact a text that may already hold stand-ins, and leave those as they are."""
        return self._replaced(raw, self.stand_ins.issued)

    def remove(self, raw: str) -> str:
        view = Unescaped(raw)
        return view.edited((start, end, "<removed>") for start, end, _ in self._secrets(raw, view.text))

    def _secrets(self, raw: str, text: str) -> list[SecretSpan]:
        return _disjoint([*self._spans[raw], *self._mentions(text), *self._cut_short(text)])

    def _replaced(self, raw: str, keep: Container[str]) -> str:
        view = Unescaped(raw)
        values = ((span, view.text[span.start : span.end]) for span in self._secrets(raw, view.text))
        return view.edited(
            (start, end, self.stand_ins.of(kind, value))
            for (start, end, kind), value in values
            if value not in keep
        )

    def _is_whole_secret(self, raw: str) -> bool:
        """A user id may be an e-mail address or a phone number, and then has the stand-in of one."""
        return any(end - start == len(raw) for start, end, _ in self._spans[raw])

    def _remember(self, value: str, kind: Secret) -> None:
        if kind is Secret.USER_ID and value.isdecimal():
            self._short_ids.add(value)
        if kind is Secret.PATTERN or len(value) > _LONGEST_REMEMBERED or _COMMON_WORD.fullmatch(value):
            return
        if (
            kind is Secret.KEY
            and value.isascii()
            and value.isalpha()
            and len(value) < _SHORTEST_REMEMBERED_WORD
        ):
            return
        if kind is not Secret.KEY and kind is not Secret.EMAIL and _DISTINCT.match(normalized_id(value)):
            self._normalized_ids.setdefault(normalized_id(value), kind)
        digits = digits_of(value) if kind in (Secret.PHONE, Secret.CARD) else ""
        for spelling in (value, digits, digits[-10:]):
            if word := _WORD.match(spelling):
                self._known.setdefault(spelling, kind)
                self._lengths[word[0]].add(len(spelling))

    def _cut_short(self, text: str) -> Iterator[SecretSpan]:
        """Find the start of a known value in a message that shortened it, such as `alexandra.mont…`."""
        for word in _CUT_SHORT.finditer(text) if "…" in text else ():
            if len(self._sorted_known) != len(self._known):
                self._sorted_known = sorted(self._known)
            place = bisect_left(self._sorted_known, word[0])
            if any(known.startswith(word[0]) for known in self._sorted_known[place : place + 1]):
                yield SecretSpan(*word.span(), Secret.PATTERN)

    def _mentions(self, text: str) -> Iterator[SecretSpan]:
        for labelled in _LABELLED_NUMBER.finditer(text) if self._short_ids else ():
            if labelled[1] in self._short_ids:
                yield SecretSpan(*labelled.span(1), Secret.USER_ID)
        for identifier in _IDENTIFIER.finditer(text) if self._normalized_ids else ():
            if not identifier[0].isalpha() and (
                respelled := self._normalized_ids.get(normalized_id(identifier[0]))
            ):
                yield SecretSpan(*identifier.span(), respelled)
        if not self._known or self._lengths.keys().isdisjoint(_WORD.findall(text)):
            return
        for word in _WORD.finditer(text):
            for length in self._lengths.get(word[0], ()):
                start, end = word.start(), word.start() + length
                boundary = text[end - 1 : end + 1]
                inside_word = len(boundary) == 2 and boundary.isascii() and boundary.isalnum()
                if end <= len(text) and not inside_word and (kind := self._known.get(text[start:end])):
                    yield SecretSpan(start, end, kind)


def _disjoint(spans: list[SecretSpan]) -> list[SecretSpan]:
    """If spans overlap, keep the earlier and longer one, and also the rest of the other."""
    order = list(Secret)
    kept: list[SecretSpan] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end, order.index(span.kind))):
        done = kept[-1].end if kept else 0
        if span.start >= done:
            kept.append(span)
        elif span.end > done:
            kept.append(SecretSpan(done, span.end, Secret.PATTERN))
    return kept
