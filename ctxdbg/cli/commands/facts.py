from ctxdbg.cli import options
from ctxdbg.config import Config


@options.configured("pins", *options.JUDGE)
def command(
    config: Config,
    traces: options.Traces = None,
    session: options.Session = None,
    thread: options.Thread = None,
    unfold: options.Unfold = False,
    trace: options.TraceFlag = None,
    as_json: options.AsJson = False,
) -> None:
    """Show where each of the user's facts lives on every turn, and what they said that is gone."""
    from ctxdbg.cli.inputs import open_analysis
    from ctxdbg.ingest.threads.selection import select_threads
    from ctxdbg.output.json.document import print_json
    from ctxdbg.output.json.facts import facts_json
    from ctxdbg.output.terminal.facts import print_facts
    from ctxdbg.output.terminal.page import Page
    from ctxdbg.views.facts import facts_view

    analysis = open_analysis((traces or []) + (trace or []), config)
    view = facts_view(analysis, select_threads(analysis.trace, session, thread))
    if as_json:
        print_json(facts_json(view, unfold=unfold))
    else:
        print_facts(Page(), view, unfold=unfold)
