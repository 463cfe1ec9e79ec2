from ctxdbg.errors import ExitStatus
from ctxdbg.gate import Outcome
from ctxdbg.report.check.summary import headline, obstacles, remarks
from ctxdbg.report.findings import print_findings, print_not_run
from ctxdbg.report.page import Page

_MOST_FINDINGS = 12


def print_outcome(page: Page, outcome: Outcome, *, unfold: bool = False) -> None:
    print_findings(page, outcome.findings, outcome.trace, None if unfold else _MOST_FINDINGS)
    if outcome.findings:
        page.line()
    page.paragraph((headline(outcome), "bold green" if outcome.status is ExitStatus.DONE else "bold red"))
    for sentence in (*obstacles(outcome), *remarks(outcome)):
        page.paragraph(sentence, lead="  ")
    print_not_run(page, outcome.not_run)
