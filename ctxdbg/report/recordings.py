"""`diff OLD NEW`: a context regression, or a model regression?"""

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.compare import compare
from ctxdbg.model import Kind, Turn
from ctxdbg.report.diff import print_comparison, print_prefix
from ctxdbg.report.page import Page
from ctxdbg.report.wording import thread_title
from ctxdbg.text.display import excerpt, plural
from ctxdbg.text.json import Json
from ctxdbg.views.recordings import Difference, Divergence

_MOST_THREADS = 10
_WORST_FIRST = (Difference.CONTEXT, Difference.LENGTH, Difference.ANSWERS, Difference.SAME)


def print_partings(page: Page, analysis: Analysis, partings: list[Divergence], *, full: bool) -> None:
    differing = sorted(
        (p for p in partings if p.outcome is not Difference.SAME), key=lambda p: _WORST_FIRST.index(p.outcome)
    )
    if not differing:
        answered = all(
            p.old and p.new and None not in (p.old.call.reply.blocks, p.new.call.reply.blocks)
            for p in partings
        )
        answers = "and so are the answers" if answered else "and so are the answers that both recorded"
        page.paragraph(f"The contexts are the same on every turn, {answers}.")
        return
    for parting in differing if full else differing[:_MOST_THREADS]:
        turn = parting.new or parting.old
        where = f"{thread_title(turn.thread)}: " if turn and len(partings) > 1 else ""
        page.paragraph((where, "dim"), (_sentence(parting), "bold"))
    if len(differing) > _MOST_THREADS and not full:
        page.line(
            (f"⋮ {plural(len(differing) - _MOST_THREADS, 'more thread')} differ; --full lists them", "dim")
        )
    if len(differing) < len(partings):
        page.line((f"Alike in both: {plural(len(partings) - len(differing), 'other thread')}.", "dim"))
    _print_detail(page, analysis, differing[0], full=full)


def _sentence(parting: Divergence) -> str:
    old, new = parting.old, parting.new
    if old is None or new is None:
        side, turn = ("new", new) if new else ("old", old)
        return (
            f"Only the {side} recording has turn {turn.number if turn else 1}; up to there they are the same."
        )
    if parting.outcome is Difference.CONTEXT:
        partitions = ", ".join(parting.partitions)
        return f"The contexts first part at turn {new.number}, in {partitions}: a change of context."
    if parting.contexts_part_at is None:
        return f"The contexts are the same; only the answers differ, first at turn {new.number}."
    return (
        f"The contexts are the same up to turn {new.number}, where only the answers differ."
        f" From turn {parting.contexts_part_at.number} the contexts part, because they carry those answers."
    )


def _print_detail(page: Page, analysis: Analysis, parting: Divergence, *, full: bool) -> None:
    if parting.old is None or parting.new is None:
        return
    page.line()
    if parting.outcome is Difference.CONTEXT:
        comparison = compare(analysis, parting.old, parting.new)
        print_comparison(page, analysis, parting.old, comparison, full=full)
        print_prefix(page, comparison)
        return
    for side, turn in (("old", parting.old), ("new", parting.new)):
        page.paragraph((f"{turn.model}: " if turn.model else "", "dim"), _answer(turn), lead=f"  {side}  ")


def _answer(turn: Turn) -> str:
    reply = turn.call.reply
    said = (f"{b.name} {b.text}" for b in reply.blocks or () if b.kind is not Kind.REASONING)
    return excerpt(reply.error.message if reply.error else " ".join(said), 300) or "(empty)"


def partings_json(partings: list[Divergence]) -> Json:
    threads = []
    for parting in partings:
        turn = parting.new or parting.old
        differs = parting.outcome is not Difference.SAME
        threads.append(
            {
                "session": turn.session.id if turn else None,
                "thread": turn.thread.name if turn else None,
                "outcome": parting.outcome,
                "turn": turn.number if turn and differs else None,
                "partitions": parting.partitions,
            }
        )
    return {
        "outcome": min((parting.outcome for parting in partings), key=_WORST_FIRST.index),
        "threads": threads,
    }
