"""GitHub Actions workflow commands, which show as annotations."""

from ctxdbg.model import Severity
from ctxdbg.output.check.summary import description, headline, obstacles, remarks, rules_not_run
from ctxdbg.output.terminal.wording import short_path
from ctxdbg.support.text.display import one_line, safe
from ctxdbg.views.check import CheckView

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_IN_DATA = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render(view: CheckView) -> str:
    lines = [
        _command(
            _COMMANDS[finding.severity],
            description(finding, view),
            file=short_path(finding.turn.path),
            line=str(finding.turn.line),
            title=finding.rule,
        )
        for finding in view.outcome.findings
    ]
    lines += [_command("error", reason, title="ctxdbg") for reason in obstacles(view)]
    lines += [_command("notice", remark, title="ctxdbg") for remark in remarks(view)]
    return "".join(f"{line}\n" for line in (*lines, *map(one_line, (headline(view), *rules_not_run(view)))))


def _command(name: str, text: str, **properties: str) -> str:
    listed = ",".join(f"{key}={safe(value).translate(_IN_PROPERTY)}" for key, value in properties.items())
    return f"::{name} {listed}::{safe(text).translate(_IN_DATA)}"
