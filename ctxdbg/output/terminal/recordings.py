"""`diff OLD NEW`: a context regression, or a model regression?"""

from ctxdbg.output.terminal.diff import print_diff
from ctxdbg.output.terminal.page import Page
from ctxdbg.output.terminal.wording import thread_title
from ctxdbg.support.text.display import excerpt, plural
from ctxdbg.views.recordings import Difference, Divergence, RecordingsView

_MOST_THREADS = 10


def print_recordings(page: Page, view: RecordingsView, *, full: bool) -> None:
    partings, differing = view.threads, view.differing
    if not differing:
        answered = all(parting.answered for parting in partings)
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
    if view.diff or view.answers:
        page.line()
    if view.diff:
        print_diff(page, view.diff, full=full)
    for side, (model, text) in zip(("old", "new"), view.answers, strict=False):
        said = excerpt(text, 300) or "(empty)"
        page.paragraph((f"{model}: " if model else "", "dim"), said, lead=f"  {side}  ")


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
        f" From turn {parting.contexts_part_at} the contexts part, because they carry those answers."
    )
