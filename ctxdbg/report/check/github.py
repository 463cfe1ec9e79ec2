"""GitHub Actions workflow commands, which show as annotations."""

from ctxdbg.gate import Outcome
from ctxdbg.model import Severity
from ctxdbg.report.check.summary import description, headline, lacks, obstacles, remarks
from ctxdbg.report.wording import short_path
from ctxdbg.text.display import safe

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_IN_DATA = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render(outcome: Outcome) -> str:
    lines = [
        _command(
            _COMMANDS[finding.severity],
            description(finding, outcome),
            file=short_path(finding.turn.call.path),
            line=str(finding.turn.call.line),
            title=finding.rule,
        )
        for finding in outcome.findings
    ]
    lines += [_command("error", reason, title="ctxdbg") for reason in obstacles(outcome)]
    lines += [_command("notice", remark, title="ctxdbg") for remark in remarks(outcome)]
    return "".join(f"{line}\n" for line in (*lines, headline(outcome), *lacks(outcome)))


def _command(name: str, text: str, **properties: str) -> str:
    listed = ",".join(f"{key}={safe(value).translate(_IN_PROPERTY)}" for key, value in properties.items())
    return f"::{name} {listed}::{safe(text).translate(_IN_DATA)}"
