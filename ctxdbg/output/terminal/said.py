"""Prints what the user said and the context dropped. The most important comes first."""

from collections.abc import Sequence

from ctxdbg.model import Severity
from ctxdbg.model.facts import LossCause
from ctxdbg.output.terminal.page import Page, styled
from ctxdbg.output.terminal.palette import severity_sign
from ctxdbg.support.text.display import quote
from ctxdbg.views.facts import FactView

_MOST_LISTED = 8
_FEWEST_LISTED = 3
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
