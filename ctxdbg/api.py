"""The Python API: load a trace, check it, or fail a test with the report."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TypedDict, Unpack

from rich.console import Console

from ctxdbg.analysis import Analysis
from ctxdbg.config import Config, configuration
from ctxdbg.config.fields import ReadOptions
from ctxdbg.errors import ExitStatus, InputError, UsageError
from ctxdbg.ingest.formats.load import trace_files
from ctxdbg.ingest.threads import load_trace
from ctxdbg.model import Finding, Trace, Turn
from ctxdbg.output.check.summary import obstacles, print_check
from ctxdbg.output.terminal.page import Page
from ctxdbg.pipeline import gate
from ctxdbg.pipeline.gate.baseline import Baseline
from ctxdbg.pipeline.loading import load_input, results_of
from ctxdbg.pipeline.survey import survey
from ctxdbg.views.check import check_view

Path = str | os.PathLike[str]
Source = Trace | Path | Sequence[Path]


class CheckOptions(TypedDict, total=False):
    """Each option works like the `ctxdbg check` flag of the same name."""

    config: Path
    pins: Sequence[str]
    select: Sequence[str]
    ignore: Sequence[str]
    fail_on: str
    window: int
    baseline: Path
    allow_skipped: bool
    judge: str
    judge_model: str


@dataclass(frozen=True, slots=True)
class TraceFinding(Finding):
    """A finding whose `turn` is the full `Turn` instead of a `TurnRef`, so you can explore the trace."""

    turn: Turn  # type: ignore[assignment]


def load(
    path: Path | Sequence[Path], *, input_format: str | None = None, text_encoding: str | None = None
) -> Trace:
    """Read files and folders into sessions, threads and turns. Raises `CtxdbgError` if they hold no calls."""
    return load_trace(_paths(path), ReadOptions(input_format, text_encoding))


def _paths(path: Path | Sequence[Path]) -> list[str]:
    return [os.fspath(name) for name in ([path] if isinstance(path, str | os.PathLike) else path)]


def check(trace: Source, **options: Unpack[CheckOptions]) -> list[TraceFinding]:
    """Return the findings, the most severe first.

    An empty list always means that the checks ran and passed. Damaged lines, or a selected rule that cannot
    run, raise `CtxdbgError`.
    """
    config, baseline = _configuration(options), _baseline(options)
    if isinstance(trace, Trace):
        results = results_of(Analysis(trace, config), for_baseline=bool(baseline))
    else:
        loaded = load_input(trace_files(_paths(trace)), config)
        trace, results = loaded.analysis.trace, loaded.results(for_baseline=bool(baseline))
    checked = gate.by_recording(results, config)
    outcome = gate.judge(checked, baseline)
    if reasons := obstacles(check_view(checked, outcome)):
        raise (InputError if outcome.status is ExitStatus.INPUT else UsageError)(" ".join(reasons))
    turns = {turn.order: turn for turn in trace.turns()}
    return [_in_trace(finding, turns[finding.turn.order]) for finding in outcome.findings]


def _in_trace(finding: Finding, turn: Turn) -> TraceFinding:
    values = {field.name: getattr(finding, field.name) for field in fields(finding) if field.name != "turn"}
    return TraceFinding(turn=turn, **values)


def assert_clean(trace: Source, **options: Unpack[CheckOptions]) -> None:
    """Raise `AssertionError`, with the readable report, where `ctxdbg check` would fail."""
    __tracebackhide__ = True
    config, baseline = _configuration(options), _baseline(options)
    if isinstance(trace, Trace):
        checked = gate.by_recording(results_of(Analysis(trace, config), for_baseline=bool(baseline)), config)
    else:
        # Use one worker, because it is not safe to fork inside another program's test run.
        with survey(trace_files(_paths(trace)), config, for_baseline=bool(baseline), workers=1) as results:
            checked = gate.by_recording(results, config)
    outcome = gate.judge(checked, baseline)
    if outcome.status is not ExitStatus.DONE:
        report = io.StringIO()
        print_check(Page(Console(file=report, width=100, color_system=None)), check_view(checked, outcome))
        raise AssertionError(f"ctxdbg found faults in the context\n{report.getvalue()}")


def _configuration(options: CheckOptions) -> Config:
    if unknown := options.keys() - CheckOptions.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)!r}")
    config = configuration(
        options.get("config"),
        window=options.get("window"),
        pins=options.get("pins"),
        judge=options.get("judge"),
        judge_model=options.get("judge_model"),
    )
    config = config.with_check(
        fail_on=options.get("fail_on"),
        select=options.get("select"),
        ignore=options.get("ignore"),
        allow_skipped=options.get("allow_skipped"),
    )
    if options.get("pins"):
        config = gate.guarding_pins(config)
    gate.require_rules(config)
    return config


def _baseline(options: CheckOptions) -> Baseline | None:
    return gate.read_baseline(os.fspath(options["baseline"])) if options.get("baseline") else None
