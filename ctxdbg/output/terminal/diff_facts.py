"""The part of `diff` about what the user said: what is gone, changed and carried over."""

from ctxdbg.output.terminal.page import Page
from ctxdbg.output.terminal.palette import SEVERITY_SIGNS, SEVERITY_STYLES
from ctxdbg.output.terminal.said import print_judge_failure, print_sentences
from ctxdbg.support.text.display import listed, plural, quote
from ctxdbg.views.diff import FactChangesView
from ctxdbg.views.facts import FactView

_MOST_LISTED = 6


def print_fact_changes(page: Page, changes: FactChangesView, *, full: bool) -> None:
    values = [fact for fact in changes.lost if fact not in changes.sentences]
    binding = [fact for fact in values if fact.binding]
    for finding in filter(None, (changes.findings.get(fact.value) for fact in binding)):
        style = SEVERITY_STYLES[finding.severity]
        lead = (f"{SEVERITY_SIGNS[finding.severity]} ", style)
        page.paragraph((f"{finding.rule}  ", style), finding.message, lead=lead)
    if changes.sentences:
        page.paragraph(
            (f"gone of what the user said: {plural(len(changes.sentences), 'sentence')}", "bold"), lead="  "
        )
        print_sentences(page, changes.sentences, None if full else "--full")
    print_judge_failure(page, changes.judge_failure)
    unreported = (fact for fact in binding if fact.value not in changes.findings)
    gone = {sentence.text for sentence in changes.sentences}
    changed = [f"{quote(fact.replaces)} → {quote(fact.value)}" for fact in changes.changed if fact.replaces]
    for title, items in (
        ("facts lost", _values([fact for fact in unreported if fact.sentence not in gone])),
        ("mentions lost", _values([fact for fact in values if full and not fact.binding])),
        ("facts changed", changed),
        (
            "facts that can no longer be seen",
            _values([fact for fact in changes.unknown if full or fact.binding]),
        ),
        ("facts carried over", _values([fact for fact in changes.carried if full or fact.binding])),
    ):
        if items:
            page.paragraph(listed(items, None if full else _MOST_LISTED), lead=(f"  {title}: ", "dim"))


def _values(facts: list[FactView]) -> list[str]:
    return [quote(fact.value, 40) for fact in sorted(facts, key=lambda fact: not fact.binding)]
