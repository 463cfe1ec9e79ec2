"""Prints what the user said that was dropped, changed or kept. The most important comes first."""

from collections.abc import Sequence

from ctxdbg.model import Severity
from ctxdbg.model.facts import LossCause
from ctxdbg.output.terminal.page import Page, styled
from ctxdbg.output.terminal.palette import SEVERITY_STYLES, severity_sign
from ctxdbg.support.text.display import listed, plural, quote
from ctxdbg.views.diff import FactChangesView
from ctxdbg.views.facts import FactView

_MOST_LISTED = 8
_FEWEST_LISTED = 3
_MOST_VALUES = 6
_MOST_LINES = 4
_LONGEST = 2_000


def print_sentences(page: Page, sentences: Sequence[FactView], flag: str | None) -> None:
    """List the instructions and a few other sentences. `flag` is what shows more; with None, list all."""
    instructions = sum(sentence.binding for sentence in sentences)
    shown = sentences[: min(max(instructions, _FEWEST_LISTED), _MOST_LISTED)] if flag else sentences
    width = max((len(said_at(sentence)) for sentence in shown), default=0)
    for sentence in shown:
        lead = styled("    ", severity_sign(sentence.severity), (f"{said_at(sentence):{width}}  ", "dim"))
        words = quote(sentence.text, _LONGEST), "dim" if sentence.severity is Severity.NOTE else ""
        page.paragraph(words, lead=lead, most_lines=_MOST_LINES if flag else None)
        contradicted = sentence.cause is LossCause.CONTRADICTED
        if remark := "the summary says the opposite" if contradicted else sentence.doubt:
            page.note(remark, " " * lead.cell_len)
    page.more(len(sentences) - len(shown), "sentence", flag or "", indent=4)


def said_at(fact: FactView) -> str:
    """Name the turn, and its agent if the fact was said to a different one."""
    thread = fact.stated.thread
    return f"turn {fact.stated.number}" + ("" if thread == fact.last.turn.thread else f" of {thread.name}")


def print_judge_failure(page: Page, failure: str) -> None:
    if failure:
        page.paragraph(f"The judge was not used, because {failure}", lead=severity_sign(Severity.WARNING))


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
