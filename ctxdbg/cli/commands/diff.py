from typing import Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.config import Config


@options.configured("pins", "window", "encoding", *options.JUDGE)
def command(
    config: Config,
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="[TRACE] TURN [TURN] | OLD NEW",
            help="Two turns (turn12, 12, last, FILE@12), one turn and the one before it, or two recordings.",
        ),
    ],
    full: options.Full = False,
    session: options.Session = None,
    thread: options.Thread = None,
    trace: options.TraceFlag = None,
    as_json: options.AsJson = False,
) -> None:
    """Show what changed between two turns, or two recordings."""
    from ctxdbg.cli.diffing import Scope, diff_recordings, diff_turns
    from ctxdbg.cli.inputs import split_targets
    from ctxdbg.errors import UsageError

    paths, targets = split_targets(words)
    scope = Scope(config, session, thread)
    if len(targets) in (1, 2):
        diff_turns(paths + (trace or []), targets, scope, full=full, as_json=as_json)
    elif len(paths) == 2 and not targets:
        diff_recordings(paths[0], paths[1], scope, full=full, as_json=as_json)
    else:
        raise UsageError(
            "diff takes two turns or two recordings",
            "For example: ctxdbg diff turn12 turn13, or ctxdbg diff old.jsonl new.jsonl",
        )
