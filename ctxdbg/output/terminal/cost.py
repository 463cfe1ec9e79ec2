"""`inspect --cost`: cache use and cost for each turn, and what each cache break cost."""

from ctxdbg.output.terminal.overview import print_what_was_read
from ctxdbg.output.terminal.page import Page, Piece
from ctxdbg.output.terminal.wording import dollars, percent, thread_title, turn_title, unpriced_sentence
from ctxdbg.support.text.display import amount, excerpt, plural
from ctxdbg.views.cost import CostRow, CostTable, CostView, Loss
from ctxdbg.views.turns import TraceView

LOSS_TITLES = ("cause", "turns", "tokens lost", "cost", "first")
_UNKNOWN: Piece = ("?", "dim")


def print_cost(page: Page, view: CostView) -> None:
    print_what_was_read(page, view.trace)
    _print_total(page, view)
    if view.ranking:
        _print_threads(page, view)
    for table in view.tables:
        _print_turns(page, table)
    _print_losses(page, view)


def _print_total(page: Page, view: CostView) -> None:
    total = view.total
    priced = plural(total.calls - total.unpriced, "call")
    page.heading("Cost", f"{dollars(total.cost)} for {priced}" if total.cost else "no price is known")
    tokens = amount(total.input, total.exact_input), amount(total.output, total.exact_output)
    page.paragraph("{} input and {} output tokens".format(*tokens), lead="  ")
    shares = [
        f"{percent(total.cacheable, total.input, exact=not total.cacheable)} could be cached",
        "cache use was not reported"
        if total.cached is None
        else f"{percent(total.cached, total.input)} was cached",
        ""
        if total.static_share is None
        else f"{percent(total.static_share, 1)} is static (system prompt and tools)",
    ]
    page.paragraph("Input: ", "; ".join(filter(None, shares)), lead="  ")
    if total.unpriced:
        page.note(unpriced_sentence(total, view.unpriced_models), "  ")


def _print_threads(page: Page, view: CostView) -> None:
    rows: list[list[Piece]] = [
        [
            excerpt(thread.session.id, 24),
            excerpt(thread.name, 24),
            f"{total.calls:,}",
            amount(total.input, total.exact_input),
            percent(total.cacheable, total.input, exact=not total.cacheable),
            _UNKNOWN if total.cached is None else percent(total.cached, total.input),
            dollars(total.cost) if total.cost else "",
        ]
        for thread, total in view.ranking
    ]
    order = "most expensive" if any(total.cost for _, total in view.ranking) else "largest"
    page.heading("Threads", (f"{order} first; open one with --session and --thread", "dim"))
    page.table(("session", "thread", "turns", "input", "cacheable", "cached", "cost"), rows, "<<>>>>>")
    page.more(view.threads - len(view.ranking), "thread")


def _print_turns(page: Page, table: CostTable) -> None:
    rows = [_turn_row(row) if row.spending.calls == 1 else _folded_row(row) for row in table.rows]
    page.heading(thread_title(table.thread), (plural(table.turns, "turn"), "dim"))
    page.table(("turn", "input", "cacheable", "cached", "static", "cost", "break", ""), rows, ">>>>>>><", 1)
    if table.folded:
        page.note("A range of turns shows their total cost; --all shows each turn.", "  ")


def _turn_row(row: CostRow) -> list[Piece]:
    use, loss = row.spending, next(iter(row.losses), None)
    return [
        str(row.first),
        amount(use.input, use.exact_input),
        amount(use.cacheable, exact=False),
        _UNKNOWN if use.cached is None else f"{use.cached:,}",
        _UNKNOWN if use.static_share is None else percent(use.static_share, 1),
        dollars(use.cost) if use.cost else "",
        (dollars(loss.cost) if loss and loss.cost else "", "yellow"),
        (loss.cause.label, "yellow") if loss else ("failed" if row.failed else "", "dim"),
    ]


def _folded_row(row: CostRow) -> list[Piece]:
    breaks = sum(len(loss.turns) for loss in row.losses)
    sums = (dollars(cost) if cost else "" for cost in (row.spending.cost, row.lost))
    texts = (f"{row.first}–{row.last}", "⋮", "", "", "", *sums, plural(breaks, "break") if breaks else "")
    return [(text, "dim") for text in texts]


def _print_losses(page: Page, view: CostView) -> None:
    meaning = ("turns that missed the cache, and the extra cost", "dim")
    page.heading("Cache breaks", meaning if view.losses else "none")
    if view.losses:
        page.table(LOSS_TITLES, (loss_cells(loss, view.trace) for loss in view.losses), "<>>><")


def loss_cells(loss: Loss, trace: TraceView) -> list[str]:
    tokens, cost = amount(loss.tokens, exact=False), dollars(loss.cost) if loss.cost else ""
    return [loss.cause.value, f"{len(loss.turns):,}", tokens, cost, turn_title(loss.turns[0], trace)]
