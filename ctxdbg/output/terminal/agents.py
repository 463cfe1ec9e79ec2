"""`agents`: the tree, what each agent was given, the context tax, and shared state."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.cells import cell_len

from ctxdbg.model import Cost, Identity
from ctxdbg.model.agents import AccessOutcome, Verb
from ctxdbg.output.terminal.findings import print_findings, print_not_run, tally
from ctxdbg.output.terminal.overview import print_what_was_read
from ctxdbg.output.terminal.page import Page, Piece, cell, styled
from ctxdbg.output.terminal.wording import agent_name, dollars, preview
from ctxdbg.support.text.display import amount, enumerated, excerpt, plural, quote
from ctxdbg.views.agents import AccessView, AgentsView, KeyView, Node, Survey, VersionView

T = TypeVar("T")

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
    AccessOutcome.UNKNOWN: " with no clear result",
}


def print_agents(page: Page, view: AgentsView, *, unfold: bool) -> None:
    surveys, verdict = view.surveys, view.verdict
    print_what_was_read(page, view.trace)
    ranked = sorted(surveys, key=lambda survey: len(survey.nodes) == 1)
    shown = ranked if unfold else ranked[:_MOST_SESSIONS]
    for survey in shown:
        _print_tree(page, survey, unfold)
        _print_handed(page, survey, unfold)
        _print_tax(page, survey, unfold)
        _print_state(page, survey, unfold)
    if len(shown) < len(ranked):
        rest = plural(len(ranked) - len(shown), "more session")
        page.line()
        page.paragraph((f"⋮ {rest}; --session ID picks one, and --all shows them", "dim"))
    if all(survey.threads == 1 for survey in surveys):
        _print_alone(page, surveys)
    page.heading("Findings", tally(verdict.findings), (" (rules about agents; inspect runs all)", "dim"))
    print_findings(page, verdict.findings, view.trace, None if unfold else _MOST_FINDINGS)
    print_not_run(page, verdict.not_run)


def _print_alone(page: Page, surveys: Sequence[Survey]) -> None:
    inferred = sum(survey.session.identity is Identity.INFERRED for survey in surveys)
    apart = " The log has no ids, so a sub-agent may show as a session of its own." * (inferred > 1)
    page.line()
    page.paragraph(f'No session has a second agent.{apart} A request log names agents with the key "agent".')


def _some(page: Page, items: Sequence[T], unfold: bool, noun: str, lead: str = "  ") -> Iterator[T]:
    """Yield the first few items, and then print how many more there are."""
    shown = items if unfold else items[:_MOST_ITEMS]
    yield from shown
    _print_rest(page, len(items) - len(shown), noun, lead)


def _print_rest(page: Page, count: int, noun: str, lead: str = "  ") -> None:
    if count > 0:
        page.line(lead, (f"⋮ {plural(count, noun)}; --all shows them", "dim"))


def _print_tree(page: Page, survey: Survey, unfold: bool) -> None:
    nodes = survey.nodes if unfold else survey.nodes[:_MOST_AGENTS]
    rows: list[list[Piece]] = [
        [
            styled((branch, "dim"), (agent_name(node.thread.name), "" if node.is_agent else "dim")),
            f"{node.calls:,}",
            amount(node.peak.total, node.peak.exact),
            amount(node.total, node.total_exact),
            _money(node.cost),
            "?" if node.handed is None else amount(node.handed, node.exact),
            amount(node.fetched, node.exact),
        ]
        for node, branch in zip(nodes, _branches(nodes), strict=True)
    ]
    if len(survey.nodes) > 1:
        total = amount(survey.total, survey.total_exact)
        rows.append([("all", "bold"), f"{survey.calls:,}", "", total, _money(survey.cost), "", ""])
    page.heading("Agents", f"session {excerpt(survey.session.id, 40)}")
    page.table(("agent", "calls", "peak", "total", "cost", "handed", "fetched"), rows, "<>>>>>>")
    _print_rest(page, len(survey.nodes) - len(nodes), "more agent")
    if survey.cost is None:
        page.paragraph(("a model's price is unknown; set it under [prices]", "dim"), lead="  ")


def _money(cost: Cost | None) -> str:
    return "?" if cost is None else dollars(cost)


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
    page.heading("Handed and fetched")
    width = min(max(cell_len(agent_name(node.thread.name)) for node in nodes), page.width // 4)
    for node in nodes:
        label = agent_name(node.thread.name)
        if node.task:
            sender = f"{excerpt(node.started_by.tool, 24)}: " if node.started_by else ""
            page.row("  ", cell(label, width), ("  handed  ", "dim"), sender, preview(node.task))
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
        page.heading("Context tax", "none: no two agents were handed the same background")
        return
    exact = all(one.exact for one in survey.broadcasts)
    page.heading("Context tax", f"{amount(survey.tax, exact)} tokens", (" (copies × size)", "dim"))
    for one in _some(page, survey.broadcasts, unfold, "more text"):
        product = f"{len(one.agents):,} × {amount(one.tokens, one.exact)} = {amount(one.tax, one.exact)}"
        page.row("  ", (product, "bold"), "  ", quote(one.text, max(page.width - len(product) - 6, 10)))
        names = map(agent_name, one.agents)
        receivers = ", ".join(names) if unfold else enumerated(names, _MOST_NAMED)
        page.paragraph((f"to {receivers}", "dim"), lead="    ")


def _print_state(page: Page, survey: Survey, unfold: bool) -> None:
    if survey.keys or survey.claims:
        page.heading("Shared state", ("ctxdbg why VALUE follows a value further", "dim"))
    for key in _some(page, survey.keys, unfold, "more key"):
        _print_key(page, key, unfold)
    for task, claims in _some(page, list(survey.claims.items()), unfold, "more task"):
        steps = map(_claim, claims)
        page.paragraph(
            (f"task {excerpt(task, 40)}", "bold"),
            "  ",
            ", ".join(steps),
            lead="  ",
            most_lines=None if unfold else 2,
        )


def _print_key(page: Page, key: KeyView, unfold: bool) -> None:
    page.row("  ", (excerpt(key.name), "bold"))
    for version in _some(page, key.versions, unfold, "later version", "    "):
        label = f"v{excerpt(version.number, 12)}" if version.number else "v?"
        writer = f"written by {_who(version.write)}" if version.write else "writer not in the trace"
        doubt = "" if version.confirmed else ", with no clear result"
        page.paragraph(
            f"{quote(version.value, 200 if unfold else 32)}  {writer}{doubt}", lead=f"    {label} "
        )
        page.paragraph(
            (_readers(version), "dim"), lead=" " * (len(label) + 5), most_lines=None if unfold else 3
        )
    for write in _some(page, key.refused, unfold, "more refused write", "    "):
        page.paragraph(f"{quote(write.value, 32)}  from {_who(write)}", lead=("    refused ", "yellow"))


def _readers(version: VersionView) -> str:
    first_reads = {read.agent: read for read in reversed(version.reads)}
    ordered = [read for read in version.reads if first_reads[read.agent] is read]
    return f"read by {', '.join(map(_who, ordered)) or 'nobody'}"


def _claim(claim: AccessView) -> str:
    verb = "claimed" if claim.verb is Verb.CLAIM else "released"
    return f"{verb} by {_who(claim)}{_CLAIM_ENDINGS[claim.outcome]}"


def _who(access: AccessView) -> str:
    return f"{agent_name(access.agent)} (turn {access.turn})"
