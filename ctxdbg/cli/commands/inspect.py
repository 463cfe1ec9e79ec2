from typing import Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.config import Config

Cost = Annotated[bool, typer.Option("--cost", help="Show cache use and cost, and why the cache was missed.")]


@options.configured("pins", "window", "encoding", *options.JUDGE, "no_cache")
def command(
    config: Config,
    traces: options.Traces,
    turn: options.Turn = None,
    cost: Cost = False,
    unfold: options.Unfold = False,
    session: options.Session = None,
    thread: options.Thread = None,
    trace: options.TraceFlag = None,
    as_json: options.AsJson = False,
) -> None:
    """Show the tokens of each turn, the largest blocks and the findings."""
    from ctxdbg.cli.inputs import open_input, traces_and_turn
    from ctxdbg.cli.output import say
    from ctxdbg.ingest.threads.selection import select_threads, select_turns
    from ctxdbg.output.json.document import print_json
    from ctxdbg.output.json.inspect import inspection_json, with_cost
    from ctxdbg.output.terminal.cost import print_cost
    from ctxdbg.output.terminal.overview import print_overview
    from ctxdbg.output.terminal.page import Page
    from ctxdbg.output.terminal.turn import print_turn
    from ctxdbg.pipeline.verdicts import verdict_on
    from ctxdbg.rules.catalogue import rule_plugins
    from ctxdbg.rules.engine import without_note_rules
    from ctxdbg.support.workers import usable_cores
    from ctxdbg.views.cost import cost_view
    from ctxdbg.views.overview import overview_view
    from ctxdbg.views.snapshot import turns_view

    paths, turn = traces_and_turn(traces, turn)
    paths += trace or []
    config = config if as_json or turn or unfold else without_note_rules(config)
    loaded = open_input(paths, config)
    analysis = loaded.analysis
    threads = select_threads(analysis.trace, session, thread)
    turns = [each for chosen in threads for each in chosen.turns]
    if turn:
        turns = select_turns(analysis.trace, [turn], session, thread)
    if cost and not as_json:
        analysis.count_everything()
        print_cost(Page(), cost_view(analysis, turns, unfold=unfold))
        return
    for sentence in rule_plugins().broken:
        say(sentence)
    verdict = verdict_on(loaded.results(workers=usable_cores()).sessions, turns, config)
    if not (as_json or turn):
        print_overview(Page(), overview_view(analysis, threads, verdict, unfold=unfold), unfold=unfold)
        return
    view = turns_view(analysis, turns, verdict, opened=bool(turn))
    if as_json:
        document = inspection_json(view)
        print_json(with_cost(document, cost_view(analysis, turns, unfold=True)) if cost else document)
    elif view.snapshot:
        print_turn(Page(), view.snapshot, verdict.findings, view.trace, unfold=unfold)
