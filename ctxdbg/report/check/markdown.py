"""Markdown, for a pull-request comment or a job summary."""

import re

from ctxdbg.report.check.summary import headline, lacks, obstacles, remarks
from ctxdbg.report.wording import short_path, turn_title
from ctxdbg.text.display import safe
from ctxdbg.views.check import CheckView

_VERBATIM = re.compile(r"(“[^”]*”|[^\s“]{0,200}(?:@|://|www\.)[^\s“]*)")
_SYNTAX = re.compile(r"[\\`*_\[\]<>|~&#!$]")


def render(view: CheckView) -> str:
    lines = ["### ctxdbg", "", f"**{headline(view)}**", ""]
    for finding in view.findings:
        place = _code(f"{short_path(finding.turn.path)}:{finding.turn.line}")
        where = f"{_prose(turn_title(finding.turn, view.trace))}, {place}"
        lines.append(f"- **{finding.severity}** `{finding.rule}` ({where}): {_prose(finding.message)}")
        lines += [f"  - {_prose(line)}" for line in (*finding.evidence, f"Fix: {finding.fix}")]
    lines += [f"- {_prose(line)}" for line in (*obstacles(view), *remarks(view), *lacks(view))]
    return "\n".join(lines).rstrip() + "\n"


def _prose(sentence: str) -> str:
    """Put quotations and addresses in code spans, where hosts make no links and mention nobody."""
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
