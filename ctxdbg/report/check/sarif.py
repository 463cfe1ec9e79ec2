"""SARIF 2.1.0, for code-scanning dashboards."""

import re
from pathlib import Path
from urllib.parse import quote

from ctxdbg import __version__
from ctxdbg.model import Finding
from ctxdbg.report.check.summary import description, lacks, obstacles, remarks
from ctxdbg.report.json.document import json_text
from ctxdbg.report.wording import short_path
from ctxdbg.text.display import safe
from ctxdbg.text.json import Json
from ctxdbg.views.check import CheckView

_LINK_SYNTAX = re.compile(r"[\\\[\]]")


def render(view: CheckView) -> str:
    rules = list(view.meanings)
    notices = [("error", text) for text in obstacles(view)]
    notices += [("note", text) for text in (*remarks(view), *lacks(view))]
    driver = {
        "name": "ctxdbg",
        "version": __version__,
        "rules": [{"id": rule, "shortDescription": {"text": view.meanings[rule]}} for rule in rules],
    }
    invocation = {
        "executionSuccessful": not obstacles(view),
        "toolExecutionNotifications": [
            {"level": level, "message": _message(text)} for level, text in notices
        ],
    }
    results = [_result(finding, rules.index(finding.rule), view) for finding in view.findings]
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return json_text(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    )


def _result(finding: Finding, rule_index: int, view: CheckView) -> Json:
    path = Path(short_path(finding.turn.path))
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix())
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _message(description(finding, view)),
        "locations": [
            {
                "physicalLocation": {
                    "artifactLocation": {"uri": uri},
                    "region": {"startLine": finding.turn.line},
                }
            }
        ],
        "partialFingerprints": {"subject/v1": view.digests[finding.subject]},
    }


def _message(text: str) -> Json:
    """Even a plain SARIF message has syntax: brackets make links, and braces placeholders."""
    return {"text": _LINK_SYNTAX.sub(r"\\\g<0>", safe(text)).replace("{", "{{").replace("}", "}}")}
