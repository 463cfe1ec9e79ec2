from typing import Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.config import Config


@options.configured("window", "encoding")
def command(
    config: Config,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TRACE] [TURN]", help="The turn: turn12, 12, last or FILE@12. The default is the last."
        ),
    ] = None,
    partitions: Annotated[
        list[str] | None,
        typer.Option(
            "--partition",
            metavar="NAME",
            help="Show only this part, such as system, summary or history. You can give several.",
        ),
    ] = None,
    full: options.Full = False,
    turn: options.Turn = None,
    session: options.Session = None,
    thread: options.Thread = None,
    trace: options.TraceFlag = None,
    as_json: options.AsJson = False,
) -> None:
    """Print everything that the model saw on one turn."""
    from ctxdbg.analysis.layout import partitions_named
    from ctxdbg.cli.inputs import open_analysis, traces_and_turn
    from ctxdbg.cli.output import print_result
    from ctxdbg.ingest.threads.selection import select_turns
    from ctxdbg.output.json.inspect import snapshot_json
    from ctxdbg.output.terminal.snapshot import print_snapshot
    from ctxdbg.views.snapshot import snapshot_view

    paths, turn = traces_and_turn(words or [], turn)
    wanted = partitions_named(partitions or [])
    paths += trace or []
    analysis = open_analysis(paths, config)
    (chosen,) = select_turns(analysis.trace, [turn or "last"], session, thread)
    view = snapshot_view(analysis, chosen, wanted)
    print_result(view, as_json, snapshot_json, print_snapshot, full=full, with_reply=not wanted)
