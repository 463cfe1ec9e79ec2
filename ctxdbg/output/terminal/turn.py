"""`inspect --turn N`: one turn's partitions and blocks."""

import heapq
from collections.abc import Sequence

from ctxdbg.model import Entry, Finding, Missing
from ctxdbg.output.terminal.findings import print_findings, tally
from ctxdbg.output.terminal.page import Page, Piece
from ctxdbg.output.terminal.palette import OP_SIGNS, OP_STYLES, bar, partition_name
from ctxdbg.output.terminal.wording import block_title, event_meanings, origin, percent, thread_title
from ctxdbg.support.text.display import amount, plural
from ctxdbg.views.snapshot import CapUse, SnapshotView
from ctxdbg.views.turns import TraceView, TurnView

_MOST_BLOCKS = 24
_MISSING = {
    Missing.INSTRUCTIONS: "the system prompt",
    Missing.TOOLS: "the tool definitions",
    Missing.HISTORY: "the start of the conversation",
}


def print_turn_heading(page: Page, turn: TurnView) -> None:
    about = [thread_title(turn.ref.thread), turn.model, turn.step, origin(turn.ref), *turn.events]
    page.paragraph((f"turn {turn.number}", "bold"), "  ", " · ".join(filter(None, about)))
    page.paragraph(size_sentence(turn))
    for meaning in event_meanings(turn.events):
        page.note(meaning)
    if turn.missing:
        page.note(unlogged_sentence(turn))


def size_sentence(turn: TurnView) -> str:
    size, window = turn.size, turn.window
    counted = amount(size.counted, turn.exact_count)
    source = "" if size.reported is None else f" by the provider's count ({counted} by ours)"
    use = "window size unknown"
    if window:
        use = f"{percent(size.total, window.size, exact=size.exact)} of the {window.size:,} window"
    return f"{amount(size.total, size.exact)} tokens{source} · {use} · fingerprint {turn.fingerprint}"


def unlogged_sentence(turn: TurnView) -> str:
    lacking = ", ".join(words for flag, words in _MISSING.items() if flag in turn.missing)
    return f"Not in the log: {lacking}." if lacking else ""


def print_turn(
    page: Page, view: SnapshotView, findings: Sequence[Finding], trace: TraceView, *, unfold: bool
) -> None:
    print_turn_heading(page, view.turn)
    _print_partitions(page, view)
    _print_budgets(page, view)
    _print_blocks(page, view.turn, view.entries, unfold=unfold)
    if findings:
        page.heading("Findings on this turn", tally(findings))
        print_findings(page, findings, trace)


def _print_partitions(page: Page, view: SnapshotView) -> None:
    size = view.turn.size
    rows: list[list[Piece]] = [
        [
            partition_name(partition),
            amount(tokens, size.exact_partitions),
            percent(tokens, size.total),
            bar({partition: tokens}, size.total, 24, colour=page.colour),
            (view.fingerprints.get(partition, "")[:8], "dim"),
        ]
        for partition, tokens in size.partitions.items()
    ]
    page.line()
    page.table(("partition", "tokens", "share", "", "fingerprint"), rows, "<>><<")


def _print_budgets(page: Page, view: SnapshotView) -> None:
    size, window = view.turn.size, view.turn.window
    rows = []
    if window and window.effective < window.size:
        rows.append(_budget_row("effective window", size.total, window.effective, size.exact, ""))
    if window and window.reserve:
        basis = f"{window.reserve:,} reserved for the reply"
        rows.append(_budget_row("usable window", size.total, window.usable, size.exact, basis))
    for use in view.budgets:
        rows.append(_budget_row(use.name, use.tokens, use.limit, size.exact_partitions, _basis(use)))
    if rows:
        page.line()
        page.table(("budget", "tokens", "cap", "used", "", ""), rows, "<>>><<")


def _basis(use: CapUse) -> str:
    if use.cap.share is None:
        return ""
    return f"{100 * use.cap.share:g}% of " + (
        "the usable window" if use.limit is not None else "an unknown window"
    )


def _budget_row(name: str, tokens: int, limit: int | None, exact: bool, basis: str) -> list[Piece]:
    over = limit is not None and tokens > limit
    return [
        name,
        amount(tokens, exact),
        "?" if limit is None else f"{limit:,}",
        percent(tokens, limit, exact=exact or not tokens) if limit else "",
        ("over", "bold red") if over else "",
        (basis, "dim"),
    ]


def _print_blocks(page: Page, turn: TurnView, entries: list[Entry], *, unfold: bool) -> None:
    shown = entries
    if not unfold and len(entries) > _MOST_BLOCKS:
        newest = entries[-_MOST_BLOCKS // 4 :]
        largest = heapq.nlargest(_MOST_BLOCKS - len(newest), entries[: -len(newest)], key=lambda e: e.tokens)
        shown = sorted(largest, key=lambda entry: entry.placed[:2]) + newest
    folded = (
        "" if shown is entries else f"; showing the {len(shown)} largest and newest, --all shows the rest"
    )
    page.heading("Blocks", (plural(len(entries), "block") + folded, "dim"))
    exact = turn.exact_blocks
    rows: list[list[Piece]] = [
        [
            (OP_SIGNS[entry.change], OP_STYLES[entry.change]) if entry.change else " ",
            (entry.placed.address(turn.api), "dim"),
            partition_name(entry.partition),
            amount(entry.tokens, exact),
            block_title(entry),
        ]
        for entry in shown
    ]
    page.table((), rows, "<<<><", indent=0)
