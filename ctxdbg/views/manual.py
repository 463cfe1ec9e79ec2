"""`explain`: a rule's manual, from its docstring and its settings."""

import dataclasses
import inspect
import json
from typing import Any, NamedTuple

from ctxdbg.model import Severity
from ctxdbg.rules import Rule
from ctxdbg.support.text.regex import lazy_regex

_EXAMPLE = "Example:"
_PARAGRAPH_BREAK = lazy_regex(r"\n\s*\n")


class Setting(NamedTuple):
    name: str
    default: str
    """The value as it is written in TOML."""
    meaning: str


class Manual(NamedTuple):
    id: str
    group: str
    severity: Severity
    summary: str
    meaning: list[str]
    example: str
    fix: str
    settings: list[Setting]


def manual_of(rule: type[Rule[Any]]) -> Manual:
    summary, *paragraphs = (
        " ".join(text.split()) for text in _PARAGRAPH_BREAK.split(inspect.getdoc(rule) or "")
    )
    example = " ".join(
        text.removeprefix(_EXAMPLE).strip() for text in paragraphs if text.startswith(_EXAMPLE)
    )
    return Manual(
        id=rule.id,
        group=rule.group,
        severity=rule.severity,
        summary=summary,
        meaning=[text for text in paragraphs if not text.startswith(_EXAMPLE)],
        example=example[:1].upper() + example[1:],
        fix=rule.fix,
        settings=[
            Setting(field.name, json.dumps(field.default), field.metadata["meaning"])
            for field in dataclasses.fields(rule)
        ],
    )
