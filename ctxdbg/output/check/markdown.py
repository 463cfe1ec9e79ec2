"""Markdown, for a pull-request comment or a job summary."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ctxdbg.model import Finding, Severity
from ctxdbg.output.check.summary import headline, obstacles, remarks, rules_not_run
from ctxdbg.output.terminal.findings import tally
from ctxdbg.output.terminal.wording import short_path, turn_title
from ctxdbg.support.text.display import safe, without_commands
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.views.check import CheckView

_MOST_OF_A_RULE = 5
_VERBATIM = lazy_regex(r"(“[^”]*”|[^\s“]{0,200}(?:@|://|www\.)[^\s“]*)")
_SYNTAX = lazy_regex(r"[\\`*_\[\]<>|~&#!$]")


def render(view: CheckView, *, unfold: bool = False) -> str:
    lines = ["### ctxdbg", "", f"**{headline(view)}**", ""]
    by_rule: defaultdict[str, list[Finding]] = defaultdict(list)
    notes: Counter[str] = Counter()
    failing = view.outcome.failing
    for finding in view.outcome.findings:
        if unfold or finding.severity is not Severity.NOTE or finding.rule in failing:
            by_rule[finding.rule].append(finding)
        else:
            notes[finding.rule] += 1
    for rule, findings in by_rule.items():
        lines += [f"#### `{rule}`: {tally(findings)}", "", *_cases(findings, view, unfold=unfold), ""]
    if notes:
        counts = ", ".join(f"{count:,} `{rule}`" for rule, count in notes.items())
        lines += [f"Notes: {counts}. `--all` shows them.", ""]
    lines += [f"- {_prose(line)}" for line in (*obstacles(view), *remarks(view), *rules_not_run(view))]
    return without_commands("\n".join(lines).rstrip() + "\n")


def _cases(findings: list[Finding], view: CheckView, *, unfold: bool) -> Iterator[str]:
    """One rule's findings, worst first, with each fix once."""
    shown = findings if unfold else findings[:_MOST_OF_A_RULE]
    for finding in shown:
        place = _code(f"{short_path(finding.turn.path)}:{finding.turn.line}")
        where = f"{_prose(turn_title(finding.turn, view.trace))}, {place}"
        yield f"- **{finding.severity}** ({where}): {_prose(finding.message)}"
        if unfold or finding is shown[0] or finding.sentences:
            yield from (f"  - {_prose(line)}" for line in finding.evidence)
    if len(shown) < len(findings):
        yield f"- and {len(findings) - len(shown):,} more; `--all` shows them"
    for fix in dict.fromkeys(finding.fix for finding in shown):
        yield from ("", f"Fix: {_prose(fix)}")


def _prose(sentence: str) -> str:
    """Put quotations and addresses in code spans, so that they do not become links or @-mentions."""
    pieces = _VERBATIM.split(_one_line(sentence))
    return "".join(
        _code(piece.strip("“”")) if position % 2 else _SYNTAX.sub(r"\\\g<0>", piece)
        for position, piece in enumerate(pieces)
    )


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {_one_line(text)} {fence}"


def _one_line(text: str) -> str:
    return safe(text).replace("\n", " ")
