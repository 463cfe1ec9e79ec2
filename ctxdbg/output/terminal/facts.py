"""`facts`: the ledger, with a row for each fact and a column for each turn."""

from collections import Counter
from collections.abc import Sequence

from ctxdbg.model import Partition, Severity
from ctxdbg.model.facts import Home, Standing, Status
from ctxdbg.output.terminal.page import Page, Piece, cell, styled
from ctxdbg.output.terminal.palette import PARTITION_COLOURS, SEVERITY_STYLES, severity_sign
from ctxdbg.output.terminal.said import print_judge_failure, print_sentences
from ctxdbg.output.terminal.wording import command_line, selectors, thread_title
from ctxdbg.support.text.display import excerpt, plural, quote, without_outer_quotes
from ctxdbg.views.facts import FactsView, FactView, LedgerTurn, LedgerView
from ctxdbg.views.turns import TraceView

HOME_SIGNS = {
    Home.KEY_FACTS: ("K", PARTITION_COLOURS[Partition.KEY_FACTS]),
    Home.HISTORY: ("u", PARTITION_COLOURS[Partition.USER]),
    Home.SUMMARY: ("M", PARTITION_COLOURS[Partition.SUMMARY]),
    Home.SYSTEM: ("S", PARTITION_COLOURS[Partition.SYSTEM]),
    Home.ECHO: ("a", PARTITION_COLOURS[Partition.ASSISTANT]),
    Home.TOOL: ("r", PARTITION_COLOURS[Partition.TOOL_RESULTS]),
    Home.GONE: ("×", "red"),
    Home.STALE: ("!", "bold red"),
    Home.UNKNOWN: ("?", "yellow"),
    Home.SUPERSEDED: ("-", "dim"),
}
HOME_NAMES = {
    Home.KEY_FACTS: "key facts",
    Home.HISTORY: "history",
    Home.SUMMARY: "summary",
    Home.SYSTEM: "system prompt",
    Home.ECHO: "assistant's reply",
    Home.TOOL: "tool result or retrieved text",
    Home.GONE: "gone",
    Home.STALE: "only the old value is left",
    Home.UNKNOWN: "not in the log",
    Home.SUPERSEDED: "replaced",
}

_MOST_THREADS = 4
_MOST_ROWS = 20
_MOST_LOSSES = 6
_NARROWEST_LABEL = 28
_OUTCOME = 16
_LONGEST_ARGUMENT = 24


def outcome(fact: FactView) -> tuple[str, str]:
    """Say in a few words what became of a fact, with a style."""
    if fact.loss:
        style = SEVERITY_STYLES[fact.severity] if fact.binding else ""
        return f"{fact.status} at {fact.loss.turn.number}", style
    if fact.status is Status.SUPERSEDED:
        return f"replaced at {fact.last.turn.number}", "dim"
    return fact.status.value, "green" if fact.status is Status.KEPT else "yellow"


def print_facts(page: Page, view: FactsView, *, unfold: bool) -> None:
    _print_ledgers(page, view.ledgers, view.trace, unfold)
    print_judge_failure(page, view.judge_failure)
    for pin in view.unseen_pins:
        page.paragraph(
            f"The pin {quote(pin)} does not appear in any turn.", lead=severity_sign(Severity.ERROR)
        )


def _print_ledgers(page: Page, ledgers: Sequence[LedgerView], trace: TraceView, unfold: bool) -> None:
    filled = [ledger for ledger in ledgers if ledger.facts or ledger.losses]
    if not filled:
        if typed := [sentence for tracked in ledgers for sentence in tracked.said]:
            page.paragraph((f"{plural(len(typed), 'sentence')} typed", "bold"), _tally(typed))
        page.paragraph("No facts were found, such as amounts, dates, names, ids or instructions.")
        page.note("To track any other text, use --pin TEXT or ctxdbg why TEXT.")
        return
    threads = f" in {plural(len(filled), 'thread')}" if len(filled) > 1 else ""
    facts = [fact for ledger in filled for fact in ledger.facts]
    page.paragraph((plural(len(facts), "fact") + threads, "bold"), _tally(facts))
    if said := [sentence for ledger in filled for sentence in ledger.said]:
        page.paragraph((f"{plural(len(said), 'sentence')} typed by the user", "bold"), _tally(said))
    # If whole sentences are listed, numbers and names that were only mentioned add nothing.
    rows = {ledger: ledger.facts if unfold else _rows(ledger, with_mentions=not said) for ledger in filled}
    with_rows = [ledger for ledger in filled if rows[ledger] or ledger.losses] or filled
    by_importance = sorted(with_rows, key=lambda ledger: min(map(_importance, ledger.facts + ledger.said)))
    shown = filled if unfold else by_importance[:_MOST_THREADS]
    homes: set[Home] = set()
    for ledger in (ledger for ledger in filled if ledger in shown):
        homes |= _print_ledger(page, ledger, rows[ledger])
        _print_losses(page, ledger, trace, unfold)
    page.more(len(filled) - len(shown), "thread", indent=0)
    if not homes:
        return
    page.line()
    page.flow(
        ["Where it is:", *(styled(HOME_SIGNS[h], f" {HOME_NAMES[h]}") for h in Home if h in homes)], indent=0
    )


