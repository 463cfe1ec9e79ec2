"""ctxdbg from Python: load a trace, check it, or fail a test with the report."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TypedDict, Unpack

from rich.console import Console

from ctxdbg.config import configuration
from ctxdbg.config.fields import ReadOptions
from ctxdbg.errors import ExitStatus, InputError, UsageError
from ctxdbg.ingest.threads import load_trace
from ctxdbg.model import Finding, Trace, Turn
from ctxdbg.output.check.summary import obstacles
from ctxdbg.output.check.text import print_check
from ctxdbg.output.terminal.page import Page
from ctxdbg.pipeline import gate
from ctxdbg.views.check import check_view

Path = str | os.PathLike[str]
Source = Trace | Path | Sequence[Path]


class CheckOptions(TypedDict, total=False):
    """Each means what the flag of that name means to `ctxdbg check`."""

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
    """A finding that holds its turn itself, and through it the trace, in place of the turn's address."""

    turn: Turn  # type: ignore[assignment]


def load(
    path: Path | Sequence[Path], *, input_format: str | None = None, text_encoding: str | None = None
) -> Trace:
    """Read files and folders into sessions, threads and turns. Raises `CtxdbgError` if they hold no calls."""
    return _load(path, ReadOptions(input_format, text_encoding))


def _load(path: Path | Sequence[Path], options: ReadOptions) -> Trace:
    paths = [path] if isinstance(path, str | os.PathLike) else path
    return load_trace([os.fspath(one) for one in paths], options)


def check(trace: Source, **options: Unpack[CheckOptions]) -> list[TraceFinding]:
    """Return the findings, worst first.

    An empty list never stands for missing evidence: damaged lines, and a selected rule that cannot
    run, raise `CtxdbgError`.
    """
    outcome = _outcome(trace, options)
    if reasons := obstacles(check_view(outcome)):
        raise (InputError if outcome.status is ExitStatus.INPUT else UsageError)(" ".join(reasons))
    turns = {turn.order: turn for turn in outcome.trace.turns()}
    return [_in_trace(finding, turns[finding.turn.order]) for finding in outcome.findings]


def _in_trace(finding: Finding, turn: Turn) -> TraceFinding:
    values = {field.name: getattr(finding, field.name) for field in fields(finding) if field.name != "turn"}
    return TraceFinding(turn=turn, **values)


def assert_clean(trace: Source, **options: Unpack[CheckOptions]) -> None:
    """Raise `AssertionError`, with the readable report, where `ctxdbg check` would fail."""
    __tracebackhide__ = True
    outcome = _outcome(trace, options)
    if outcome.status is not ExitStatus.DONE:
        report = io.StringIO()
        print_check(Page(Console(file=report, width=100, color_system=None)), check_view(outcome))
        raise AssertionError(f"ctxdbg found faults in the context\n{report.getvalue()}")


def _outcome(trace: Source, options: CheckOptions) -> gate.Outcome:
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
    baseline = gate.read_baseline(os.fspath(options["baseline"])) if options.get("baseline") else None
    loaded = trace if isinstance(trace, Trace) else _load(trace, config.reading)
    return gate.judge(gate.check_recordings(loaded, config), baseline)
