"""Makes up the values that stand for secrets.

A stand-in is random, and reveals only the secret's length and punctuation. A hash would not do,
because a phone number's hash can be reversed by trying all numbers.
"""

import string
from collections import Counter
from itertools import count
from random import Random

from ctxdbg.rewrite.redaction.keys import KEY_PREFIX
from ctxdbg.rewrite.redaction.personal import digits_of, normalized_id
from ctxdbg.rewrite.redaction.shapes import Secret
from ctxdbg.support.text.regex import lazy_regex

_PREFIX = lazy_regex(KEY_PREFIX)
_HEX = lazy_regex(r"(?=.*\d)[0-9a-f-]{8,}")
_HANZI = "甲乙丙丁戊己庚辛壬癸子丑寅卯辰巳午未申酉戌亥"
_SUBSCRIBER_DIGITS = 8
"""A phone number is known by its end, which is the same with and without a country code."""
_TRIES = 50


class StandIns:
    def __init__(self) -> None:
        self.replaced: Counter[Secret] = Counter()
        """How many different values of each kind."""
        self._chosen: dict[str, str] = {}
        self._taken: set[str] = set()
        self.issued: set[str] = set()
        """Every stand-in so far, as it was spelled."""
        self._random = Random(0)

    def of(self, kind: Secret, value: str) -> str:
        self.issued.add(stand_in := self._spelled(kind, value))
        return stand_in

    def _spelled(self, kind: Secret, value: str) -> str:
        if kind is Secret.EMAIL:
            return self._email(value.lower())
        if kind in (Secret.PHONE, Secret.CARD):
            digits = digits_of(value)
            kept = max(len(digits) - _SUBSCRIBER_DIGITS, 0) if kind is Secret.PHONE else 1
            new = iter(digits[:kept] + self._alike(kind, digits[kept:]))
            return "".join(next(new) if character.isdecimal() else character for character in value)
        if kind in (Secret.USER_ID, Secret.ID_NUMBER) and value.isascii() and normalized_id(value):
            return _spelled_like(value, self._alike(kind, normalized_id(value)))
        if kind is Secret.IBAN:
            return value[:2] + _spelled_like(value[2:], self._alike(kind, normalized_id(value[2:])))
        prefix = match[0] if kind is Secret.KEY and (match := _PREFIX.match(value)) else ""
        return prefix + self._alike(kind, value[len(prefix) :])

    def _email(self, address: str) -> str:
        if address not in self._chosen:
            self.replaced[Secret.EMAIL] += 1
            names = (f"person{number}@redacted.example" for number in count(self.replaced[Secret.EMAIL]))
            self._chosen[address] = next(
                name for name in names if name != address and name not in self._taken
            )
            self._taken.add(self._chosen[address])
        return self._chosen[address]

    def _alike(self, kind: Secret, value: str) -> str:
        if value not in self._chosen:
            self.replaced[kind] += 1
            letters = "abcdef" if _HEX.fullmatch(value) else string.ascii_lowercase
            for attempt in count():
                # If all stand-ins of this length are in use, make a longer one, so that each stays unique.
                shape = value + "1" * (attempt // _TRIES)
                new = "".join(self._random.choice(_alphabet(character, letters)) for character in shape)
                if new != value and new not in self._taken:
                    break
            self._chosen[value] = new
            self._taken.add(new)
        return self._chosen[value]


def _spelled_like(value: str, characters: str) -> str:
    """Format the new characters with the original value's punctuation and letter case."""
    new = iter(characters)
    spelled = [next(new).upper() if old.isupper() else next(new) if old.isalnum() else old for old in value]
    return "".join([*spelled, *new])


def _alphabet(character: str, letters: str) -> str:
    if character.isdigit():
        return "123456789"  # a leading zero would spoil a JSON number
    if not character.isalpha():
        return character
    if character.isupper():
        return letters.upper()
    return letters if character.islower() else _HANZI
