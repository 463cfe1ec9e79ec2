"""`stats --json`."""

from datetime import UTC, datetime

from ctxdbg.model import Cost, Partition
from ctxdbg.output.json.document import address_json, finding_json, not_run_json, skipped_json
from ctxdbg.output.terminal.stats import example_command
from ctxdbg.support.text.json import Json
from ctxdbg.views.figures import Example, Figures, RuleFigures
from ctxdbg.views.stats import GroupChange, Period, PromptUse, StatsView, WorstSession


def stats_json(view: StatsView) -> Json:
    return _figures(view.whole) | {
        "by": view.by or None,
        "groups": [{"key": key} | _figures(figures) for key, figures in view.groups],
        "changes": [entry for change in view.changes for entry in _change(change)],
        "trend": [_period(period, view.step) for period in view.trend],
        "prompts": list(map(_prompt, view.prompts)),
        "worst_sessions": list(map(_session, view.worst_sessions)),
        "models": [{"model": name or None, "calls": calls} for name, calls in view.models.most_common()],
        "files": len(view.files),
        "not_run": not_run_json(view.not_run),
        "silenced": view.silenced,
        "skipped": skipped_json(view.skipped),
    }


def _figures(figures: Figures) -> Json:
    share = figures.cache_share
    return {
        "sessions": figures.sessions,
        "calls": figures.calls,
        "input_tokens": figures.input,
        "input_estimated": not figures.exact_input,
        "output_tokens": figures.output,
        "output_estimated": not figures.exact_output,
        "cached_tokens": figures.cached,
        "cache_share": share and round(share, 4),
        **_cost(figures.cost),
        "unpriced_calls": figures.unpriced,
        "first": _time(figures.first),
        "last": _time(figures.last),
        "partitions": {name: figures.partitions[name] for name in Partition if figures.partitions[name]},
        "partitions_estimated": not figures.exact_partitions,
        "tools": dict(figures.tools.most_common()),
        "rules": list(map(_rule, figures.ranked_rules)),
        "notes": dict(figures.notes.most_common()),
    }


def _rule(rule: RuleFigures) -> Json:
    counts = {"sessions": rule.sessions, "findings": rule.findings, "tokens": rule.tokens}
    return {
        "rule": rule.rule,
        "severity": rule.severity,
        **counts,
        **_cost(rule.cost),
        "worst": _example(rule.worst),
    }


def _example(example: Example) -> Json:
    return finding_json(example.finding) | {"command": example_command(example)}


def _period(period: Period, step: int) -> Json:
    figures = period.figures
    return {
        "start": _time(period.start),
        "end": _time(period.start + step),
        "sessions": figures.sessions,
        "calls": figures.calls,
        "input_tokens": figures.input,
        **_cost(figures.cost),
        "rules": {rule.rule: rule.sessions for rule in figures.ranked_rules},
    }


def _change(change: GroupChange) -> list[Json]:
    return [
        {"from": change.old, "to": change.new, "measure": shift.measure, "rule": shift.rule or None}
        | {"old": round(shift.old, 6), "new": round(shift.new, 6), "worse": shift.worse}
        for shift in change.shifts
    ]


def _prompt(prompt: PromptUse) -> Json:
    first = address_json(prompt.first) | {"path": prompt.first.path, "line": prompt.first.line}
    return {
        "fingerprint": prompt.fingerprint,
        "sessions": prompt.sessions,
        "first_seen": _time(prompt.time),
        **first,
    }


def _session(session: WorstSession) -> Json:
    counts = {"calls": session.calls, "errors": session.errors, "warnings": session.warnings}
    return {
        "session": session.ref.id,
        **counts,
        **_cost(session.cost),
        "command": example_command(session.worst),
    }


def _cost(cost: Cost | None) -> Json:
    return {"cost": cost and round(cost.dollars, 6), "cost_estimated": cost and cost.estimated}


def _time(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat()
