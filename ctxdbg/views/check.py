"""`check`: the outcome, with what its formats need to know about the trace and the rules."""

from msgspec import Struct

from ctxdbg.pipeline.gate import CheckOutcome
from ctxdbg.pipeline.gate.baseline import known
from ctxdbg.pipeline.gate.recordings import Checked
from ctxdbg.pipeline.gate.regressions import ACCEPT, MEANINGS
from ctxdbg.rules import all_rules
from ctxdbg.views.manual import Manual, manual_of
from ctxdbg.views.turns import TraceView


class CheckView(Struct, frozen=True):
    trace: TraceView
    outcome: CheckOutcome
    manuals: dict[str, Manual]
    """The manual of each rule that ran or has a finding."""
    digests: dict[str, str]
    """For each finding's subject, a name that holds no trace text."""


def check_view(checked: Checked, outcome: CheckOutcome) -> CheckView:
    sessions = sum(len(recording.sessions) for recording in checked.recordings)
    rules = dict.fromkeys([*outcome.ran, *(finding.rule for finding in outcome.findings)])
    return CheckView(
        TraceView.of(checked.files, checked.skipped, sessions, checked.models, checked.first_turn_numbers),
        outcome,
        manuals={rule: _manual(rule) for rule in rules},
        digests={finding.subject: known(finding).subject for finding in outcome.findings},
    )


def _manual(rule: str) -> Manual:
    if rule not in MEANINGS:
        return manual_of(all_rules()[rule])
    severity, summary = MEANINGS[rule]
    return Manual(rule, "baseline", severity, summary, [], "", ACCEPT, [])
