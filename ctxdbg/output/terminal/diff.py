"""`diff`: what changed between two turns, or between two recordings."""

from heapq import nlargest

from rich.text import Text

from ctxdbg.model import HISTORY, Change, Entry, Event, Op, Partition
from ctxdbg.output.terminal.fact_changes import print_fact_changes
from ctxdbg.output.terminal.page import Page, Piece, styled
from ctxdbg.output.terminal.palette import OP_SIGNS, OP_STYLES, partition_name
from ctxdbg.output.terminal.wording import preview, signed, thread_title
from ctxdbg.support.text.display import amount, excerpt, plural
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.word_diff import word_diff
from ctxdbg.views.diff import DiffView, PartitionChange, Run
from ctxdbg.views.recordings import Difference, Divergence, RecordingsView

_MOST_LISTED = 4
_MOST_RUNS = 12
_MOST_THREADS = 10
_CONTEXT = 30
_LONGEST_CHANGE = 160
_MOST_EDIT_LINES = 8
_LONGEST_EDITED_SUMMARY = 2_000
"""A longer summary is rewritten each time, so a word-by-word diff of it is no help."""


def print_diff(page: Page, view: DiffView, *, full: bool) -> None:
    _print_headline(page, view)
    page.table((), [_partition_row(row, view.exact) for row in view.partitions], "<>>><")
    page.line()
    shown = view.runs if full else view.runs[:_MOST_RUNS]
    for run in shown:
        _print_run(page, run, view, full=full)
    page.more(sum(len(run.changes) for run in view.runs[len(shown) :]), "change", "--full")
    if not shown:
        page.line("  No block changed.")
    if view.facts:
        print_fact_changes(page, view.facts, full=full)
    rest = f"the first change is at {view.first_change}" if view.first_change else "only new blocks follow it"
    page.note(f"unchanged prefix: {amount(view.shared_prefix, view.exact)} tokens; {rest}", "  ")


def _print_headline(page: Page, view: DiffView) -> None:
    before, after, events = view.before, view.after, view.events
    old, new = before.size, after.size
    change = ("" if old.exact and new.exact else "~") + signed(new.total - old.total)
    page.paragraph(
        (f"turn {before.number} → {after.number}", "bold"),
        f"   {amount(old.total, old.exact)} → {amount(new.total, new.exact)} tokens ({change})   ",
        (", ".join(events), "bold yellow"),
    )
    if before.model != after.model:
        page.paragraph(f"model {before.model or '?'} → {after.model or '?'}", lead="  ")
    if before.missing or after.missing:
        page.note("Part of these requests is not in the log. The table counts only the logged part.", "  ")
    if Event.SHRANK in events:
        page.paragraph("The client dropped content here, and the log does not say what.", lead="  ")


def _partition_row(row: PartitionChange, exact: bool) -> list[Piece]:
    if row.same:
        verdict = ("same", "dim")
    elif not row.before and row.after:
        verdict = ("new", "green")
    else:
        verdict = (signed(row.after - row.before) if row.after != row.before else "changed", "")
    return [partition_name(row.partition), amount(row.before, exact), "→", amount(row.after, exact), verdict]


def _print_run(page: Page, run: Run, view: DiffView, *, full: bool) -> None:
    lead = (f"{OP_SIGNS[run.op]} ", f"bold {OP_STYLES[run.op]}")
    listed = list(zip(run.changes, run.entries, strict=True))
    many = len(listed) > (1 if run.op is Op.DROPPED else _MOST_LISTED)
    if many:
        page.paragraph(_run_title(run, view), lead=lead)
        lead = ("    ", "")
    if len(listed) > _MOST_LISTED and not full:
        listed = _most_important(listed, run.op)
    for change, entry in listed:
        label = styled(
            partition_name(entry.partition), (f" {entry.name}" if entry.tool else "", "bold"), "  "
        )
        rewritten = entry.part in view.replacement and len(entry.part.text) > _LONGEST_EDITED_SUMMARY
        if run.op is Op.EDITED and (full or not rewritten):
            edit = edit_text(change, colour=page.colour, full=full)
            page.paragraph(label, edit, lead=lead, most_lines=None if full else _MOST_EDIT_LINES)
        elif full or entry.part in view.replacement:
            text = unescape(entry.part.text).strip() if full else preview(entry.part, 4 * page.width)
            page.paragraph(label, text or preview(entry.part), lead=lead, keep_lines=True)
        else:
            size = f"({amount(entry.tokens, view.exact)} tokens) " if entry.tokens >= 100 else ""
            moved = "(moved) " if run.op is Op.MOVED else ""
            page.row(lead, label, (moved, "cyan"), (size, "dim"), _opening(entry))
    page.more(len(run.changes) - len(listed), "block", "--full", indent=4)


