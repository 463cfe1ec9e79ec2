"""SARIF 2.1.0, for code-scanning dashboards."""

import re
from pathlib import Path
from urllib.parse import quote

from ctxdbg import __version__
from ctxdbg.gate import Outcome
from ctxdbg.gate.baseline import known
from ctxdbg.model import Finding
from ctxdbg.report.check.summary import description, lacks, meaning, obstacles, remarks
from ctxdbg.report.documents import json_text
from ctxdbg.report.wording import short_path
from ctxdbg.text.display import safe
from ctxdbg.text.json import Json

_LINK_SYNTAX = re.compile(r"[\\\[\]]")


def render(outcome: Outcome) -> str:
    rules = list(dict.fromkeys([*outcome.ran, *(finding.rule for finding in outcome.findings)]))
    notices = [("error", text) for text in obstacles(outcome)]
    notices += [("note", text) for text in (*remarks(outcome), *lacks(outcome))]
    driver = {
        "name": "ctxdbg",
        "version": __version__,
        "rules": [{"id": rule, "shortDescription": {"text": meaning(rule)}} for rule in rules],
    }
    invocation = {
        "executionSuccessful": not obstacles(outcome),
        "toolExecutionNotifications": [
            {"level": level, "message": _message(text)} for level, text in notices
        ],
    }
    results = [_result(finding, rules.index(finding.rule), outcome) for finding in outcome.findings]
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return json_text(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    )


def _result(finding: Finding, rule_index: int, outcome: Outcome) -> Json:
    call = finding.turn.call
    path = Path(short_path(call.path))
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix())
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _message(description(finding, outcome)),
        "locations": [
            {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": call.line}}}
        ],
        "partialFingerprints": {"subject/v1": known(finding).subject},
    }


def _message(text: str) -> Json:
    """Even a plain SARIF message has syntax: brackets make links, and braces placeholders."""
    return {"text": _LINK_SYNTAX.sub(r"\\\g<0>", safe(text)).replace("{", "{{").replace("}", "}}")}
