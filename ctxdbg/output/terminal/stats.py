"""`stats`: what a fleet spends, what goes wrong in it, and what changed."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import accumulate
from math import ceil
from pathlib import Path

from rich.cells import cell_len

from ctxdbg.model import Cost, Identity, Partition, TurnRef
from ctxdbg.output.terminal.findings import print_not_run
from ctxdbg.output.terminal.page import Page, Piece, styled
from ctxdbg.output.terminal.palette import SEVERITY_SIGNS, SEVERITY_STYLES, partition_name
from ctxdbg.output.terminal.wording import (
    UNLOGGED_MEANING,
    command_line,
    dollars,
    percent,
    selectors,
    short_amount,
    short_path,
    unpriced_sentence,
)
from ctxdbg.support.text.display import amount, excerpt, listed, plural
from ctxdbg.views.figures import Example, Figures, Measure, RuleFigures, Shift
from ctxdbg.views.stats import HOUR, Group, PromptUse, StatsView, new_prompts
from ctxdbg.views.turns import TraceView

_MOST_RULES = 6
_MOST_GROUPS = 8
_NARROW = 11
_MOST_CHANGES = 2
_MOST_PROMPTS = 3
_MOST_SHARES = 4
_MOST_FILES = 3
_LEVELS = "▁▂▃▄▅▆▇█"


def print_stats(page: Page, view: StatsView, *, unfold: bool = False, log_flags: Sequence[str] = ()) -> None:
    """`log_flags` are the flags by which the logs were found, such as `--claude`."""
    _print_totals(page, view)
    if not view.whole.calls:
        return
    _print_shares(page, view.whole, None if unfold else _MOST_SHARES)
    _print_rules(page, view, log_flags, unfold=unfold)
    if view.groups:
        _print_groups(page, view, unfold=unfold)
    _print_changes(page, view, unfold=unfold)


def example_command(example: Example) -> str:
    return command_in_session(example.finding.command, example.finding.turn, example.location)


def command_in_session(words: Sequence[str], turn: TurnRef, location: tuple[Sequence[str], str, bool]) -> str:
    """The command names only this session's files, so that it starts quickly."""
    paths, session_id, alone = location
    if turn.session.identity is Identity.INFERRED and len(paths) > _MOST_FILES:
        paths = ()  # An inferred id depends on all the files, so use the trace that was last opened.
    traces = (word for path in paths for word in ("--trace", short_path(path)))
    opened = TraceView([], 1 if alone else 2, 0, Counter(), [])
    thread = turn.thread._replace(session=turn.session._replace(id=session_id))
    return command_line(*words, *selectors(thread, opened), *traces)


def fleet_facts(view: StatsView) -> str:
    whole, files, models = view.whole, view.files, view.models
    days = dict.fromkeys(when(time, "%Y-%m-%d") for time in (whole.first, whole.last) if time)
    facts = [
        plural(whole.calls, "call"),
        excerpt(Path(files[0].path).name) if len(files) == 1 else plural(len(files), "file"),
        " to ".join(days),
        plural(len(models), "model") if len(models) > 1 else excerpt("".join(models), 40),
        f"{plural(len(view.skipped), 'line')} skipped" if view.skipped else "",
    ]
    return " · ".join(filter(None, facts))


def _print_totals(page: Page, view: StatsView) -> None:
    whole = view.whole
    page.paragraph((plural(whole.sessions, "session"), "bold"), "  ", fleet_facts(view))
    if not whole.calls:
        return
    cached = "" if whole.cache_share is None else f", {percent(whole.cache_share, 1)} cached"
    page.paragraph(
        (dollars(whole.cost), "bold") if whole.cost else "no price",
        f"  {short_amount(whole.input, whole.exact_input)} input tokens{cached}",
        f" · {short_amount(whole.output, whole.exact_output)} output tokens",
    )
    if whole.unpriced:
        page.note(unpriced_sentence(whole, view.unpriced_models))


