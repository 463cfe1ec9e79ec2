"""`inspect --turn N`: one turn's partitions and blocks."""

import heapq
from collections.abc import Sequence

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.budgets import CapUse, cap_uses
from ctxdbg.analysis.layout import Entry, layout, partition_fingerprints, place_name
from ctxdbg.model import Finding, Missing, Turn
from ctxdbg.report.findings import print_findings, tally
from ctxdbg.report.page import Page, Piece, styled
from ctxdbg.report.palette import OP_SIGNS, OP_STYLES, bar, partition_name
from ctxdbg.report.wording import origin, percent, preview, thread_title
from ctxdbg.text.display import amount, plural

_MOST_BLOCKS = 24
_MISSING = {
    Missing.INSTRUCTIONS: "the system prompt",
    Missing.TOOLS: "the tool definitions",
    Missing.HISTORY: "the start of the conversation",
}


def print_turn_heading(page: Page, analysis: Analysis, turn: Turn) -> None:
    size, window, request = analysis.size(turn), analysis.window(turn), turn.call.request
    about = [
        thread_title(turn.thread),
        turn.model,
        turn.call.labels.step,
        origin(turn),
        *analysis.events(turn),
    ]
    page.paragraph((f"turn {turn.number}", "bold"), "  ", " · ".join(filter(None, about)))
    counted = amount(size.counted, analysis.counted(turn).exact)
    source = "counted" if size.reported is None else f"reported ({counted} counted)"
    use = (
        f"{percent(size.total, window.size, exact=size.exact)} of {window.size:,}"
        if window
        else "window unknown"
    )
    page.paragraph(f"{amount(size.total, size.exact)} tokens {source} · {use} · {analysis.fingerprint(turn)}")
    if request.missing:
        lacking = ", ".join(words for flag, words in _MISSING.items() if flag in request.missing)
        page.paragraph((f"Not in the log: {lacking}.", "dim"))


def print_turn(
    page: Page, analysis: Analysis, turn: Turn, findings: Sequence[Finding], *, unfold: bool
) -> None:
    print_turn_heading(page, analysis, turn)
    entries = layout(analysis, turn)
    _print_partitions(page, analysis, turn, entries)
    _print_budgets(page, analysis, turn)
    _print_blocks(page, analysis, turn, entries, unfold=unfold)
    if findings:
        page.heading("Findings on this turn", tally(findings))
        print_findings(page, findings, analysis.trace)


def _print_partitions(page: Page, analysis: Analysis, turn: Turn, entries: list[Entry]) -> None:
    size = analysis.size(turn)
    fingerprints = partition_fingerprints(analysis, entries)
    rows: list[list[Piece]] = [
        [
            partition_name(partition),
            amount(tokens, size.exact_partitions),
            percent(tokens, size.total),
            bar({partition: tokens}, size.total, 24, colour=page.colour),
            (fingerprints.get(partition, "")[:8], "dim"),
        ]
        for partition, tokens in size.partitions.items()
    ]
    page.line()
    page.table(("partition", "tokens", "share", "", "fingerprint"), rows, "<>><<")


def _print_budgets(page: Page, analysis: Analysis, turn: Turn) -> None:
    size, window = analysis.size(turn), analysis.window(turn)
    rows = []
    if window and window.effective < window.size:
        rows.append(_budget_row("effective window", size.total, window.effective, size.exact, ""))
    if window and window.reserve:
        basis = f"{window.reserve:,} reserved for the reply"
        rows.append(_budget_row("usable window", size.total, window.usable, size.exact, basis))
    for use in cap_uses(analysis, turn, analysis.config.budgets):
        rows.append(_budget_row(use.name, use.tokens, use.limit, size.exact_partitions, _basis(use)))
    if rows:
        page.line()
        page.table(("budget", "tokens", "cap", "used", "", ""), rows, "<>>><<")


def _basis(use: CapUse) -> str:
    if use.cap.share is None:
        return ""
    return f"{100 * use.cap.share:g}% of " + ("usable" if use.limit is not None else "an unknown window")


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


def _print_blocks(page: Page, analysis: Analysis, turn: Turn, entries: list[Entry], *, unfold: bool) -> None:
    shown = entries
    if not unfold and len(entries) > _MOST_BLOCKS:
        newest = entries[-_MOST_BLOCKS // 4 :]
        largest = heapq.nlargest(_MOST_BLOCKS - len(newest), entries[: -len(newest)], key=lambda e: e.tokens)
        shown = sorted(largest, key=lambda entry: entry.placed[:2]) + newest
    folded = (
        f", of which the {len(shown)} largest and newest; --all lists them all"
        if shown is not entries
        else ""
    )
    page.heading("Blocks", (plural(len(entries), "block") + folded, "dim"))
    exact = analysis.meter(turn).exact
    rows: list[list[Piece]] = [
        [
            (OP_SIGNS[entry.change], OP_STYLES[entry.change]) if entry.change else " ",
            (place_name(entry.placed, turn), "dim"),
            partition_name(entry.partition),
            amount(entry.tokens, exact),
            styled((f"{entry.tool} " if entry.tool else "", "bold"), preview(entry.part)),
        ]
        for entry in shown
    ]
    page.table((), rows, "<<<><", indent=0)
