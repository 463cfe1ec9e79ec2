import io
import os
import sys
from functools import partial
from typing import Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.config import Config
from ctxdbg.errors import UsageError

Follow = Annotated[
    bool,
    typer.Option("--follow", "-f", help="Start at the newest turn, and show new turns as they are logged."),
]


@options.configured("pins", "window", "encoding", *options.JUDGE)
def command(
    config: Config,
    traces: options.Traces,
    turn: options.Turn = None,
    follow: Follow = False,
    session: options.Session = None,
    thread: options.Thread = None,
    claude: options.Claude = False,
    codex: options.Codex = False,
    trace: options.TraceFlag = None,
) -> None:
    """Step through a trace in the terminal, and see what the model saw."""
    from ctxdbg.cli.inputs import (
        agent_log,
        choose_trace,
        newest_agent_logs,
        remember,
        traces_and_turn,
        warn_of_skipped,
    )
    from ctxdbg.ingest.formats.paths import expand
    from ctxdbg.ingest.records import STDIN

    paths, turn = traces_and_turn(traces, turn)
    paths += trace or []
    find_logs = None
    if follow and (claude or codex):  # The log may not exist yet, and /clear starts a new one.
        find_logs = partial(newest_agent_logs, claude=claude, codex=codex)
    else:
        paths, config = choose_trace(paths + agent_log(claude=claude, codex=codex), config)
    paths = [STDIN if path == "/dev/stdin" else path for path in paths]
    piped = any(not os.path.isfile(file.path) for file in expand(paths))  # noqa: PTH113 - never raises
    if follow and piped:
        raise UsageError("--follow needs a file or a folder, not a pipe")
    _claim_terminal(trace_on_stdin=STDIN in paths)

    from ctxdbg.output.tui.app import ReplayApp
    from ctxdbg.output.tui.feed import ReplayOptions

    app = ReplayApp(ReplayOptions(paths, config, session, thread, turn, follow, find_logs))
    if error := app.run():
        raise error
    if app.replay:
        warn_of_skipped(app.replay.state.results.trace.skipped)
        if not piped:
            remember(paths, config.input_format)
    raise typer.Exit(app.return_code or 0)


def _claim_terminal(*, trace_on_stdin: bool) -> None:
    """Require a terminal. Keys are read from descriptor 0, so a piped trace moves to another descriptor."""
    refusal = UsageError("replay needs a terminal", "For a report that can be piped or saved: ctxdbg inspect")
    if not (sys.stdout.isatty() and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        raise refusal
    if sys.stdin.isatty():
        if trace_on_stdin:
            raise UsageError("nothing is piped to standard input", "Name a file: ctxdbg replay trace.jsonl")
        return
    try:
        keyboard = os.open(os.ttyname(sys.stdout.fileno()), os.O_RDWR | os.O_NOCTTY)
    except (OSError, AttributeError):  # Windows has no `ttyname`
        raise refusal from None
    # Unbuffered: Python aborts if it exits while a thread waits in a buffered read.
    sys.stdin = io.TextIOWrapper(io.FileIO(os.dup(0)))
    os.dup2(keyboard, 0)
    os.close(keyboard)
