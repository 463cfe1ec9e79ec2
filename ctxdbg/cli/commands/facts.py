from functools import partial

from ctxdbg.cli import options
from ctxdbg.config import Config


@options.configured("pins", *options.JUDGE)
def command(
    config: Config,
    traces: options.Traces,
    session: options.Session = None,
    thread: options.Thread = None,
    unfold: options.Unfold = False,
    as_json: options.AsJson = False,
) -> None:
    """List what the user said, which turns still contain it, and what was dropped."""
    from ctxdbg.cli.inputs import open_analysis
    from ctxdbg.cli.output import print_result
    from ctxdbg.ingest.threads.selection import select_threads
    from ctxdbg.output.json.facts import facts_json
    from ctxdbg.output.terminal.facts import print_facts
    from ctxdbg.views.facts import facts_view

    analysis = open_analysis(traces, config)
    view = facts_view(analysis, select_threads(analysis.trace, session, thread))
    print_result(view, as_json, partial(facts_json, unfold=unfold), print_facts, unfold=unfold)
