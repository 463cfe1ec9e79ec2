"""`simulate`: before and after, what each step saves, and what the policy does to facts and findings."""

from collections import Counter

from ctxdbg.model import Finding, Partition, Severity
from ctxdbg.policies.measures import Measures
from ctxdbg.policies.simulation import FULL_HISTORY, Saving, Simulation
from ctxdbg.report.documents import address_json, finding_json, not_run_json, skipped_json
from ctxdbg.report.findings import print_not_run
from ctxdbg.report.overview import print_what_was_read
from ctxdbg.report.page import Page, Piece
from ctxdbg.report.palette import SEVERITY_SIGNS, SEVERITY_STYLES, partition_name
from ctxdbg.report.wording import command_line, percent, turn_title
from ctxdbg.rules import Verdict
from ctxdbg.text.display import amount, plural, quote
from ctxdbg.text.json import Json

_MOST_LISTED = 4


def print_simulation(
    page: Page, simulation: Simulation, old: Verdict, new: Verdict, *, output: str | None
) -> None:
    before, after = simulation.before.measures, simulation.after.measures
    print_what_was_read(page, simulation.before.analysis.trace)
    page.line()
    page.table(("", "before", "after", "change"), _totals(before, after), "<>>>")
    page.heading("Tokens by partition")
    rows = [
        _tokens_row(
            partition_name(name), before.partitions.get(name, 0), after.partitions.get(name, 0), before.exact
        )
        for name in Partition
        if name in before.partitions or name in after.partitions
    ]
    page.table((), rows, "<>>>")
    _print_savings(page, simulation)
    _print_lost_facts(page, simulation)
    _print_findings(page, simulation, old, new)
    page.line()
    for note in _notes(simulation):
        page.paragraph((note, "dim"))
    if output:
        page.line("Wrote the rewritten trace: ", (command_line("inspect", output), "cyan"))
        if Partition.UNLOGGED in before.partitions:
            page.paragraph(("It lacks the unlogged tokens, so its totals are lower than these.", "dim"))


def simulation_json(simulation: Simulation, old: Verdict, new: Verdict) -> Json:
    return {
        "before": _side_json(simulation.before.measures, old),
        "after": _side_json(simulation.after.measures, new),
        "steps": [
            {"step": step, "setting": getattr(setting, "value", setting), "saved": tokens}
            for step, setting, tokens in simulation.savings
        ],
        "withheld_calls": simulation.withheld_calls,
        "notes": _notes(simulation),
        "skipped": skipped_json(simulation.before.analysis.trace.skipped),
    }


def _side_json(measures: Measures, verdict: Verdict) -> Json:
    return {
        "tokens": measures.tokens,
        "peak": measures.peak,
        "cost": round(measures.cost, 6),
        "facts_lost": len(measures.lost),
        "estimated": not measures.exact,
        "cached": measures.cached,
        "unpriced_calls": measures.unpriced,
        "compactions": measures.compactions,
        "partitions": measures.partitions,
        "lost": [
            address_json(fact.lost_turn or fact.stated) | {"value": fact.value} for fact in measures.lost
        ],
        "findings": [finding_json(finding) for finding in verdict.findings],
        "not_run": not_run_json(verdict.not_run),
    }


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
        ["cost with caching", _dollars(before), _dollars(after), _change(before.cost, after.cost)],
        ["compactions", f"{before.compactions:,}", f"{after.compactions:,}", ""],
        ["facts lost", f"{len(before.lost):,}", f"{len(after.lost):,}", ""],
    ]


def _tokens_row(name: Piece, before: int, after: int, exact: bool) -> list[Piece]:
    return [name, amount(before, exact), amount(after, exact), _change(before, after)]


def _dollars(measures: Measures) -> str:
    if measures.unpriced and not measures.cost:
        return "unknown"
    return f"~${measures.cost:,.{2 if measures.cost >= 1 else 4}f}"


def _change(before: float, after: float) -> Piece:
    if before == after:
        return ""
    share = percent(abs(after - before), before) if before else "new"
    return (f"−{share}", "green") if after < before else ("+" * bool(before) + share, "yellow")


def _print_savings(page: Page, simulation: Simulation) -> None:
    if not simulation.savings:
        page.heading("No step is on.", "Try --recommended, or see --help.")
        return
    exact = simulation.before.measures.exact
    rows = [[_flag(saving), _saved(saving.tokens, exact)] for saving in simulation.savings]
    page.heading("Tokens by step", ("each on top of those above it", "dim"))
    page.table((), rows, "<>")


def _flag(saving: Saving) -> str:
    if saving.step == FULL_HISTORY:
        return "without the application's own trimming"
    setting = ", ".join(saving.setting) if isinstance(saving.setting, dict) else saving.setting
    return f"--{saving.step.replace('_', '-')}" + ("" if setting is True else f" {setting}")


def _saved(tokens: int, exact: bool) -> Piece:
    if not tokens:
        return "0", "dim"
    return f"{'saves' if tokens > 0 else 'adds'} {amount(abs(tokens), exact)}"


def _print_lost_facts(page: Page, simulation: Simulation) -> None:
    before, after = (
        {(fact.stated.order, fact.value): fact for fact in side.measures.lost}
        for side in (simulation.before, simulation.after)
    )
    kept = [fact for key, fact in before.items() if key not in after]
    if not (kept or after):
        return
    page.heading("Facts")
    for facts, lead in ((kept, ("  now kept  ", "green")), (list(after.values()), ("  lost      ", "red"))):
        for fact in sorted(facts, key=lambda fact: not fact.binding)[:_MOST_LISTED]:
            where = turn_title(fact.stated, simulation.before.analysis.trace)
            page.paragraph(quote(fact.wording), (f"  from {where}", "dim"), lead=lead)
        if len(facts) > _MOST_LISTED:
            page.line(lead, (f"and {len(facts) - _MOST_LISTED:,} more", "dim"))


def _print_findings(page: Page, simulation: Simulation, old: Verdict, new: Verdict) -> None:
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
        where = turn_title(finding.turn, simulation.after.analysis.trace)
        page.paragraph(f"{finding.rule}, {where}: {finding.message}", lead=("  new: ", "yellow"))
    print_not_run(page, new.not_run)


def _kind(finding: Finding) -> tuple[Severity, str]:
    return finding.severity, finding.rule


def _notes(simulation: Simulation) -> list[str]:
    before = simulation.before.measures
    notes = [
        "The model's replies are held as recorded, and the summary is extracted, not written by a model.",
        "Both sides use ctxdbg's own counts and cache model, not the reported usage.",
    ]
    if Partition.UNLOGGED in before.partitions:
        notes.append("What the log lacks (unlogged) counts on both sides, and no step can change it.")
    if before.unpriced:
        notes.append(
            f"The cost leaves out {plural(before.unpriced, 'call')} with no price; set one under [prices]."
        )
    if models := simulation.unknown_windows:
        notes.append(f"--compact-at did not run for {', '.join(models)}: pass --window.")
    if calls := simulation.withheld_calls:
        notes.append(
            f"The model could not have made {plural(calls, 'recorded call')}: --used-tools withheld the tool."
        )
    return notes
