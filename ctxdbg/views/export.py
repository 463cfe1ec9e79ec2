"""`export`: what was written, and what was replaced in it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis import Analysis
from ctxdbg.model import Severity, Turn
from ctxdbg.pipeline.verdicts import only_on, run_rules
from ctxdbg.rewrite.redaction import Secret


class Fault(NamedTuple):
    rule: str
    turn: int


class ExportView(Struct, frozen=True):
    path: str
    calls: int
    sessions: int
    replaced: dict[Secret, int] | None
    """None where nothing was redacted."""
    lacking: list[Fault]
    """The findings that disappear when these turns are read without the others."""
    added: list[Fault]
    """The findings that appear only when these turns are read without the others."""


def export_view(
    path: str,
    turns: Sequence[Turn],
    replaced: Mapping[Secret, int] | None,
    before: Collection[Fault] = (),
    after: Collection[Fault] = (),
) -> ExportView:
    """`before` and `after` are the faults of these turns in the whole trace, and in the export."""
    counts = None if replaced is None else {kind: replaced.get(kind, 0) for kind in Secret}
    lacking = [fault for fault in before if fault not in after]
    added = [fault for fault in after if fault not in before]
    return ExportView(path, len(turns), len({turn.session for turn in turns}), counts, lacking, added)


def faults_on(analysis: Analysis, turns: Iterable[Turn]) -> list[Fault]:
    findings = only_on(run_rules(analysis), {turn.order for turn in turns}).findings
    return list(
        dict.fromkeys(Fault(f.rule, f.turn.number) for f in findings if f.severity is not Severity.NOTE)
    )
