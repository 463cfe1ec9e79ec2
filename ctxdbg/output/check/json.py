from ctxdbg.output.check.summary import obstacles
from ctxdbg.output.json.document import SCHEMA, finding_json, json_text, not_run_json, skipped_json
from ctxdbg.views.check import CheckView


def render(view: CheckView) -> str:
    return json_text(
        {
            "schema": SCHEMA,
            "passed": view.outcome.passed,
            "findings": [finding_json(finding) for finding in view.outcome.findings],
            "ran": view.outcome.ran,
            "not_run": not_run_json(view.outcome.not_run),
            "obstacles": obstacles(view),
            "known": view.outcome.known,
            "silenced": view.outcome.silenced,
            "skipped": skipped_json(view.trace.skipped),
        }
    )