def _tally(facts: Sequence[FactView]) -> str:
    counts = Counter(fact.status for fact in facts)
    tally = ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])
    return f": {tally}" if tally else ""


def _importance(fact: FactView) -> tuple[bool, int, bool, float]:
    return not (fact.binding and fact.loss), fact.severity.rank, fact.loss is None, -fact.weight


def _rows(ledger: LedgerView, *, with_mentions: bool) -> list[FactView]:
    """Return the most important facts. Values from the same clause share a row."""
    rows: dict[str, FactView] = {}
    for fact in sorted(ledger.facts, key=_importance):
        if with_mentions or fact.standing is not Standing.MENTION:
            rows.setdefault(_label(fact), fact)
    return list(rows.values())[:_MOST_ROWS]


def _label(fact: FactView) -> str:
    text = fact.value if fact.standing is Standing.MENTION else fact.wording
    return without_outer_quotes(excerpt(text, 100))


def _print_ledger(page: Page, ledger: LedgerView, rows: list[FactView]) -> set[Home]:
    turns = ledger.turns
    room = max(page.width - _NARROWEST_LABEL - _OUTCOME - 4, 8)
    per_column = -(-len(turns) // room)
    columns = [turns[at : at + per_column] for at in range(0, len(turns), per_column)]
    chosen = {fact: _label(fact) for fact in rows}
    widest = max((styled(label).cell_len for label in chosen.values()), default=0)
    width = max(8, min(widest, page.width - len(columns) - _OUTCOME - 6))
    scale = f" · {per_column} turns per column" if per_column > 1 else ""
    page.heading(thread_title(ledger.thread), (plural(len(turns), "turn") + scale, "dim"))
    if chosen:
        page.row(
            "  ", cell(("fact", "dim"), width), "  ", (f"{_ruler(columns):{len(columns)}}  ← turn", "dim")
        )
    seen: set[Home] = set()
    for fact in (fact for fact in ledger.facts if fact in chosen):
        homes = [_home_over(fact, column) for column in columns]
        seen.update(filter(None, homes))
        cells = styled(*(HOME_SIGNS[home] if home else " " for home in homes))
        label = cell((chosen[fact], "" if fact.binding else "dim"), width)
        page.row(_sign(fact), label, "  ", cells, "  ", outcome(fact))
    page.more(len(ledger.facts) - len(chosen), "fact")
    return seen


def _ruler(columns: list[list[LedgerTurn]]) -> str:
    ruler = ""
    for place, column in enumerate(columns):
        if place == 0 or (place % 5 == 4 and len(ruler) < place):
            ruler = ruler.ljust(place) + str(column[0].number)
    return ruler


def _home_over(fact: FactView, column: list[LedgerTurn]) -> Home | None:
    """A column shows its last turn, unless that would hide a loss, or a fact that came and went."""
    numbers = range(column[0].number, column[-1].number + 1)
    inside = [move.home for move in fact.moves if move.turn.number in numbers]
    absent = [home for home in inside if home in (Home.GONE, Home.STALE)]
    return next(iter(absent), None) or fact.home(column[-1].place) or next(iter(inside), None)


def _sign(fact: FactView) -> Piece:
    if fact.loss:
        return severity_sign(fact.severity)
    return ("* ", "bold") if fact.standing is Standing.PIN else "  "


def _print_losses(page: Page, ledger: LedgerView, trace: TraceView, unfold: bool) -> None:
    by_importance = sorted(ledger.losses, key=lambda loss: _importance(loss.sentences[0]))
    worst = by_importance[: None if unfold else _MOST_LOSSES]
    for loss in (loss for loss in ledger.losses if loss in worst):
        what = f"{plural(len(loss.sentences), 'sentence')} {loss.cause.phrase}"
        page.line()
        page.paragraph((f"turn {loss.move.turn.number}", "bold"), f"  {what}", lead="  ")
        print_sentences(page, loss.sentences, None if unfold else "--all")
    page.more(len(ledger.losses) - len(worst), "turn")
    first = min((fact for fact in ledger.facts if fact.loss and fact.binding), key=_importance, default=None)
    if first and first.loss:
        short = len(first.value) <= _LONGEST_ARGUMENT and first.value[:1] != "-"
        arguments = ("why", first.value) if short else first.loss.command
        page.command(command_line(*arguments, *selectors(ledger.thread, trace)))
