"""`explain`: the list of rules, and the manual of one."""

import json
from itertools import groupby

from ctxdbg.output.terminal.page import Page
from ctxdbg.output.terminal.palette import SEVERITY_STYLES
from ctxdbg.views.manual import Manual, Setting


def print_rule_list(page: Page, manuals: list[Manual]) -> None:
    width = max(len(manual.id) for manual in manuals)
    for group, members in groupby(manuals, lambda manual: manual.group):
        page.line((group.capitalize(), "bold"))
        for manual in members:
            page.paragraph(
                manual.summary, lead=(f"  {manual.id:<{width}}  ", SEVERITY_STYLES[manual.severity])
            )
        page.line()
    page.note("For the details of one rule: ctxdbg explain RULE")


def print_manual(page: Page, manual: Manual) -> None:
    page.line(
        (manual.id, "bold"), "  ", (f"usual severity: {manual.severity}", SEVERITY_STYLES[manual.severity])
    )
    page.paragraph(manual.summary)
    for paragraph in manual.meaning:
        page.line()
        page.paragraph(paragraph)
    for title, text in (("Example", manual.example), ("Fix", manual.fix)):
        page.heading(title)
        page.paragraph(text, lead="  ")
    page.heading("Settings", (f"under [rules.{manual.id}] in ctxdbg.toml", "dim"))
    severity = Setting("severity", json.dumps(manual.severity), "overrides the severity of all its findings")
    for setting in (*manual.settings, severity):
        page.paragraph((setting.meaning, "dim"), lead=f"  {setting.name} = {setting.default}  ")
