"""The part of `diff` that lists the facts lost, changed and carried over."""

from ctxdbg.report.page import Page
from ctxdbg.report.palette import SEVERITY_SIGNS, SEVERITY_STYLES
from ctxdbg.text.display import listed, quote
from ctxdbg.views.diff import FactChangesView
from ctxdbg.views.facts import FactView

_MOST_LISTED = 6


def print_fact_changes(page: Page, changes: FactChangesView, turn: int, *, full: bool) -> None:
    binding = [fact for fact in changes.lost if fact.binding]
    for fact in binding:
        if finding := changes.findings.get(fact.value):
            style = SEVERITY_STYLES[finding.severity]
            page.paragraph(
                (f"{finding.rule}  ", style),
                f"{quote(fact.wording, 80)}, said at turn {fact.stated.number},",
                f" is in no block of turn {turn}",
                lead=(f"{SEVERITY_SIGNS[finding.severity]} ", style),
            )
    changed = [f"{quote(fact.replaces)} → {quote(fact.value)}" for fact in changes.changed if fact.replaces]
    for title, items in (
        ("facts lost", _values([fact for fact in binding if fact.value not in changes.findings])),
        ("mentions lost", _values([fact for fact in changes.lost if not fact.binding])),
        ("facts changed", changed),
        ("facts that can no longer be seen", _values(changes.unknown)),
        ("facts carried over", _values(changes.carried)),
    ):
        if items:
            page.paragraph(listed(items, None if full else _MOST_LISTED), lead=(f"  {title}: ", "dim"))


def _values(facts: list[FactView]) -> list[str]:
    return [quote(fact.value, 40) for fact in sorted(facts, key=lambda fact: not fact.binding)]
