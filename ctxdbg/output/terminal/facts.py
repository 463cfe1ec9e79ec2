"""`facts`: the ledger, with a row for each fact and a column for each turn."""

from collections import Counter
from collections.abc import Sequence

from rich.text import Text

from ctxdbg.model import Partition, Severity
from ctxdbg.model.facts import Home, Standing, Status
from ctxdbg.output.terminal.page import Page, Piece, cell, styled
from ctxdbg.output.terminal.palette import PARTITION_COLOURS, SEVERITY_SIGNS, SEVERITY_STYLES
from ctxdbg.output.terminal.said import print_judge_failure, print_sentences
from ctxdbg.output.terminal.wording import command_line, selectors, thread_title
from ctxdbg.support.text.display import excerpt, plural, quote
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
    Home.HISTORY: "raw history",
    Home.SUMMARY: "summary",
    Home.SYSTEM: "system prompt",
    Home.ECHO: "assistant's echo",
    Home.TOOL: "tool result or retrieved text",
    Home.GONE: "gone",
    Home.STALE: "only the older value",
    Home.UNKNOWN: "hidden",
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
        lead = (f"{SEVERITY_SIGNS[Severity.ERROR]} ", SEVERITY_STYLES[Severity.ERROR])
        page.paragraph(f"The pin {quote(pin)} appears in no turn.", lead=lead)


def _print_ledgers(page: Page, ledgers: Sequence[LedgerView], trace: TraceView, unfold: bool) -> None:
    filled = [book for book in ledgers if book.facts or book.losses]
    if not filled:
        page.paragraph(
            "No facts were found: no amount, date, name, identifier or constraint, and no key facts."
        )
        page.paragraph(("To follow a text of your own, use --pin TEXT or ctxdbg why TEXT.", "dim"))
        return
    threads = f" in {plural(len(filled), 'thread')}" if len(filled) > 1 else ""
    facts = [fact for book in filled for fact in book.facts]
    page.paragraph((plural(len(facts), "fact") + threads, "bold"), _tally(facts))
    if said := [sentence for book in filled for sentence in book.said]:
        page.paragraph((f"{plural(len(said), 'sentence')} typed", "bold"), _tally(said))
    # Beside whole sentences, the numbers and names that came up in passing are noise.
    rows = {book: book.facts if unfold else _rows(book, with_mentions=not said) for book in filled}
    telling = [book for book in filled if rows[book] or book.losses] or filled
    by_urgency = sorted(telling, key=lambda book: min(map(_urgency, book.facts + book.said)))
    shown = filled if unfold else by_urgency[:_MOST_THREADS]
    homes: set[Home] = set()
    for book in (book for book in filled if book in shown):
        homes |= _print_ledger(page, book, rows[book])
        _print_losses(page, book, trace, unfold)
    if len(shown) < len(filled):
        rest = plural(len(filled) - len(shown), "more thread")
        page.line()
        page.paragraph((f"⋮ {rest}; --session ID picks one, and --all shows them", "dim"))
    if not homes:
        return
    page.line()
    keys = (
        styled(HOME_SIGNS[home], f" {HOME_NAMES[home]}".replace(" ", "\u00a0"))
        for home in Home
        if home in homes
    )
    page.paragraph(Text("  ").join(keys))


def _tally(facts: Sequence[FactView]) -> str:
    counts = Counter(fact.status for fact in facts)
    return ": " * bool(facts) + ", ".join(
        f"{counts[status]:,} {status}" for status in Status if counts[status]
    )


def _urgency(fact: FactView) -> tuple[bool, int, bool, float]:
    return not (fact.binding and fact.loss), fact.severity.rank, fact.loss is None, -fact.weight


def _rows(book: LedgerView, *, with_mentions: bool) -> list[FactView]:
    """The most urgent facts. Several values in one clause have one row."""
    rows: dict[str, FactView] = {}
    for fact in sorted(book.facts, key=_urgency):
        if with_mentions or fact.standing is not Standing.MENTION:
            rows.setdefault(_label(fact), fact)
    return list(rows.values())[:_MOST_ROWS]


