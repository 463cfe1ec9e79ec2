"""`simulate`: before and after, what each step saves, and what the policy does to facts and findings."""

from collections import Counter

from ctxdbg.model import Finding, Partition, Severity
from ctxdbg.output.terminal.findings import print_not_run
from ctxdbg.output.terminal.overview import print_what_was_read
from ctxdbg.output.terminal.page import Page, Piece
from ctxdbg.output.terminal.palette import SEVERITY_SIGNS, SEVERITY_STYLES, partition_name
from ctxdbg.output.terminal.wording import command_line, percent, turn_title
from ctxdbg.support.text.display import amount, plural, quote
from ctxdbg.views.simulation import Measures, Saving, SimulationView

_MOST_LISTED = 4
_MOST_DROPPED_LISTED = 40


def print_simulation(page: Page, view: SimulationView, *, output: str | None) -> None:
    before, after = view.before.measures, view.after.measures
    print_what_was_read(page, view.trace)
    page.line()
    page.table(("", "before", "after", "change"), [*_totals(before, after), *_losses(view)], "<>>>")
    page.heading("Tokens by partition")
    rows = [
        _tokens_row(
            partition_name(name), before.partitions.get(name, 0), after.partitions.get(name, 0), before.exact
        )
        for name in Partition
        if name in before.partitions or name in after.partitions
    ]
    page.table((), rows, "<>>>")
    _print_savings(page, view)
    _print_lost_facts(page, view)
    _print_dropped(page, view)
    _print_findings(page, view)
    page.line()
    for note in notes(view):
        page.paragraph((note, "dim"))
    if output:
        page.line("Wrote the rewritten trace. To open it: ", (command_line("inspect", output), "cyan"))
        if Partition.UNLOGGED in before.partitions:
            page.paragraph(("Its totals are lower, because some text is not in the log.", "dim"))


def _totals(before: Measures, after: Measures) -> list[list[Piece]]:
    exact = before.exact and after.exact
    return [
        _tokens_row("input tokens", before.tokens, after.tokens, exact),
        _tokens_row("peak", before.peak, after.peak, exact),
        [
            "read from the cache",
            *(percent(side.cached, side.tokens, exact=False) for side in (before, after)),
            "",
        ],
        [
            "cost with caching",
            *(cost_text(s.cost, s.unpriced) for s in (before, after)),
            change(before.cost, after.cost),
        ],
        ["compactions", f"{before.compactions:,}", f"{after.compactions:,}", ""],
    ]


def _losses(view: SimulationView) -> list[list[Piece]]:
    sides = (view.before, view.after)
    return [
        ["facts lost", *(f"{len(side.lost):,}" for side in sides), ""],
        ["user's sentences lost", *(f"{len(side.lost_words):,}" for side in sides), ""],
    ]


def _tokens_row(name: Piece, before: int, after: int, exact: bool) -> list[Piece]:
    return [name, amount(before, exact), amount(after, exact), change(before, after)]


def cost_text(cost: float, unpriced: int) -> str:
    return "unknown" if unpriced and not cost else f"~${cost:,.{2 if cost >= 1 else 4}f}"


def change(before: float, after: float) -> Piece:
    if before == after:
        return ""
    share = percent(abs(after - before), before) if before else "new"
    return (f"−{share}", "green") if after < before else (f"+{share}" if before else share, "yellow")


def _print_savings(page: Page, view: SimulationView) -> None:
    if not view.steps:
        page.heading("No policy was chosen, so nothing changes.", "Try --recommended, or see --help.")
        return
    exact = view.before.measures.exact
    rows = [[_flag(step), _saved(step.tokens, exact)] for step in view.steps]
    page.heading("Tokens by step", ("each step is applied after those above it", "dim"))
    page.table((), rows, "<>")


def _flag(step: Saving) -> str:
    if step.restores:
        return "without the application's own trimming"
    setting = ", ".join(step.setting) if isinstance(step.setting, dict) else step.setting
    flag = f"--{step.step.replace('_', '-')}" + ("" if setting is True else f" {setting}")
    return f"{flag} (model calls)" if step.step == "keep_turns" else flag


