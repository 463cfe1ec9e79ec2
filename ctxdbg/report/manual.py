"""A rule's manual, from its docstring and its settings: for `explain` and for the docs."""

import dataclasses
import inspect
import json
import re
from itertools import groupby
from typing import NamedTuple

from ctxdbg.model import Severity
from ctxdbg.report.page import Page
from ctxdbg.report.palette import SEVERITY_STYLES
from ctxdbg.rules import Rule
from ctxdbg.text.json import Json

_EXAMPLE = "Example:"
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


class Setting(NamedTuple):
    name: str
    default: str
    """As TOML spells it."""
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


def manual_of(rule: type[Rule]) -> Manual:
    summary, *paragraphs = (
        " ".join(text.split()) for text in _PARAGRAPH_BREAK.split(inspect.getdoc(rule) or "")
    )
    example = " ".join(
        text.removeprefix(_EXAMPLE).strip() for text in paragraphs if text.startswith(_EXAMPLE)
    )
    return Manual(
        id=rule.id,
        group=rule.group(),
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


def manual_json(manual: Manual) -> Json:
    settings = [setting._asdict() | {"default": json.loads(setting.default)} for setting in manual.settings]
    return manual._asdict() | {"meaning": "\n\n".join(manual.meaning), "settings": settings}


def print_rule_list(page: Page, manuals: list[Manual]) -> None:
    width = max(len(manual.id) for manual in manuals)
    for group, members in groupby(manuals, lambda manual: manual.group):
        page.line((group.capitalize(), "bold"))
        for manual in members:
            page.paragraph(
                manual.summary, lead=(f"  {manual.id:<{width}}  ", SEVERITY_STYLES[manual.severity])
            )
        page.line()
    page.line(("ctxdbg explain RULE prints a rule's manual.", "dim"))


def print_manual(page: Page, manual: Manual) -> None:
    page.line((manual.id, "bold"), "  ", (f"usually: {manual.severity}", SEVERITY_STYLES[manual.severity]))
    page.paragraph(manual.summary)
    for paragraph in manual.meaning:
        page.line()
        page.paragraph(paragraph)
    for title, text in (("Example", manual.example), ("Fix", manual.fix)):
        page.heading(title)
        page.paragraph(text, lead="  ")
    page.heading("Settings", (f"under [rules.{manual.id}] in ctxdbg.toml", "dim"))
    severity = Setting("severity", json.dumps(manual.severity), "gives all its findings one severity")
    for setting in (*manual.settings, severity):
        page.paragraph((setting.meaning, "dim"), lead=f"  {setting.name} = {setting.default}  ")
