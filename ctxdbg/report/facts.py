"""`facts`: the ledger, with a row for each fact and a column for each turn."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rich.text import Text

from ctxdbg.model import Partition, Severity
from ctxdbg.model.facts import Home, Standing, Status
from ctxdbg.report.page import Page, Piece, cell, styled
from ctxdbg.report.palette import PARTITION_COLOURS, SEVERITY_SIGNS, SEVERITY_STYLES
from ctxdbg.report.wording import command_line, selectors, thread_title
from ctxdbg.text.display import excerpt, listed, plural, quote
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
_MOST_ROWS = 30
_MOST_LOSSES = 10
_MOST_NAMED = 4
_NARROWEST_LABEL = 28
_OUTCOME = 16
_LONGEST_ARGUMENT = 24


def outcome(fact: FactView) -> tuple[str, str]:
    """Say in a few words what became of a fact, with a style."""
    if fact.loss:
        return f"{fact.status} at {fact.loss.turn.number}", "bold red" if fact.binding else ""
    if fact.status is Status.SUPERSEDED:
        return f"replaced at {fact.last.turn.number}", "dim"
    return fact.status.value, "green" if fact.status is Status.KEPT else "yellow"


def print_facts(page: Page, view: FactsView, *, unfold: bool) -> None:
    _print_ledgers(page, view.ledgers, view.trace, unfold)
    for pin in view.unseen_pins:
        lead = (f"{SEVERITY_SIGNS[Severity.ERROR]} ", SEVERITY_STYLES[Severity.ERROR])
        page.paragraph(f"The pin {quote(pin)} appears in no turn.", lead=lead)


def _print_ledgers(page: Page, ledgers: Sequence[LedgerView], trace: TraceView, unfold: bool) -> None:
    filled = [book for book in ledgers if book.facts]
    if not filled:
        page.paragraph(
            "No facts were found: no amount, date, name, identifier or constraint, and no key facts."
        )
        page.paragraph(("To follow a text of your own, use --pin TEXT or ctxdbg why TEXT.", "dim"))
        return
    threads = f" in {plural(len(filled), 'thread')}" if len(filled) > 1 else ""
    facts = [fact for book in filled for fact in book.facts]
    page.paragraph((plural(len(facts), "fact") + threads, "bold"), f": {_tally(facts)}")
    shown = (
        filled if unfold else sorted(filled, key=lambda book: min(map(_urgency, book.facts)))[:_MOST_THREADS]
    )
    homes: set[Home] = set()
    for book in (book for book in filled if book in shown):
        homes |= _print_ledger(page, book, unfold)
        _print_losses(page, book, trace, unfold)
    if len(shown) < len(filled):
        rest = plural(len(filled) - len(shown), "more thread")
        page.line()
        page.paragraph((f"⋮ {rest}; --session ID picks one, and --all shows them", "dim"))
    page.line()
    keys = (
        styled(HOME_SIGNS[home], f" {HOME_NAMES[home]}".replace(" ", "\u00a0"))
        for home in Home
        if home in homes
    )
    page.paragraph(Text("  ").join(keys))


def _tally(facts: Sequence[FactView]) -> str:
    counts = Counter(fact.status for fact in facts)
    return ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])


def _urgency(fact: FactView) -> tuple[bool, bool, bool]:
    return not (fact.binding and fact.loss), not fact.binding, fact.loss is None


def _print_ledger(page: Page, book: LedgerView, unfold: bool) -> set[Home]:
    turns = book.turns
    room = max(page.width - _NARROWEST_LABEL - _OUTCOME - 4, 8)
    per_column = -(-len(turns) // room)
    columns = [turns[at : at + per_column] for at in range(0, len(turns), per_column)]
    chosen = set(book.facts if unfold else sorted(book.facts, key=_urgency)[:_MOST_ROWS])
    labels = {fact: excerpt(fact.wording if fact.binding else fact.value, 100) for fact in chosen}
    widest = max(styled(label).cell_len for label in labels.values())
    width = max(8, min(widest, page.width - len(columns) - _OUTCOME - 6))
    scale = f" · {per_column} turns a column" if per_column > 1 else ""
    page.heading(thread_title(book.thread), (plural(len(turns), "turn") + scale, "dim"))
    page.row("  ", cell(("fact", "dim"), width), "  ", (f"{_ruler(columns):{len(columns)}}  ← turn", "dim"))
    seen: set[Home] = set()
    for fact in (fact for fact in book.facts if fact in chosen):
        homes = [_home_over(fact, column) for column in columns]
        seen.update(filter(None, homes))
        cells = styled(*(HOME_SIGNS[home] if home else " " for home in homes))
        label = cell((labels[fact], "" if fact.binding else "dim"), width)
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
        severity = Severity.ERROR if fact.binding else Severity.NOTE
        return SEVERITY_SIGNS[severity], SEVERITY_STYLES[severity]
    return ("*", "bold") if fact.standing is Standing.PIN else " "


def _print_losses(page: Page, book: LedgerView, trace: TraceView, unfold: bool) -> None:
    lost = sorted((fact for fact in book.facts if fact.loss), key=_urgency)
    by_cause: defaultdict[tuple[int, str], list[FactView]] = defaultdict(list)
    for fact in lost:
        if fact.loss:
            by_cause[fact.loss.turn.number, fact.cause.phrase if fact.cause else "gone"].append(fact)
    if lost:
        page.line()
    for (number, cause), facts in sorted(list(by_cause.items())[: None if unfold else _MOST_LOSSES]):
        named = listed((quote(fact.value, 30) for fact in facts), _MOST_NAMED)
        page.paragraph((cause, "bold"), f": {named}", lead=f"  turn {number}  ")
    if lost and (loss := lost[0].loss):
        value = lost[0].value
        arguments = ("why", value) if len(value) <= _LONGEST_ARGUMENT and value[:1] != "-" else loss.command
        page.line(("  $ ", "dim"), (command_line(*arguments, *selectors(book.thread, trace)), "cyan"))