def _saved(tokens: int, exact: bool) -> Piece:
    if not tokens:
        return "0", "dim"
    return f"{'saves' if tokens > 0 else 'adds'} {amount(abs(tokens), exact)}"


def _print_lost_facts(page: Page, view: SimulationView) -> None:
    before, after = (
        {(fact.stated.order, fact.value): fact for fact in side.lost} for side in (view.before, view.after)
    )
    kept = [fact for key, fact in before.items() if key not in after]
    if not (kept or after):
        return
    page.heading("Facts")
    for facts, lead in ((kept, ("  now kept  ", "green")), (list(after.values()), ("  lost      ", "red"))):
        for fact in sorted(facts, key=lambda fact: not fact.binding)[:_MOST_LISTED]:
            where = turn_title(fact.stated, view.trace)
            page.paragraph(quote(fact.wording), (f"  from {where}", "dim"), lead=lead)
        if len(facts) > _MOST_LISTED:
            page.line(lead, (f"and {len(facts) - _MOST_LISTED:,} more", "dim"))


def _print_dropped(page: Page, view: SimulationView) -> None:
    if not (dropped := [said for said in view.after.lost_words if said.dropped]):
        return
    page.heading(
        "Dropped from the user's words", ("most important first; raise --words-budget to keep more", "dim")
    )
    for said in dropped[:_MOST_DROPPED_LISTED]:
        where = turn_title(said.stated, view.trace)
        page.paragraph(said.text, (f"  from {where}", "dim"), lead=(f"  {said.weight:.2f}  ", "dim"))
    if len(dropped) > _MOST_DROPPED_LISTED:
        page.line((f"  and {len(dropped) - _MOST_DROPPED_LISTED:,} more; --json lists them all", "dim"))


def _print_findings(page: Page, view: SimulationView) -> None:
    old, new = view.before.verdict, view.after.verdict
    before, after = (Counter(map(_kind, verdict.findings)) for verdict in (old, new))
    page.heading("Findings", "" if before or after else "none")
    rows: list[list[Piece]] = [
        [(f"{SEVERITY_SIGNS[severity]} {rule} {severity}", SEVERITY_STYLES[severity])]
        + [f"{counts[severity, rule]:,}" for counts in (before, after)]
        for severity, rule in sorted(before | after, key=lambda kind: (kind[0].rank, kind[1]))
    ]
    if rows:
        page.table(("", "before", "after"), rows, "<>>")
    fresh = [f for f in new.findings if not before[_kind(f)] and f.severity is not Severity.NOTE]
    for finding in fresh[:_MOST_LISTED]:
        where = turn_title(finding.turn, view.trace)
        page.paragraph(f"{finding.rule}, {where}: {finding.message}", lead=("  new: ", "yellow"))
    print_not_run(page, new.not_run)


def _kind(finding: Finding) -> tuple[Severity, str]:
    return finding.severity, finding.rule


def notes(view: SimulationView) -> list[str]:
    before, after = view.before.measures, view.after.measures
    lines = [
        "No model was called: the replies are the recorded ones, and a summary only quotes the history.",
        "Before and after both use ctxdbg's token counts and cache estimates, not the provider's.",
    ]
    if Partition.UNLOGGED in before.partitions:
        lines.append(
            "Tokens whose text is not in the log (unlogged) count before and after. No step changes them."
        )
    if before.unpriced:
        lines.append(
            f"The cost leaves out {plural(before.unpriced, 'call')} with no price; set one under [prices]."
        )
    if models := view.unknown_windows:
        lines.append(f"--compact-at did not run for {', '.join(models)}: pass --window.")
    if calls := view.spared_calls:
        lines.append(f"With this policy, the application does not need its {plural(calls, 'summary call')}.")
    if after.cost > before.cost:
        lines.append("This policy costs more than the recording; --search looks for a cheaper one.")
    if calls := view.withheld_calls:
        lines.append(
            f"The model could not have made {plural(calls, 'recorded call')}: --used-tools withheld the tool."
        )
    return lines
