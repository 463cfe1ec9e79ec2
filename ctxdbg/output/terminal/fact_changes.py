"""Prints the facts that were dropped, changed or kept between two turns."""

from ctxdbg.output.terminal.page import Page
from ctxdbg.output.terminal.palette import SEVERITY_STYLES, severity_sign
from ctxdbg.output.terminal.said import print_judge_failure, print_sentences
from ctxdbg.support.text.display import listed, plural, quote
from ctxdbg.views.diff import FactChangesView
from ctxdbg.views.facts import FactView

_MOST_VALUES = 6


def print_fact_changes(page: Page, changes: FactChangesView, *, full: bool) -> None:
    values = [fact for fact in changes.lost if fact not in changes.sentences]
    binding = [fact for fact in values if fact.binding]
    for finding in filter(None, (changes.findings.get(fact.value) for fact in binding)):
        rule = (f"{finding.rule}  ", SEVERITY_STYLES[finding.severity])
        page.paragraph(rule, finding.message, lead=severity_sign(finding.severity))
    if changes.sentences:
        page.paragraph(
            (f"dropped: {plural(len(changes.sentences), 'sentence')} that the user typed", "bold"), lead="  "
        )
        print_sentences(page, changes.sentences, None if full else "--full")
    print_judge_failure(page, changes.judge_failure)
    unreported = (fact for fact in binding if fact.value not in changes.findings)
    gone = {sentence.text for sentence in changes.sentences}
    changed = [f"{quote(fact.replaces)} → {quote(fact.value)}" for fact in changes.changed if fact.replaces]
    for title, items in (
        ("facts lost", _values([fact for fact in unreported if fact.sentence not in gone])),
        ("other values lost", _values([fact for fact in values if full and not fact.binding])),
        ("facts changed", changed),
        ("facts that the log no longer shows", _values([f for f in changes.unknown if full or f.binding])),
        ("facts kept", _values([fact for fact in changes.carried if full or fact.binding])),
    ):
        if items:
            page.paragraph(listed(items, None if full else _MOST_VALUES), lead=(f"  {title}: ", "dim"))


def _values(facts: list[FactView]) -> list[str]:
    return [quote(fact.value, 40) for fact in sorted(facts, key=lambda fact: not fact.binding)]
