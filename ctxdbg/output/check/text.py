from ctxdbg.output.check.summary import headline, obstacles, remarks
from ctxdbg.output.terminal.findings import print_findings, print_not_run
from ctxdbg.output.terminal.page import Page
from ctxdbg.views.check import CheckView

_MOST_FINDINGS = 12


def print_check(page: Page, view: CheckView, *, unfold: bool = False) -> None:
    changes = {rule for rule, manual in view.manuals.items() if manual.group == "baseline"}
    most, with_notes = None if unfold else _MOST_FINDINGS, {*view.failing, *view.newer, *changes}
    print_findings(page, view.findings, view.trace, most, with_notes=with_notes)
    if view.findings:
        page.line()
    page.paragraph((headline(view), "bold green" if view.passed else "bold red"))
    for sentence in (*obstacles(view), *remarks(view)):
        page.paragraph(sentence, lead="  ")
    print_not_run(page, view.not_run)
