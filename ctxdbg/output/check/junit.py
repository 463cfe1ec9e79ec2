"""JUnit XML: one test case for each rule."""

from collections import defaultdict
from xml.etree import ElementTree

from ctxdbg.model import Finding
from ctxdbg.output.check.summary import description, obstacles
from ctxdbg.support.text.display import one_line, safe, without_commands
from ctxdbg.views.check import CheckView

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(view: CheckView) -> str:
    by_rule: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in view.outcome.findings:
        by_rule[finding.rule].append(finding)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="ctxdbg")
    for rule in dict.fromkeys([*view.outcome.ran, *view.outcome.not_run, *by_rule]):
        case = ElementTree.SubElement(suite, "testcase", classname="ctxdbg", name=rule)
        _add_rule(case, by_rule[rule], view)
    if reasons := obstacles(view):
        case = ElementTree.SubElement(suite, "testcase", classname="ctxdbg", name="evidence")
        ElementTree.SubElement(case, "error", message=safe(" ".join(reasons)))
    suite.set("tests", str(len(suite)))
    for attribute, tag in _COUNTED.items():
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    ElementTree.indent(root)
    document = without_commands(ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


def _add_rule(case: ElementTree.Element, findings: list[Finding], view: CheckView) -> None:
    rule = case.attrib["name"]
    text = "\n\n".join(
        f"{f.severity} at {one_line(f.turn.path)}:{f.turn.line}, {description(f, view)}" for f in findings
    )
    if findings and rule in view.outcome.failing:
        failure = ElementTree.SubElement(case, "failure", message=safe(findings[0].message), type=rule)
        failure.text = safe(text)
    elif findings:
        ElementTree.SubElement(case, "system-out").text = safe(text)
    elif rule not in view.outcome.ran:
        ElementTree.SubElement(case, "skipped", message=view.outcome.not_run[rule].reason)
