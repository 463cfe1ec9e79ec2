"""What the user said that is gone: whole sentences, the most important first."""

from collections.abc import Sequence

from ctxdbg.model import Severity
from ctxdbg.model.facts import LossCause
from ctxdbg.output.terminal.page import Page, styled
from ctxdbg.output.terminal.palette import SEVERITY_SIGNS, SEVERITY_STYLES
from ctxdbg.support.text.display import plural, quote
from ctxdbg.views.facts import FactView

_MOST_LISTED = 8
_FEWEST_LISTED = 3
_MOST_LINES = 4
_LONGEST = 2_000


def print_sentences(page: Page, sentences: Sequence[FactView], flag: str | None) -> None:
    """List the instructions, and a few of the rest. `flag` would list them all; None does."""
    instructions = sum(sentence.binding for sentence in sentences)
    shown = sentences[: min(max(instructions, _FEWEST_LISTED), _MOST_LISTED)] if flag else sentences
    width = max((len(said_at(sentence)) for sentence in shown), default=0)
    for sentence in shown:
        sign = SEVERITY_SIGNS[sentence.severity], SEVERITY_STYLES[sentence.severity]
        lead = styled("    ", sign, (f" {said_at(sentence):{width}}  ", "dim"))
        words = quote(sentence.text, _LONGEST), "dim" if sentence.severity is Severity.NOTE else ""
        page.paragraph(words, lead=lead, most_lines=_MOST_LINES if flag else None)
        contradicted = sentence.cause is LossCause.CONTRADICTED
        if remark := "the summary says the opposite" if contradicted else sentence.doubt:
            page.paragraph((remark, "dim"), lead=" " * lead.cell_len)
    if rest := len(sentences) - len(shown):
        page.line((f"    ⋮ {plural(rest, 'more sentence')}; {flag} lists them", "dim"))


def said_at(fact: FactView) -> str:
    """The turn, with its agent where the fact was told to another."""
    thread = fact.stated.thread
    return f"turn {fact.stated.number}" + ("" if thread == fact.last.turn.thread else f" of {thread.name}")


def print_judge_failure(page: Page, failure: str) -> None:
    if failure:
        lead = (f"{SEVERITY_SIGNS[Severity.WARNING]} ", SEVERITY_STYLES[Severity.WARNING])
        page.paragraph(f"Not judged by meaning, because {failure}", lead=lead)