def _label(fact: FactView) -> str:
    return excerpt(fact.value if fact.standing is Standing.MENTION else fact.wording, 100)


def _print_ledger(page: Page, book: LedgerView, rows: list[FactView]) -> set[Home]:
    turns = book.turns
    room = max(page.width - _NARROWEST_LABEL - _OUTCOME - 4, 8)
    per_column = -(-len(turns) // room)
    columns = [turns[at : at + per_column] for at in range(0, len(turns), per_column)]
    chosen = {fact: _label(fact) for fact in rows}
    widest = max((styled(label).cell_len for label in chosen.values()), default=0)
    width = max(8, min(widest, page.width - len(columns) - _OUTCOME - 6))
    scale = f" · {per_column} turns a column" if per_column > 1 else ""
    page.heading(thread_title(book.thread), (plural(len(turns), "turn") + scale, "dim"))
    if chosen:
        page.row(
            "  ", cell(("fact", "dim"), width), "  ", (f"{_ruler(columns):{len(columns)}}  ← turn", "dim")
        )
    seen: set[Home] = set()
    for fact in (fact for fact in book.facts if fact in chosen):
        homes = [_home_over(fact, column) for column in columns]
        seen.update(filter(None, homes))
        cells = styled(*(HOME_SIGNS[home] if home else " " for home in homes))
        label = cell((chosen[fact], "" if fact.binding else "dim"), width)
        page.row(_sign(fact), " ", label, "  ", cells, "  ", outcome(fact))
    if len(chosen) < len(book.facts):
        page.line((f"  ⋮ {plural(len(book.facts) - len(chosen), 'more fact')}; --all shows them", "dim"))
    return seen


def _ruler(columns: list[list[LedgerTurn]]) -> str:
    ruler = ""
    for place, column in enumerate(columns):
        if place == 0 or (place % 5 == 4 and len(ruler) < place):
            ruler = ruler.ljust(place) + str(column[0].number)
    return ruler


def _home_over(fact: FactView, column: list[LedgerTurn]) -> Home | None:
    """A column shows its last turn, unless that would hide a loss or a short life."""
    numbers = range(column[0].number, column[-1].number + 1)
    inside = [move.home for move in fact.moves if move.turn.number in numbers]
    absent = [home for home in inside if home in (Home.GONE, Home.STALE)]
    return next(iter(absent), None) or fact.home(column[-1].place) or next(iter(inside), None)


def _sign(fact: FactView) -> Piece:
    if fact.loss:
        return SEVERITY_SIGNS[fact.severity], SEVERITY_STYLES[fact.severity]
    return ("*", "bold") if fact.standing is Standing.PIN else " "


def _print_losses(page: Page, book: LedgerView, trace: TraceView, unfold: bool) -> None:
    worst = sorted(book.losses, key=lambda loss: _urgency(loss.sentences[0]))[
        : None if unfold else _MOST_LOSSES
    ]
    for loss in (loss for loss in book.losses if loss in worst):
        what = f"{plural(len(loss.sentences), 'sentence')} {loss.cause.phrase}"
        page.line()
        page.paragraph((f"turn {loss.move.turn.number}", "bold"), f"  {what}", lead="  ")
        print_sentences(page, loss.sentences, None if unfold else "--all")
    if rest := len(book.losses) - len(worst):
        page.line((f"  ⋮ losses on {plural(rest, 'more turn')}; --all lists them", "dim"))
    first = min((fact for fact in book.facts if fact.loss and fact.binding), key=_urgency, default=None)
    if first and first.loss:
        short = len(first.value) <= _LONGEST_ARGUMENT and first.value[:1] != "-"
        arguments = ("why", first.value) if short else first.loss.command
        page.line(("  $ ", "dim"), (command_line(*arguments, *selectors(book.thread, trace)), "cyan"))
