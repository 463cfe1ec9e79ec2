"""The top of `inspect`: what it cost, what the cache did, and what filled the context."""

from ctxdbg.model import Event, Partition, SourceTotal
from ctxdbg.output.terminal.page import Page, Piece, styled
from ctxdbg.output.terminal.palette import partition_name, swatch
from ctxdbg.output.terminal.wording import (
    UNLOGGED_MEANING,
    cost_sentence,
    dollars,
    percent,
    preview,
    turn_title,
)
from ctxdbg.support.text.display import amount, excerpt, listed, plural
from ctxdbg.views.contents import ContentsView, Occupant
from ctxdbg.views.overview import SummaryView
from ctxdbg.views.turns import TraceView

_MOST_TOOLS = _MOST_SOURCES = 3
_LEAST_SHARE, _LEAST_OCCUPANT = 0.01, 0.02
_EVENT_NOUNS = {
    Event.COMPACTED: "compaction",
    Event.TRIMMED: "trim",
    Event.RESTARTED: "restart",
    Event.SHRANK: "unexplained drop",
    Event.FAILED: "failed call",
}


def summary_lines(view: SummaryView, trace: TraceView) -> dict[str, str]:
    """Return the lines, by their titles."""
    lines = {"Cost": cost_sentence(view.spending), "Cache": _cache(view), "Peak": _peak(view, trace)}
    return {title: line for title, line in lines.items() if line}


def _cache(view: SummaryView) -> str:
    spent, saved, rebuilds = view.spending, view.saved, view.rebuilds
    if spent.cached is None:
        return ""
    line = f"{percent(spent.cached, spent.input)} of the input was cached"
    if saved and saved.dollars:
        line += f", {'saving' if saved.dollars > 0 else 'costing an extra'} {dollars(abs(saved))}"
    if rebuilds.share >= _LEAST_SHARE:
        lost = (
            dollars(rebuilds.cost)
            if rebuilds.cost
            else f"{percent(rebuilds.share, 1, exact=False)} of the input"
        )
        line += f"; {plural(rebuilds.times, 'rebuild')} cost {lost}"
    return line


def _peak(view: SummaryView, trace: TraceView) -> str:
    size, window = view.peak.size, view.peak.window
    line = f"{amount(size.total, size.exact)} tokens at {turn_title(view.peak.ref, trace)}"
    if window is None:
        line += "; window size unknown (set --window)"
    elif window.compacts:
        line += f"; the client compacts at about {window.size:,}"
    else:
        line += f", {percent(size.total, window.size, exact=size.exact)} of the {window.size:,} window"
    counts = [plural(view.events[event], noun) for event, noun in _EVENT_NOUNS.items() if view.events[event]]
    return "; ".join([line, ", ".join(counts)]) if counts else line


def print_summary(page: Page, view: SummaryView, trace: TraceView) -> None:
    for title, line in summary_lines(view, trace).items():
        page.paragraph(line, lead=(f"{title:<7}", "bold"))


def print_contents(page: Page, view: ContentsView, trace: TraceView, *, unfold: bool) -> None:
    total = sum(view.partitions.values())
    estimated = "" if view.exact else "estimated "
    page.heading("What filled the context", (f"{estimated}shares of the input of all turns", "dim"))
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
    if view.partitions.get(Partition.UNLOGGED, 0) >= max(total * _LEAST_SHARE, 1):
        page.note(UNLOGGED_MEANING, "  ")
    tools = view.tools if unfold else [t for t in view.tools[:_MOST_TOOLS] if t.share >= _LEAST_SHARE]
    page.flow(
        styled(
            (excerpt(tool, 30), "bold"),
            f" {percent(share, 1)}",
            (f" ({plural(calls, 'call')})" if calls else "", "dim"),
        )
        for tool, calls, share in tools
    )
    large = [item for item in view.occupants if unfold or item.share >= _LEAST_OCCUPANT]
    rows: list[list[Piece]] = [
        [
            percent(item.share, 1),
            f"{amount(item.tokens, item.exact)} tokens",
            (f"{item.times:,} times" if item.times > 1 else turn_title(item.since, trace), "dim"),
            _name(item),
        ]
        for item in large or view.occupants[:1]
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