def _print_shares(page: Page, whole: Figures, most: int | None) -> None:
    def share(tokens: int) -> str:
        return percent(tokens, whole.input, exact=whole.exact_partitions)

    partitions = (
        styled(partition_name(name), " ", share(n)) for name, n in whole.partitions.most_common(most)
    )
    page.paragraph(styled(" · ").join(partitions), lead=("input  ", "dim"))
    if Partition.UNLOGGED in dict(whole.partitions.most_common(most)):
        page.note(UNLOGGED_MEANING, "       ")
    if tools := whole.tools.most_common(most and most - 1):
        results = (
            f"{excerpt(name, 30)} {short_amount(n, whole.exact_partitions)} ({share(n)})" for name, n in tools
        )
        page.paragraph(" · ".join(results), lead=("tools  ", "dim"))


def _print_rules(page: Page, view: StatsView, log_flags: Sequence[str], *, unfold: bool) -> None:
    rules = view.whole.ranked_rules
    shown = rules if unfold else rules[:_MOST_RULES]
    details = ["" if rules else "none", f"{view.silenced:,} silenced" if view.silenced else ""]
    advise = command_line("advise", *log_flags)
    pointer = f"for repeated problems, run: {advise}" if view.whole.sessions > 2 else ""
    page.heading("Faults", " · ".join(filter(None, [", ".join(filter(None, details)), pointer])))
    trend = f"share per {step_name(view.step)}" if len(view.trend) > 1 else ""
    rows = (_rule_row(rule, view) for rule in shown)
    priced = "cost" if any(rule.cost for rule in shown) else ""
    page.table(("", "sessions", "", "tokens", priced, trend) if shown else (), rows, "<>>>><")
    if len(rules) > len(shown):
        rest = ", ".join(f"{rule.rule} ({plural(rule.sessions, 'session')})" for rule in rules[len(shown) :])
        page.note(f"also {rest}; --all shows them", "  ")
    if notes := view.whole.notes:
        counts = (f"{rule} ({plural(count, 'session')})" for rule, count in notes.most_common())
        page.note(listed(counts, None if unfold else 1), "  notes: ")
    if unfold or len(set(view.not_run.values())) < 2:
        print_not_run(page, view.not_run)
    else:
        page.note(f"{plural(len(view.not_run), 'rule')} could not run fully; --all says which and why", "  ")
    if shown:
        page.heading("The worst example of each")
    for rule in shown:
        name, command = (rule.rule, SEVERITY_STYLES[rule.severity]), example_command(rule.worst)
        if view.groups and not unfold:
            page.line("  ", name, (" $ ", "dim"), (command, "cyan"))
        else:
            page.paragraph(name, ": ", rule.worst.finding.message, lead="  ", most_lines=2)
            page.command(command)


def _rule_row(rule: RuleFigures, view: StatsView) -> list[Piece]:
    return [
        (f"{SEVERITY_SIGNS[rule.severity]} {rule.rule}", SEVERITY_STYLES[rule.severity]),
        f"{rule.sessions:,}",
        percent(rule.sessions, view.whole.sessions),
        short_amount(rule.tokens, exact=False) if rule.tokens else "",
        dollars(rule.cost) if rule.cost else "",
        _sparkline(rule.rule, view) if len(view.trend) > 1 else "",
    ]


def _sparkline(rule: str, view: StatsView) -> Piece:
    """A period without sessions is blank, and a period without the fault is a dot."""
    shares = [each.sessions_with(rule) / each.sessions if each.sessions else None for _, each in view.trend]
    top = max(filter(None, shares), default=1)
    marks = (_LEVELS[ceil(len(_LEVELS) * s / top) - 1] if s else " " if s is None else "·" for s in shares)
    return "".join(marks)


