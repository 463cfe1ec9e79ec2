"""The part of `diff` that lists the facts lost, changed and carried over."""

from ctxdbg.facts import Fact, FactChanges, Status
from ctxdbg.model import Severity, Turn
from ctxdbg.report.page import Page
from ctxdbg.report.palette import SEVERITY_SIGNS, SEVERITY_STYLES
from ctxdbg.text.display import quote
from ctxdbg.text.json import Json

_MOST_LISTED = 6


def print_fact_changes(page: Page, changes: FactChanges, after: Turn, *, full: bool) -> None:
    severity = Severity.NOTE if after.doubtful else Severity.ERROR
    for fact in changes.lost:
        if fact.binding:
            rule = "stale-fact" if fact.status is Status.STALE and fact.sure else "lost-fact"
            page.paragraph(
                (f"{rule}  ", SEVERITY_STYLES[severity]),
                f"{quote(fact.wording, 80)}, said at turn {fact.stated.number},",
                f" is in no block of turn {after.number}",
                lead=(f"{SEVERITY_SIGNS[severity]} ", SEVERITY_STYLES[severity]),
            )
    changed = [f"{quote(f.replaces.value)} → {quote(f.value)}" for f in changes.changed if f.replaces]
    for title, items in (
        ("mentions lost", _values([fact for fact in changes.lost if not fact.binding])),
        ("facts changed", changed),
        ("facts that can no longer be seen", _values(changes.unknown)),
        ("facts carried over", _values(changes.carried)),
    ):
        listed = items if full else items[:_MOST_LISTED]
        more = f" and {len(items) - len(listed):,} more" if len(items) > len(listed) else ""
        if items:
            page.paragraph(", ".join(listed) + more, lead=(f"  {title}: ", "dim"))


def _values(facts: list[Fact]) -> list[str]:
    return [quote(fact.value, 40) for fact in sorted(facts, key=lambda fact: not fact.binding)]


def fact_changes_json(changes: FactChanges) -> Json:
    groups = {
        "lost": changes.lost,
        "changed": changes.changed,
        "carried": changes.carried,
        "unknown": changes.unknown,
    }
    return {
        name: [
            {
                "value": fact.value,
                "text": fact.text,
                "stated_turn": fact.stated.number,
                "replaces": fact.replaces.value if fact.replaces else None,
            }
            for fact in facts
        ]
        for name, facts in groups.items()
    }
