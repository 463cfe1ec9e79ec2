from typing import Annotated

import typer

from ctxdbg.cli import options


def command(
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
    pins: options.Pins = None,
    window: options.Window = None,
    encoding: options.Encoding = None,
    trace: options.TraceFlag = None,
    input_format: options.InputFormat = None,
    config_file: options.ConfigFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Show what changed between two turns, or two recordings."""
    from ctxdbg.cli.diffing import Scope, diff_recordings, diff_turns
    from ctxdbg.cli.inputs import split_targets
    from ctxdbg.config import configuration
    from ctxdbg.errors import UsageError

    paths, targets = split_targets(words)
    config = configuration(config_file, window=window, encoding=encoding, pins=pins)
    scope = Scope(config, input_format, session, thread)
    if len(targets) in (1, 2):
        diff_turns(paths + (trace or []), targets, scope, full=full, as_json=as_json)
    elif len(paths) == 2 and not targets:
        diff_recordings(paths[0], paths[1], scope, full=full, as_json=as_json)
    else:
        raise UsageError(
            "diff takes two turns or two recordings",
            "For example: ctxdbg diff turn12 turn13, or ctxdbg diff old.jsonl new.jsonl",
        )
