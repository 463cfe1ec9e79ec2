from typing import TYPE_CHECKING, Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.config import Config
from ctxdbg.errors import UsageError

if TYPE_CHECKING:
    from ctxdbg.analysis import Analysis
    from ctxdbg.cli.inputs import TurnArgument
    from ctxdbg.model import Turn


@options.configured("pins", "window", "encoding", *options.JUDGE)
def command(
    config: Config,
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="[TRACE] TURN [TURN] | OLD NEW",
            help="Two turns (turn12, 12, last or FILE@12), or two trace files."
            " A single turn is compared with the previous one.",
        ),
    ],
    full: options.Full = False,
    session: options.Session = None,
    thread: options.Thread = None,
    trace: options.TraceFlag = None,
    as_json: options.AsJson = False,
) -> None:
    """Show what changed between two turns, or two recordings."""
    from ctxdbg.cli.inputs import open_together, split_targets
    from ctxdbg.cli.output import print_result
    from ctxdbg.ingest.threads.selection import select_threads
    from ctxdbg.output.json.diff import diff_json, recordings_json
    from ctxdbg.output.terminal.diff import print_diff, print_recordings
    from ctxdbg.views.diff import diff_view
    from ctxdbg.views.recordings import recordings_view

    paths, targets = split_targets(words)
    if len(targets) in (1, 2):
        view = diff_view(*_two_turns(paths + (trace or []), targets, config, session, thread))
        print_result(view, as_json, diff_json, print_diff, full=full)
    elif len(paths) == 2 and not targets:
        analysis, traces = open_together([[path] for path in paths], config)
        old, new = (select_threads(recording, session, thread) for recording in traces)
        print_result(
            recordings_view(analysis, old, new), as_json, recordings_json, print_recordings, full=full
        )
    else:
        raise UsageError(
            "diff takes two turns or two recordings",
            "For example: ctxdbg diff turn12 turn13, or ctxdbg diff old.jsonl new.jsonl",
        )


def _two_turns(
    paths: list[str], targets: "list[TurnArgument]", config: Config, session: str | None, thread: str | None
) -> "tuple[Analysis, Turn, Turn]":
    from ctxdbg.cli.inputs import open_analysis, open_together
    from ctxdbg.ingest.threads.selection import select_turns

    named = list(dict.fromkeys(target.path for target in targets if target.path))
    if len(named) == 2 or (named and paths and len(targets) == 2):
        analysis, traces = open_together(
            [[target.path] if target.path else paths for target in targets], config
        )
        before, after = (
            select_turns(trace, [target.turn], session, thread)[0]
            for trace, target in zip(traces, targets, strict=True)
        )
        return analysis, before, after
    analysis = open_analysis(named or paths, config)
    *earlier, after = select_turns(analysis.trace, [target.turn for target in targets], session, thread)
    if (first := earlier[0] if earlier else after.handed_from or after.previous) is None:
        raise UsageError(
            f"turn {after.number} has no previous turn to compare with",
            f"To read it: ctxdbg show {after.number}",
        )
    return analysis, first, after
