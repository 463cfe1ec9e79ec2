"""`agents`: the tree, what each agent was given, and shared state."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from ctxdbg.model import Identity
from ctxdbg.model.agents import AccessOutcome, Verb
from ctxdbg.output.terminal.findings import print_findings, print_not_run, tally
from ctxdbg.output.terminal.overview import print_what_was_read
from ctxdbg.output.terminal.page import Page, Piece, cell, styled
from ctxdbg.output.terminal.wording import agent_name, dollars, preview
from ctxdbg.support.text.display import amount, enumerated, excerpt, quote
from ctxdbg.views.agents import Access, AgentsView, Node, StateKey, Survey, Version
from ctxdbg.views.turns import CallTotals

_MOST_SESSIONS = 2
_MOST_AGENTS = 16
_MOST_ITEMS = 6
_MOST_FINDINGS = 5
_MOST_TOOLS = 3
_MOST_NAMED = 3
_DEEPEST = 6
_CLAIM_ENDINGS = {
    AccessOutcome.SUCCEEDED: "",
    AccessOutcome.REFUSED: " but refused",
    AccessOutcome.UNKNOWN: " (the result is unclear)",
}


def print_agents(page: Page, view: AgentsView, *, unfold: bool) -> None:
    surveys, verdict = view.surveys, view.verdict
    print_what_was_read(page, view.trace)
    ranked = sorted(surveys, key=lambda survey: len(survey.nodes) == 1)
    for survey in page.first(ranked, None if unfold else _MOST_SESSIONS, "session", indent=0):
        _print_tree(page, survey, unfold)
        _print_handed(page, survey, unfold)
        _print_tax(page, survey, unfold)
        _print_state(page, survey, unfold)
    if all(len(survey.session.threads) == 1 for survey in surveys):
        _print_alone(page, surveys)
    page.heading("Findings", tally(verdict.findings), (" (agent rules only; inspect runs all)", "dim"))
    print_findings(page, verdict.findings, view.trace, None if unfold else _MOST_FINDINGS)
    print_not_run(page, verdict.not_run)


def _print_alone(page: Page, surveys: Sequence[Survey]) -> None:
    inferred = sum(survey.session.identity is Identity.INFERRED for survey in surveys)
    page.line()
    page.paragraph(
        "No session has a second agent.",
        " The log has no ids, so a sub-agent may be shown as a separate session." if inferred > 1 else "",
        ' In a request log, name each call\'s agent with the key "agent".',
    )


def _print_tree(page: Page, survey: Survey, unfold: bool) -> None:
    nodes = survey.nodes if unfold else survey.nodes[:_MOST_AGENTS]
    rows: list[list[Piece]] = [
        [
            styled((branch, "dim"), (agent_name(node.thread.name), "" if node.is_agent else "dim")),
            f"{node.totals.calls:,}",
            amount(node.peak.total, node.peak.exact),
            amount(node.totals.input, node.totals.exact_input),
            _money(node.totals),
            "?" if node.handed is None else amount(node.handed, node.exact),
            amount(node.fetched, node.exact),
        ]
        for node, branch in zip(nodes, _branches(nodes), strict=True)
    ]
    if len(survey.nodes) > 1:
        total = amount(survey.totals.input, survey.totals.exact_input)
        rows.append([("all", "bold"), f"{survey.totals.calls:,}", "", total, _money(survey.totals), "", ""])
    page.heading("Agents", f"session {excerpt(survey.session.id, 40)}", (" · sizes in tokens", "dim"))
    page.table(("agent", "calls", "peak", "input", "cost", "given", "fetched"), rows, "<>>>>>>")
    page.more(len(survey.nodes) - len(nodes), "agent")
    if survey.totals.unpriced:
        page.note("A model's price is unknown. Set it under [prices] in ctxdbg.toml.", "  ")


def _money(totals: CallTotals) -> str:
    """A sum that left out unknown prices would be mistaken for the whole cost."""
    return "?" if totals.unpriced or totals.cost is None else dollars(totals.cost)


def _branches(nodes: Sequence[Node]) -> Iterator[str]:
    trunks: list[str] = []
    for node in nodes:
        del trunks[max(node.depth - 1, 0) :]
        yield "".join(trunks[:_DEEPEST]) + ("└ " if node.last else "├ ") if node.depth else ""
        if node.depth:
            trunks.append("  " if node.last else "│ ")


def _print_handed(page: Page, survey: Survey, unfold: bool) -> None:
    nodes = [node for node in survey.nodes[: None if unfold else _MOST_AGENTS] if node.task or node.fetches]
    if not nodes:
        return
    page.heading("What each agent was given, and what it fetched with tools")
    width = min(max(cell_len(agent_name(node.thread.name)) for node in nodes), page.width // 4)
    for node in nodes:
        label = agent_name(node.thread.name)
        if node.task:
            sender = f"{excerpt(node.started_by.call.name, 24)}: " if node.started_by else ""
            page.row("  ", cell(label, width), ("  given   ", "dim"), sender, preview(node.task))
        if node.fetches:
            lead = styled("  ", cell("" if node.task else label, width), ("  fetched ", "dim"))
            page.paragraph(_fetches(node, unfold), lead=lead)


def _fetches(node: Node, unfold: bool) -> str:
    listed = [
        f"{excerpt(tool, 40)} {amount(tokens, node.exact)}" + (f" ({results:,}×)" if results > 1 else "")
        for tool, results, tokens in node.fetches
    ]
    if not unfold and len(listed) > _MOST_TOOLS:
        listed[_MOST_TOOLS:] = [f"{len(listed) - _MOST_TOOLS:,} more"]
    return ", ".join(listed)


def _print_tax(page: Page, survey: Survey, unfold: bool) -> None:
    if survey.agents < 2:
        return
    if not survey.broadcasts:
        page.heading("Shared text", "none: no two agents were given the same long text")
        return
    total = amount(survey.tax, all(broadcast.exact for broadcast in survey.broadcasts))
    page.heading(
        "Shared text", f"{total} tokens", (" of text given to several agents (copies × size)", "dim")
    )
    for shared in page.first(survey.broadcasts, None if unfold else _MOST_ITEMS, "text"):
        size, tax = amount(shared.tokens, shared.exact), amount(shared.tax, shared.exact)
        product = f"{len(shared.copies):,} × {size} = {tax}"
        page.row("  ", (product, "bold"), "  ", quote(shared.text, max(page.width - len(product) - 6, 10)))
        names = [agent_name(agent.name) for agent in shared.copies]
        page.note(f"to {', '.join(names) if unfold else enumerated(names, _MOST_NAMED)}", "    ")


def _print_state(page: Page, survey: Survey, unfold: bool) -> None:
    most = None if unfold else _MOST_ITEMS
    if survey.keys or survey.claims:
        page.heading("Shared state", ("to see where a value went: ctxdbg why VALUE", "dim"))
    for key in page.first(survey.keys, most, "key"):
        _print_key(page, key, unfold)
    for task, claims in page.first(list(survey.claims.items()), most, "task"):
        title, steps = (f"task {excerpt(task, 40)}  ", "bold"), ", ".join(map(_claim, claims))
        page.paragraph(title, steps, lead="  ", most_lines=None if unfold else 2)


def _print_key(page: Page, key: StateKey, unfold: bool) -> None:
    page.row("  ", (excerpt(key.name), "bold"))
    most = None if unfold else _MOST_ITEMS
    for version in page.first(key.versions, most, "version", indent=4):
        label = f"v{excerpt(version.number, 12)}" if version.number else "v?"
        writer = f"written by {_who(version.write)}" if version.write else "the write is not in the trace"
        doubt = "" if version.confirmed else " (the result is unclear)"
        page.paragraph(
            f"{quote(version.value, 200 if unfold else 32)}  {writer}{doubt}", lead=f"    {label} "
        )
        page.paragraph(
            (_readers(version), "dim"), lead=" " * (len(label) + 5), most_lines=None if unfold else 3
        )
    for write in page.first(key.refused, most, "refused write", indent=4):
        page.paragraph(f"{quote(write.value, 32)}  from {_who(write)}", lead=("    refused ", "yellow"))


def _readers(version: Version) -> str:
    first_reads = {read.action.agent: read for read in reversed(version.reads)}
    ordered = [read for read in version.reads if first_reads[read.action.agent] is read]
    return f"read by {', '.join(map(_who, ordered)) or 'nobody'}"


def _claim(claim: Access) -> str:
    verb = "claimed" if claim.verb is Verb.CLAIM else "released"
    return f"{verb} by {_who(claim)}{_CLAIM_ENDINGS[claim.outcome]}"


def _who(access: Access) -> str:
    return f"{agent_name(access.action.agent.name)} (turn {access.turn.number})"