def _print_groups(page: Page, view: StatsView, *, unfold: bool) -> None:
    most = len(view.groups) if unfold else _MOST_GROUPS
    groups = view.groups[-most:] if view.by == "day" else view.groups[:most]
    rules = [rule.rule for rule in view.whole.ranked_rules[: None if unfold else _MOST_RULES]]
    names = ["", "sessions", "input/call", "cached", "cost", *rules]
    rows = [_group_row(group, rules) for group in groups]
    page.heading(f"By {view.by}")
    # Each group is a column if they all fit. Otherwise each is a row, with as many rules as fit.
    if sum(max(map(cell_len, row)) + 2 for row in (names, *rows)) <= page.width:
        header, *lines = zip(names, *rows, strict=True)
        page.table(header, lines, "<".ljust(len(header), ">"))
    else:
        names = [excerpt(name, _NARROW) for name in names]
        widths = accumulate(max(map(cell_len, column)) + 2 for column in zip(names, *rows, strict=True))
        fit = max(sum(width <= page.width for width in widths), len(names) - len(rules))
        page.table(names[:fit], (row[:fit] for row in rows), "<".ljust(fit, ">"))
    page.more(len(view.groups) - len(groups), "group")


def _group_row(group: Group, rules: list[str]) -> list[str]:
    key, figures = group
    return [
        excerpt(key, 40),
        f"{figures.sessions:,}",
        short_amount(round(figures.input / figures.calls), figures.exact_input),
        "" if figures.cache_share is None else percent(figures.cache_share, 1),
        dollars(figures.cost) if figures.cost else "",
        *(
            percent(figures.sessions_with(rule), figures.sessions) if figures.sessions else ""
            for rule in rules
        ),
    ]


def _print_changes(page: Page, view: StatsView, *, unfold: bool) -> None:
    by_size = sorted(view.changes, key=lambda change: -len(change.shifts))
    largest = by_size[: None if unfold else _MOST_CHANGES]
    common = new_prompts(view, None if unfold else _MOST_PROMPTS)
    if largest or common:
        page.heading("Changes")
    for change in (change for change in view.changes if change in largest):
        lead = (f"  {_name(change.old, view)} → {_name(change.new, view)}  ", "bold")
        page.paragraph(styled(", ").join(map(styled, map(shift_words, change.shifts))), lead=lead)
    for prompt in common:
        page.paragraph((f"new prompt {prompt.fingerprint}  ", "bold"), prompt_use(prompt, view), lead="  ")
    page.more(len(view.changes) - len(largest) + len(new_prompts(view, None)) - len(common), "change")


def prompt_use(prompt: PromptUse, view: StatsView) -> str:
    since = f"{when(prompt.time, '%a %Y-%m-%d %H:%M')} UTC" if prompt.time else f"line {prompt.first.line}"
    group = f" in {excerpt(prompt.group, 16)}" if view.by not in ("", "day", "prompt") else ""
    return f"{plural(prompt.sessions, 'session')} since {since}{group}"


def _name(group: str, view: StatsView) -> str:
    """A day needs no year here."""
    return excerpt(group, 24) if view.by not in ("", "day") else group[-5:]


def shift_words(shift: Shift) -> Piece:
    values = (shift.old, shift.new)
    if shift.measure is Measure.COST:
        name, shown = "cost per call", [dollars(Cost(value, not shift.exact)) for value in values]
    elif shift.measure is Measure.INPUT:
        name, shown = "tokens per call", [amount(round(value), shift.exact) for value in values]
    else:
        name, shown = shift.rule or "cached", [percent(value, 1) for value in values]
    return styled(f"{name} ", ("→".join(shown), "red" if shift.worse else "green"))


def step_name(seconds: int) -> str:
    hours = seconds // HOUR
    unit, size = next(pair for pair in (("week", 168), ("day", 24), ("hour", 1)) if hours >= pair[1])
    return unit if hours == size else plural(hours // size, unit)


def when(seconds: float, form: str) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime(form)
