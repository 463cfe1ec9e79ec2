"""The top of `inspect`: what it cost, what the cache did, and what filled the context."""

from ctxdbg.model import Event, Partition, SourceTotal
from ctxdbg.output.terminal.page import Page, Piece, styled
from ctxdbg.output.terminal.palette import partition_name, swatch
from ctxdbg.output.terminal.wording import dollars, percent, preview, turn_title
from ctxdbg.support.text.display import amount, excerpt, listed, plural
from ctxdbg.views.contents import ContentsView, Occupant
from ctxdbg.views.overview import SummaryView
from ctxdbg.views.turns import TraceView

_MOST_TOOLS = _MOST_SOURCES = 3
_LEAST_SHARE, _LEAST_OCCUPANT = 0.01, 0.02
_COUNTED_EVENTS = (Event.COMPACTED, Event.TRIMMED, Event.RESTARTED, Event.SHRANK, Event.FAILED)


def summary_lines(view: SummaryView, trace: TraceView) -> dict[str, str]:
    """Each line by its title."""
    lines = {"Cost": _cost(view), "Cache": _cache(view), "Peak": _peak(view, trace)}
    return {title: line for title, line in lines.items() if line}


def _cost(view: SummaryView) -> str:
    spent = view.spending
    tokens = f"{amount(spent.input, spent.exact_input)} tokens in"
    tokens += f" and {amount(spent.output, spent.exact_output)} out" if spent.output else ""
    if spent.cost is None:
        return f"{tokens}; no price is known"
    unpriced = f"; {plural(spent.unpriced, 'call')} without a price" if spent.unpriced else ""
    return f"{dollars(spent.cost)} for {tokens}{unpriced}"


def _cache(view: SummaryView) -> str:
    spent, saved, rebuilds = view.spending, view.saved, view.rebuilds
    if spent.cached is None:
        return ""
    line = f"{percent(spent.cached, spent.input)} of the input came from it"
    if saved and saved.dollars:
        line += f", {'saving' if saved.dollars > 0 else 'losing'} {dollars(abs(saved))}"
    if rebuilds.share >= _LEAST_SHARE:
        lost = (
            dollars(rebuilds.cost)
            if rebuilds.cost
            else f"{percent(rebuilds.share, 1, exact=False)} of its cost"
        )
        line += f"; {plural(rebuilds.times, 'rebuild')} lost {lost}"
    return line


def _peak(view: SummaryView, trace: TraceView) -> str:
    size, window = view.peak.size, view.peak.window
    line = f"{amount(size.total, size.exact)} tokens at {turn_title(view.peak.ref, trace)}"
    if window is None:
        line += "; window unknown (set --window)"
    elif window.compacts:
        line += f"; the client compacts near {window.size:,}"
    else:
        line += f", {percent(size.total, window.size, exact=size.exact)} of {window.size:,}"
    counts = [f"{view.events[event]:,} {event}" for event in _COUNTED_EVENTS if view.events[event]]
    return "; ".join([line, ", ".join(counts)]) if counts else line


def print_summary(page: Page, view: SummaryView, trace: TraceView) -> None:
    for title, line in summary_lines(view, trace).items():
        page.paragraph(line, lead=(f"{title:<7}", "bold"))


def print_contents(page: Page, view: ContentsView, trace: TraceView, *, unfold: bool) -> None:
    total = sum(view.partitions.values())
    page.heading(
        "What filled the context",
        (f"{'' if view.exact else 'estimated '}shares of the input of all turns", "dim"),
    )
    page.flow(
        styled(
            swatch(partition, colour=page.colour),
            "" if page.colour else "=",
            partition,
            f" {percent(tokens, total)}",
        )
        for partition, tokens in sorted(view.partitions.items(), key=lambda pair: -pair[1])
        if unfold or tokens >= total * _LEAST_SHARE
    )
    tools = (
        view.tools if unfold else [tool for tool in view.tools[:_MOST_TOOLS] if tool.share >= _LEAST_SHARE]
    )
    page.flow(
        styled(
            (excerpt(tool, 30), "bold"),
            f" {percent(share, 1)}",
            (f" ({plural(calls, 'call')})" if calls else "", "dim"),
        )
        for tool, calls, share in tools
    )
    occupants = [one for one in view.occupants if unfold or one.share >= _LEAST_OCCUPANT] or view.occupants[
        :1
    ]
    rows: list[list[Piece]] = [
        [
            percent(one.share, 1),
            f"{amount(one.tokens, one.exact)} tokens",
            (f"{one.times:,} times" if one.times > 1 else turn_title(one.since, trace), "dim"),
            _name(one),
        ]
        for one in occupants
    ]
    page.table((), rows, ">><<")
    _print_sources(page, view.sources, unfold=unfold)


def source_detail(total: SourceTotal) -> str:
    size = f"{amount(total.tokens, total.exact)} tokens"
    return f"{size}, never used" if total.used is False else size


def _print_sources(page: Page, sources: list[tuple[SourceTotal, float]], *, unfold: bool) -> None:
    if not sources:
        return
    shown = sources if unfold else sources[:_MOST_SOURCES]
    folded = (
        f"the top {len(shown)} of {len(sources)}; --all lists them all" if len(shown) < len(sources) else ""
    )
    page.heading("Instruction files, skills and MCP servers", (folded, "dim"))
    rows: list[list[Piece]] = [
        [
            percent(share, 1),
            f"{amount(total.tokens, total.exact)} tokens",
            (excerpt(total.source.title, 40), "bold"),
            ("never used" if total.used is False else "", "yellow"),
        ]
        for total, share in shown
    ]
    page.table((), rows, ">><<")
    if unused := [(total, share) for total, share in sources[len(shown) :] if total.used is False]:
        names = listed((excerpt(total.source.title, 30) for total, _ in unused), _MOST_SOURCES - 1)
        together = percent(sum(share for _, share in unused), 1)
        page.paragraph(names, lead=f"  Also never used ({together}): ")


def _name(occupant: Occupant) -> Piece:
    part = occupant.part
    if occupant.name and part.partition is not Partition.TOOLS:
        return occupant.name, "bold"
    return styled(partition_name(part.partition), " ", occupant.name or preview(part))
