from ctxdbg.cli import options


def command(
    traces: options.Traces = None,
    unfold: options.Unfold = False,
    session: options.Session = None,
    thread: options.Thread = None,
    claude: options.Claude = False,
    codex: options.Codex = False,
    encoding: options.Encoding = None,
    trace: options.TraceFlag = None,
    input_format: options.InputFormat = None,
    config_file: options.ConfigFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Show a session's agents as a tree, their context tax, and who wrote and read shared state."""
    from ctxdbg.cli.inputs import agent_log, open_analysis
    from ctxdbg.config import configuration
    from ctxdbg.report.agents import print_agents
    from ctxdbg.report.agents_json import survey_json
    from ctxdbg.report.documents import finding_json, not_run_json, print_json, skipped_json
    from ctxdbg.report.page import Page
    from ctxdbg.rules import all_rules, verdict_on
    from ctxdbg.threads.selection import select_sessions, select_threads
    from ctxdbg.views.survey import survey

    paths = (traces or []) + (trace or []) + agent_log(claude=claude, codex=codex)
    analysis = open_analysis(paths, configuration(config_file, encoding=encoding), input_format)
    if thread is None:
        surveys = [survey(analysis, one) for one in select_sessions(analysis.trace, session)]
    else:
        surveys = [
            survey(analysis, one.session, one) for one in select_threads(analysis.trace, session, thread)
        ]
    turns = (turn for one in surveys for node in one.nodes for turn in node.thread.turns)
    rules = [name for name, rule in all_rules().items() if rule.group() == "agents"]
    verdict = verdict_on(analysis, turns, rules)
    if as_json:
        print_json(
            {
                "sessions": [survey_json(one) for one in surveys],
                "findings": [finding_json(finding) for finding in verdict.findings],
                "not_run": not_run_json(verdict.not_run),
                "skipped": skipped_json(analysis.trace.skipped),
            }
        )
    else:
        print_agents(Page(), analysis, surveys, verdict, unfold=unfold)
