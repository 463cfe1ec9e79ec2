"""Takes every string of a call through the redactor."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from ctxdbg.capture.recorder.secret_names import SECRET_NAME
from ctxdbg.model import EMPTY_HISTORY, Block, Call, History, Labels, Message, Reply, Snapshot, Store
from ctxdbg.rewrite.redaction.finding import find_secrets
from ctxdbg.rewrite.redaction.personal import USER_NAME
from ctxdbg.rewrite.redaction.shapes import Found, Secret
from ctxdbg.rewrite.redaction.texts import TextRedactor

_FIELDS = {
    Secret.KEY: re.compile(rf"(?:{SECRET_NAME})\Z", re.IGNORECASE),
    Secret.USER_ID: re.compile(rf"(?:{USER_NAME}|\Auser)\Z", re.IGNORECASE),
}
_LONGEST_PLACEHOLDER = 64
"""A signature up to this length holds no encrypted text, and may be a word that the provider knows."""


class Redactor:
    """A secret gets the same stand-in in all that passes through one of these."""

    def __init__(self, patterns: Sequence[re.Pattern[str]]) -> None:
        self._texts = TextRedactor(patterns)
        self.replaced = self._texts.stand_ins.replaced
        """How many different values of each kind."""

    def calls(self, calls: Sequence[Call]) -> list[Call]:
        studying = _Rewriter(self._texts.study)
        for call in calls:
            studying.call(call)
        return list(map(_Rewriter(self._texts.redact).call, calls))

    def values(self, value: Any) -> Any:
        """Redact the strings in plain data."""
        _each_string(value, self._texts.study)
        return _each_string(value, self._texts.redact)

    def note(self, secret: str, kind: Secret) -> None:
        self._texts.study(secret, kind)


def _each_string(value: Any, rewrite: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _each_string(inner, rewrite) for key, inner in value.items()}
    if isinstance(value, list):
        return [_each_string(item, rewrite) for item in value]
    return rewrite(value) if isinstance(value, str) else value


class _Rewriter:
    def __init__(self, rewrite: Callable[[str, Secret | None], str]) -> None:
        self._rewrite = rewrite
        self._store = Store()
        self._histories = {EMPTY_HISTORY: EMPTY_HISTORY}
        self._blocks = cache(lambda blocks: tuple(map(self._block, blocks)))

    def call(self, call: Call) -> Call:
        request, snapshot = call.request, call.request.snapshot
        labels = self._labels(call.labels)
        head = self._blocks(snapshot.tools), self._blocks(snapshot.instructions)
        request = replace(
            request,
            snapshot=Snapshot(*head, snapshot.history.fold(self._histories, self._extended)),
            model=self._text(request.model),
            settings=self._json(dict(request.settings)),
        )
        reply = self._reply(call.reply)
        return replace(call, request=request, reply=reply, labels=labels, url=self._text(call.url))

    def _text(self, text: str) -> str:
        return self._rewrite(text, None)

    def _labels(self, labels: Labels) -> Labels:
        names = ("session", "group", "run", "agent", "parent_agent", "step", "task")
        texts: dict[str, Any] = {name: self._text(getattr(labels, name)) for name in names}
        texts["fields"] = tuple(self._json(dict(labels.fields)).items())
        return replace(labels, user=self._rewrite(labels.user, Secret.USER_ID), **texts)

    def _reply(self, reply: Reply) -> Reply:
        error = reply.error
        return replace(
            reply,
            blocks=reply.blocks and self._blocks(reply.blocks),
            error=error and replace(error, message=self._text(error.message), type=self._text(error.type)),
            id=self._text(reply.id),
            model=self._text(reply.model),
            diagnostics=self._json(dict(reply.diagnostics)),
        )

    def _extended(self, rewritten: History, _start: History, added: list[Message]) -> History:
        messages = (m._replace(blocks=self._blocks(m.blocks), name=self._text(m.name)) for m in added)
        return self._store.extend(rewritten, messages)

    def _block(self, block: Block) -> Block:
        signature = block.signature
        if len(signature) > _LONGEST_PLACEHOLDER:  # the provider could still read the secrets in it
            signature = self._rewrite(signature, Secret.SIGNATURE)
        text, name, call_id = map(self._text, (block.text, block.name, block.call_id))
        return block._replace(text=text, name=name, call_id=call_id, signature=signature)

    def _json(self, value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            return {self._text(key): self._json(inner, key) for key, inner in value.items()}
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
    whole = Found(len(label), len(label) + len(value), Secret.KEY)
    return Secret.KEY if whole in find_secrets(f'{label}{value}"', ()) else None
