from ctxdbg.cli import options


def command(
    traces: options.Traces = None,
    pins: options.Pins = None,
    window: options.Window = None,
    input_format: options.InputFormat = None,
    config_file: options.ConfigFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Print the findings, and exit with 1 if one is an error."""
    from ctxdbg.cli.opening import configuration, open_analysis
    from ctxdbg.errors import ExitStatus
    from ctxdbg.model import Severity
    from ctxdbg.report.documents import finding_json, print_json, skipped_json
    from ctxdbg.report.findings import print_findings, print_not_run
    from ctxdbg.report.page import Page
    from ctxdbg.rules import run_rules

    analysis = open_analysis(traces or [], configuration(config_file, window=window, pins=pins), input_format)
    verdict = run_rules(analysis)
    if as_json:
        findings = [finding_json(finding) for finding in verdict.findings]
        print_json({"findings": findings, "skipped": skipped_json(analysis.trace.skipped)})
    else:
        print_findings(Page(), verdict.findings, analysis.trace)
        print_not_run(Page(), verdict.not_run)
    if any(finding.severity is Severity.ERROR for finding in verdict.findings):
        raise SystemExit(ExitStatus.FAULTS)
