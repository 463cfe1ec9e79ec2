from ctxdbg.cli import options
from ctxdbg.config import Config


@options.configured("encoding")
def command(
    config: Config,
    traces: options.Traces = None,
    unfold: options.Unfold = False,
    session: options.Session = None,
    thread: options.Thread = None,
    trace: options.TraceFlag = None,
    as_json: options.AsJson = False,
) -> None:
    """Show a session's agents as a tree, their context tax, and who wrote and read shared state."""
    from ctxdbg.cli.inputs import open_analysis
    from ctxdbg.ingest.threads.selection import select_sessions, select_threads
    from ctxdbg.output.json.agents import agents_json
    from ctxdbg.output.json.document import print_json
    from ctxdbg.output.terminal.agents import print_agents
    from ctxdbg.output.terminal.page import Page
    from ctxdbg.views.agents import agents_view

    paths = (traces or []) + (trace or [])
    analysis = open_analysis(paths, config)
    if thread is None:
        view = agents_view(analysis, select_sessions(analysis.trace, session))
    else:
        view = agents_view(analysis, select_threads(analysis.trace, session, thread))
    if as_json:
        print_json(agents_json(view))
    else:
        print_agents(Page(), view, unfold=unfold)
