from ctxdbg.cli import options
from ctxdbg.config import Config


@options.configured("encoding")
def command(
    config: Config,
    traces: options.Traces,
    unfold: options.Unfold = False,
    session: options.Session = None,
    thread: options.Thread = None,
    as_json: options.AsJson = False,
) -> None:
    """Show a session's agents as a tree, what each was given, and who wrote and read shared state."""
    from ctxdbg.cli.inputs import open_analysis
    from ctxdbg.cli.output import print_result
    from ctxdbg.ingest.threads.selection import select_sessions, select_threads
    from ctxdbg.output.json.agents import agents_json
    from ctxdbg.output.terminal.agents import print_agents
    from ctxdbg.views.agents import agents_view

    analysis = open_analysis(traces, config)
    roots = (
        select_threads(analysis.trace, session, thread)
        if thread
        else select_sessions(analysis.trace, session)
    )
    print_result(agents_view(analysis, roots), as_json, agents_json, print_agents, unfold=unfold)
