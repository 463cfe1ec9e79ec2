"""Takes every string of a call, a view or a page through redaction.

It walks the data and names no field, so it also covers fields that are added later.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache, partial
from typing import Any, Self, TypeVar, cast

from msgspec import Struct, structs

from ctxdbg.capture.recorder.secret_names import SECRET_NAME
from ctxdbg.model import EMPTY_HISTORY, Block, History, Labels, Message, Reply, Request, Store
from ctxdbg.rewrite.redaction.detection import find_contacts, find_secrets
from ctxdbg.rewrite.redaction.personal import USER_NAME
from ctxdbg.rewrite.redaction.shapes import Secret, SecretSpan
from ctxdbg.rewrite.redaction.texts import TextRedactor
from ctxdbg.support.text.json import Json
from ctxdbg.support.text.regex import lazy_regex

T = TypeVar("T")

_FIELDS = {
    Secret.KEY: lazy_regex(rf"(?:{SECRET_NAME})\Z", re.IGNORECASE),
    Secret.USER_ID: lazy_regex(rf"(?:{USER_NAME}|\Auser)\Z", re.IGNORECASE),
}
_LONGEST_PLACEHOLDER = 64
"""A signature up to this length holds no encrypted text, and may be a word that the provider expects."""


class Redactor:
    """Within one redactor, a secret always gets the same stand-in."""

    def __init__(self, find: Callable[[str], Iterable[SecretSpan]], *, replaces_ids: bool) -> None:
        self._texts = TextRedactor(find)
        self._replaces_ids = replaces_ids
        self._ids: dict[str, Secret] = {}
        self.replaced = self._texts.stand_ins.replaced
        """How many different values of each kind were replaced."""

    @classmethod
    def for_secrets(cls, patterns: Sequence[re.Pattern[str]]) -> Self:
        return cls(partial(find_secrets, patterns=patterns), replaces_ids=True)

    @classmethod
    def for_contacts(cls) -> Self:
        """Replace only e-mail addresses and phone numbers, which many applications use as ids."""
        return cls(find_contacts, replaces_ids=False)

    def note_ids(self, labels: Iterable[tuple[str, str]]) -> None:
        """Learn the ids of calls that are not redacted themselves, from each label's name and value."""
        for name, value in labels if self._replaces_ids else ():
            if value and value not in self._ids and (kind := _kind_of(name, value)):
                self._ids[self._texts.learn(value, kind)] = kind

    def redact(self, data: T) -> T:
        """Return a copy of calls or views with stand-ins. Do this before any text is shortened or split."""
        _Walker(self._texts.learn).copy(data)
        rewrite = cache(lambda text, kind: self._texts.redact(text, kind or self._ids.get(text)))
        return cast(T, _Walker(rewrite).copy(data))

    def redact_page(self, page: Json) -> Json:
        """This is the last step before a page is written. It leaves earlier stand-ins as they are."""
        _each_string(page, self._texts.learn)
        return cast(Json, _each_string(page, cache(self._texts.redact_again)))


def _each_string(value: Any, rewrite: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        # The page's script knows its own keys, which are words. A password may be the same word.
        return {
            key if str(key).isalpha() else _each_string(key, rewrite): _each_string(inner, rewrite)
            for key, inner in value.items()
        }
    if isinstance(value, list | tuple):
        return [_each_string(item, rewrite) for item in value]
    return rewrite(value) if type(value) is str else value


class _Walker:
    def __init__(self, rewrite: Callable[[str, Secret | None], str]) -> None:
        self._rewrite = rewrite
        self._store = Store()
        self._histories = {EMPTY_HISTORY: EMPTY_HISTORY}
        self._block = cache(self._new_block)

    def copy(self, value: Any) -> Any:
        if type(value) is str:  # Members of an enum are not trace text.
            return value and self._rewrite(value, None)
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, Block):
            return self._block(value)
        if isinstance(value, History):
            return value.fold(self._histories, self._extended)
        if isinstance(value, dict):
            copied = copy(value)
            copied.clear()
            dict.update(copied, ((self.copy(key), self.copy(inner)) for key, inner in value.items()))
            return copied
        if isinstance(value, list | tuple | set | frozenset):
            return getattr(value, "_make", type(value))(map(self.copy, value))
        if isinstance(value, Struct):
            return self._record(value, value.__struct_fields__, structs.force_setattr)
        if is_dataclass(value):
            return self._record(value, [field.name for field in fields(value)], object.__setattr__)
        return value

    def _record(self, value: Any, names: Iterable[str], set_field: Callable[[Any, str, Any], None]) -> Any:
        copied, labelled = copy(value), self._labelled_fields(value)
        for name in names:
            set_field(copied, name, labelled[name] if name in labelled else self.copy(getattr(value, name)))
        return copied

    def _labelled_fields(self, value: Any) -> dict[str, Any]:
        """Redact the values that are known to be secret from their field's name, such as a user id."""
        match value:
            case Labels():
                user = self._rewrite(value.user, Secret.USER_ID)
                return {"user": user, "fields": tuple(self._json(dict(value.fields)).items())}
            case Request():
                return {"settings": self._json(dict(value.settings))}
            case Reply():
                return {"diagnostics": self._json(dict(value.diagnostics))}
        return {}

    def _extended(self, rewritten: History, _start: History, added: list[Message]) -> History:
        return self._store.extend(rewritten, map(self.copy, added))

    def _new_block(self, block: Block) -> Block:
        signature = block.signature
        if len(signature) > _LONGEST_PLACEHOLDER:  # the provider could still read the secrets in it
            signature = self._rewrite(signature, Secret.SIGNATURE)
        return Block._make(map(self.copy, block._replace(signature="")))._replace(signature=signature)

    def _json(self, value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            return {self.copy(key): self._json(inner, key) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._json(item, field) for item in value]
        if type(value) not in (int, str):
            return value
        text = str(value)
        return value if (new := self._rewrite(text, _kind_of(field, text))) == text else new


@lru_cache(maxsize=4096)
def _kind_of(field: str, value: str) -> Secret | None:
    """A field's name is a label, as it would be in a text."""
    if named := next((kind for kind, names in _FIELDS.items() if names.search(field)), None):
        return named
    label = f'"{field}": "'
    spans = find_secrets(f'{label}{value}"', ())
    return next(
        (kind for start, end, kind in spans if (start, end - start) == (len(label), len(value))), None
    )