def _most_important(listed: list[tuple[Change, Entry]], op: Op) -> list[tuple[Change, Entry]]:
    """Keep what the user said. Of other new blocks, keep the failed results and then the largest."""

    def importance(position: int) -> tuple[bool, bool, int]:
        entry = listed[position][1]
        return entry.part.block.failed, entry.partition is Partition.TOOL_RESULTS, entry.tokens

    if (typed := [pair for pair in listed if pair[1].part.typed]) or op is not Op.ADDED:
        return (typed or listed)[: _MOST_LISTED - 1]
    return [
        listed[position] for position in sorted(nlargest(_MOST_LISTED - 1, range(len(listed)), importance))
    ]


def _run_title(run: Run, view: DiffView) -> str:
    partition = run.entries[0].part.partition
    what = plural(len(run.entries), "tool" if partition is Partition.TOOLS else f"{partition} block")
    if partition in HISTORY:
        what = plural(run.messages, "message")
    first, last = run.since
    when = f"turn {first}" if first == last else f"turns {first}–{last}"
    title = f"{what} {run.op} ({when}, {amount(run.tokens, view.exact)} tokens)"
    replaced = run.op is Op.DROPPED and partition in HISTORY and view.replacement
    return f"{title}, replaced by a summary" if replaced else title


def _opening(entry: Entry) -> str:
    """A tool call's label already shows its file or command, so its arguments are left out."""
    return "" if entry.target and entry.partition is Partition.TOOL_CALLS else preview(entry.part)


def edit_text(change: Change, *, colour: bool, full: bool) -> Text:
    """Show an edit as `[-old-]{+new+}`, with long unchanged stretches left out."""
    old, new = (unescape(side.part.text) if side else "" for side in (change.old, change.new))
    text = Text()
    for op, words in word_diff(old, new):
        keep = _CONTEXT if op is None else _LONGEST_CHANGE // 2
        if not full:
            words = f"{words[:keep]} … {words[-keep:]}" if len(words) > 2 * keep + 3 else words
            words = words.replace("\n", "↵")
        if op is None:
            text.append_text(styled(words))
            continue
        opening, closing = ("[-", "-]") if op is Op.DROPPED else ("{+", "+}")
        style = OP_STYLES[op] + (" strike" if op is Op.DROPPED and colour else "")
        text.append_text(styled((opening + words + closing, style)))
        if len(text) > 2_000 and not full:
            break
    return text


def print_recordings(page: Page, view: RecordingsView, *, full: bool) -> None:
    threads, differing = view.threads, view.differing
    if not differing:
        which = "" if all(thread.answered for thread in threads) else " that both recorded"
        page.paragraph(f"The contexts are the same on every turn, and so are the answers{which}.")
        return
    for divergence in page.first(differing, None if full else _MOST_THREADS, "thread", "--full", indent=0):
        turn = divergence.new or divergence.old
        where = f"{thread_title(turn.thread.ref)}: " if turn and len(threads) > 1 else ""
        page.paragraph((where, "dim"), (_sentence(divergence), "bold"))
    if len(differing) < len(threads):
        page.note(f"The same in both recordings: {plural(len(threads) - len(differing), 'other thread')}.")
    if view.diff or view.answers:
        page.line()
    if view.diff:
        print_diff(page, view.diff, full=full)
    for side, (model, text) in zip(("old", "new"), view.answers, strict=False):
        said = excerpt(text, 300) or "(empty)"
        page.paragraph((f"{model}: " if model else "", "dim"), said, lead=f"  {side}  ")


def _sentence(divergence: Divergence) -> str:
    old, new = divergence.old, divergence.new
    if old is None or new is None:
        side, turn = ("new", new) if new else ("old", old)
        return (
            f"Only the {side} recording has turn {turn.number if turn else 1}. Before it, they are the same."
        )
    if divergence.outcome is Difference.CONTEXT:
        partitions = ", ".join(divergence.partitions)
        return f"The contexts first differ at turn {new.number}, in {partitions}."
    if divergence.contexts_differ_at is None:
        return f"The contexts are the same; only the answers differ, first at turn {new.number}."
    return (
        f"The contexts are the same up to turn {new.number}, where only the answers differ."
        f" From turn {divergence.contexts_differ_at.number} the contexts differ too,"
        " because they contain those answers."
    )
