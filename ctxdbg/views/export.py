"""`export`: what was written, and what was replaced in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ctxdbg.model import Turn
from ctxdbg.redaction import Secret


@dataclass(frozen=True)
class ExportView:
    path: str
    calls: int
    sessions: int
    replaced: dict[Secret, int] | None
    """None where nothing was redacted."""


def export_view(path: str, turns: Sequence[Turn], replaced: Mapping[Secret, int] | None) -> ExportView:
    counts = None if replaced is None else {kind: replaced.get(kind, 0) for kind in Secret}
    return ExportView(path, len(turns), len({turn.session for turn in turns}), counts)
