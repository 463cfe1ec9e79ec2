"""`inspect --cost`: cache use and cost for each turn, and what each cache break cost."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from ctxdbg.analysis import Analysis
from ctxdbg.cost.cache import cache_use
from ctxdbg.cost.prices import Cost, break_cost, total_cost, turn_cost
from ctxdbg.model import Thread, Turn
from ctxdbg.report.overview import print_what_was_read
from ctxdbg.report.page import Page, Piece
from ctxdbg.report.wording import percent, thread_title, turn_title
from ctxdbg.text.display import amount, excerpt, plural
from ctxdbg.text.json import Json
from ctxdbg.views.spending import Loss, Spending, losses, spending, telling_turns, weight

_MOST_TABLES = 2
_MOST_THREADS = 6
_MOST_TURNS = 9
_MOST_MODELS = 3
_UNKNOWN: Piece = ("?", "dim")


def dollars(cost: Cost) -> str:
    """Write cents, and for a small sum hundredths of a cent."""
    if 0 < cost.dollars < 0.00005:
        return "<$0.0001"
    figure = f"{cost.dollars:,.2f}" if cost.dollars >= 1 or not cost.dollars else f"{cost.dollars:.4f}"
    return f"{'~' if cost.estimated else ''}${figure}"


def print_cost(page: Page, analysis: Analysis, turns: Sequence[Turn], *, unfold: bool) -> None:
    print_what_was_read(page, analysis.trace)
    _print_total(page, analysis, turns)
    threads: defaultdict[Thread, list[Turn]] = defaultdict(list)
    for turn in turns:
        threads[turn.thread].append(turn)
    drawn = list(threads)
    if len(threads) > _MOST_TABLES:
        totals = {thread: spending(analysis, own) for thread, own in threads.items()}
        ranked = sorted(threads, key=lambda thread: weight(totals[thread]), reverse=True)
        _print_threads(page, {thread: totals[thread] for thread in ranked}, unfold=unfold)
        drawn = drawn if unfold else ranked[:1]
    for thread in drawn:
        _print_turns(page, analysis, threads[thread], unfold=unfold)
    _print_losses(page, analysis, losses(analysis, turns))


def _print_total(page: Page, analysis: Analysis, turns: Sequence[Turn]) -> None:
    total = spending(analysis, turns)
    priced = plural(total.turns - total.unpriced, "call")
    page.heading("Cost", f"{dollars(total.cost)} for {priced}" if total.cost else "no price")
    cached = (
        "cache use not reported" if total.cached is None else f"{percent(total.cached, total.input)} cached"
    )
    facts = [
        f"{amount(total.input, total.exact_input)} tokens in",
        f"{amount(total.output, total.exact_output)} out",
        f"{percent(total.cacheable, total.input, exact=not total.cacheable)} cacheable",
        cached,
        "" if total.static_share is None else f"{percent(total.static_share, 1)} static",
    ]
    page.paragraph(" · ".join(filter(None, facts)), lead="  ")
    if total.unpriced:
        models = list(dict.fromkeys(t.model or "(unnamed)" for t in turns if turn_cost(analysis, t) is None))
        names = ", ".join(excerpt(model, 40) for model in models[:_MOST_MODELS])
        more = f" and {len(models) - _MOST_MODELS} more" if len(models) > _MOST_MODELS else ""
        hint = f"No price for {plural(total.unpriced, 'call')} to {names}{more}; set one under [prices]."
        page.paragraph((hint, "dim"), lead="  ")


def _print_threads(page: Page, totals: dict[Thread, Spending], *, unfold: bool) -> None:
    listed = list(totals)[: None if unfold or len(totals) <= _MOST_THREADS + 1 else _MOST_THREADS]
    rows: list[list[Piece]] = [
        [
            excerpt(thread.session.id, 24),
            excerpt(thread.name, 24),
            f"{total.turns:,}",
            amount(total.input, total.exact_input),
            percent(total.cacheable, total.input, exact=not total.cacheable),
            _UNKNOWN if total.cached is None else percent(total.cached, total.input),
            dollars(total.cost) if total.cost else "",
        ]
        for thread, total in zip(listed, totals.values(), strict=False)
    ]
    order = "dearest" if any(total.cost for total in totals.values()) else "largest"
    page.heading("Threads", (f"{order} first; open one with --session and --thread", "dim"))
    page.table(("session", "thread", "turns", "input", "cacheable", "cached", "cost"), rows, "<<>>>>>")
    if len(totals) > len(listed):
        page.line((f"  ⋮ {len(totals) - len(listed):,} more; --all shows them", "dim"))


def _print_turns(page: Page, analysis: Analysis, turns: list[Turn], *, unfold: bool) -> None:
    folding = not unfold and len(turns) > 2 * _MOST_TURNS
    shown = telling_turns(analysis, turns, _MOST_TURNS) if folding else set(turns)
    rows: list[list[Piece]] = []
    for visible, grouped in groupby(turns, shown.__contains__):
        run = list(grouped)
        if visible or len(run) == 1:
            rows += (_turn_row(analysis, turn) for turn in run)
        else:
            rows.append(_folded_row(analysis, run))
    page.heading(thread_title(turns[0].thread), (plural(len(turns), "turn"), "dim"))
    page.table(("turn", "input", "cacheable", "cached", "static", "cost", "break", ""), rows, ">>>>>>><", 1)
    if folding:
        page.line(("  A range shows its total cost; --all lists each turn.", "dim"))


def _turn_row(analysis: Analysis, turn: Turn) -> list[Piece]:
    use, cost, lost = cache_use(analysis, turn), turn_cost(analysis, turn), break_cost(analysis, turn)
    failed = ("failed" if turn.call.reply.error else "", "dim")
    return [
        str(turn.number),
        amount(use.total, analysis.size(turn).exact),
        amount(use.cacheable, exact=False),
        _UNKNOWN if use.cached is None else f"{use.cached:,}",
        _UNKNOWN if use.static is None else percent(use.static, use.total),
        dollars(cost) if cost else "",
        (dollars(lost) if lost else "", "yellow"),
        (use.broken.cause.name.lower().replace("_", " "), "yellow") if use.broken else failed,
    ]


def _folded_row(analysis: Analysis, turns: list[Turn]) -> list[Piece]:
    found = losses(analysis, turns)
    breaks = sum(len(loss.turns) for loss in found)
    costs = (spending(analysis, turns).cost, total_cost(loss.cost for loss in found))
    sums = (dollars(cost) if cost else "" for cost in costs)
    texts = (
        f"{turns[0].number}–{turns[-1].number}",
        "⋮",
        "",
        "",
        "",
        *sums,
        plural(breaks, "break") if breaks else "",
    )
    return [(text, "dim") for text in texts]


def _print_losses(page: Page, analysis: Analysis, found: list[Loss]) -> None:
    page.heading("Cache breaks", ("cost: what was paid beyond a hit", "dim") if found else "none")
    rows: list[list[Piece]] = [
        [
            loss.cause.value,
            f"{len(loss.turns):,}",
            amount(loss.tokens, exact=False),
            dollars(loss.cost) if loss.cost else "",
            turn_title(loss.turns[0], analysis.trace),
        ]
        for loss in found
    ]
    if rows:
        page.table(("cause", "turns", "tokens lost", "cost", "first"), rows, "<>>><")


def with_cost(document: Json, analysis: Analysis, turns: Sequence[Turn]) -> Json:
    """Add `cache` and `cost` to each turn of `inspect`'s JSON, and their totals to the whole."""
    entries = [entry | _turn_json(analysis, t) for entry, t in zip(document["turns"], turns, strict=True)]
    total = spending(analysis, turns)
    breaks = [
        {"cause": loss.cause, "turns": len(loss.turns), "lost": loss.tokens, "cost": _cost_json(loss.cost)}
        for loss in losses(analysis, turns)
    ]
    totals = {"input": total.input, "unpriced": total.unpriced, **_spending_json(total, {"breaks": breaks})}
    return document | {"turns": entries, "totals": totals}


def _turn_json(analysis: Analysis, turn: Turn) -> Json:
    broken, cost = cache_use(analysis, turn).broken, _cost_json(break_cost(analysis, turn))
    described = {"cause": broken.cause, "lost": broken.lost, "cost": cost} if broken else None
    return _spending_json(spending(analysis, [turn]), {"break": described})


def _spending_json(total: Spending, breaks: Json) -> Json:
    static = None if total.static_share is None else round(total.static_share, 4)
    cache = {"cacheable": total.cacheable, "cached": total.cached, "static_share": static, **breaks}
    return {"output": total.output, "cache": cache, "cost": _cost_json(total.cost)}


def _cost_json(cost: Cost | None) -> Json | None:
    return {"dollars": round(cost.dollars, 8), "estimated": cost.estimated} if cost else None
