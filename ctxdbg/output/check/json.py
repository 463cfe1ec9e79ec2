from ctxdbg.output.check.summary import obstacles
from ctxdbg.output.json.document import SCHEMA, finding_json, json_text, not_run_json, skipped_json
from ctxdbg.views.check import CheckView


def render(view: CheckView) -> str:
    return json_text(
        {
            "schema": SCHEMA,
            "passed": view.passed,
            "findings": [finding_json(finding) for finding in view.findings],
            "ran": view.ran,
            "not_run": not_run_json(view.not_run),
            "obstacles": obstacles(view),
            "known": view.known,
            "silenced": view.silenced,
            "skipped": skipped_json(view.trace.skipped),
        }
    )
