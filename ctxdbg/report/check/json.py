from ctxdbg.errors import ExitStatus
from ctxdbg.gate import Outcome
from ctxdbg.report.documents import SCHEMA, finding_json, json_text, not_run_json, skipped_json


def render(outcome: Outcome) -> str:
    return json_text(
        {
            "schema": SCHEMA,
            "passed": outcome.status is ExitStatus.DONE,
            "findings": [finding_json(finding) for finding in outcome.findings],
            "ran": outcome.ran,
            "not_run": not_run_json(outcome.not_run),
            "known": outcome.known,
            "silenced": outcome.silenced,
            "skipped": skipped_json(outcome.trace.skipped),
        }
    )
