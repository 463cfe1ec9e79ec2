"""SARIF 2.1.0, for code-scanning dashboards."""

from collections import Counter
from pathlib import Path
from urllib.parse import quote

from ctxdbg.model import Finding
from ctxdbg.output.check.summary import description, obstacles, remarks, rules_not_run
from ctxdbg.output.json.document import json_text
from ctxdbg.output.terminal.wording import short_path
from ctxdbg.support.text.display import excerpt, safe
from ctxdbg.support.text.json import Json
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.version import __version__
from ctxdbg.views.check import CheckView
from ctxdbg.views.manual import Manual

_LINK_SYNTAX = lazy_regex(r"[\\\[\]]")
_LONGEST_DESCRIPTION = 1_024
"""GitHub's limit."""


def render(view: CheckView) -> str:
    rules = list(view.manuals)
    notices = [("error", text) for text in obstacles(view)]
    notices += [("note", text) for text in (*remarks(view), *rules_not_run(view))]
    driver = {"name": "ctxdbg", "version": __version__, "rules": list(map(_rule, view.manuals.values()))}
    invocation = {
        "executionSuccessful": not obstacles(view),
        "toolExecutionNotifications": [
            {"level": level, "message": _message(text)} for level, text in notices
        ],
    }
    seen: Counter[str] = Counter()
    results = [_result(finding, rules.index(finding.rule), view, seen) for finding in view.outcome.findings]
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return json_text(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    )


def _rule(manual: Manual) -> Json:
    meaning = " ".join([manual.summary, *manual.meaning])
    return {
        "id": manual.id,
        "shortDescription": {"text": manual.summary},
        "fullDescription": {"text": excerpt(meaning, _LONGEST_DESCRIPTION)},
        "help": {"text": f"{meaning}\n\nFix: {manual.fix}"},
        "defaultConfiguration": {"level": manual.severity},
    }


def _result(finding: Finding, rule_index: int, view: CheckView, seen: Counter[str]) -> Json:
    # GitHub identifies an alert by this hash. Line numbers change with each recording, but subjects do not.
    subject = view.digests[finding.subject]
    alike = f"{finding.rule} {finding.turn.path} {subject}"
    seen[alike] += 1
    path = Path(short_path(finding.turn.path))
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix())
    location = {"artifactLocation": {"uri": uri}, "region": {"startLine": finding.turn.line}}
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _message(description(finding, view)),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"primaryLocationLineHash": f"{subject}:{seen[alike]}", "subject/v1": subject},
    }


def _message(text: str) -> Json:
    """Even a plain SARIF message has syntax: brackets make links, and braces placeholders."""
    return {"text": _LINK_SYNTAX.sub(r"\\\g<0>", safe(text)).replace("{", "{{").replace("}", "}}")}
