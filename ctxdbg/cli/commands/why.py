from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.config import Config
from ctxdbg.errors import UsageError

if TYPE_CHECKING:
    from ctxdbg.model import Trace, Turn


@options.configured(*options.JUDGE)
def command(
    config: Config,
    text: Annotated[
        str, typer.Argument(metavar="TEXT", help="The text to look for, such as a value, a phrase or an id.")
    ],
    traces: options.Traces,
    turn: options.Turn = None,
    session: options.Session = None,
    thread: options.Thread = None,
    unfold: options.Unfold = False,
    as_json: options.AsJson = False,
) -> None:
    """Say whether the model saw a text, and if not, when and how it left the context."""
    from ctxdbg.cli.inputs import open_analysis
    from ctxdbg.cli.output import print_result
    from ctxdbg.output.json.facts import why_json
    from ctxdbg.output.terminal.why import print_why
    from ctxdbg.views.why import why_view

    if not text.strip():
        raise UsageError("give the text to look for", 'For example: ctxdbg why "5000"')
    analysis = open_analysis(traces, config)
    view = why_view(analysis, _turns(analysis.trace, turn, session, thread), text)
    print_result(view, as_json, why_json, print_why, unfold=unfold)


def _turns(trace: "Trace", turn: str | None, session: str | None, thread: str | None) -> "list[Turn]":
    """Return the named turn of every session that has it, or else the last turn of every thread."""
    from ctxdbg.ingest.threads.selection import select_sessions, select_threads, select_turns

    if turn is None:
        return [each.turns[-1] for each in select_threads(trace, session, thread)]
    turns = []
    for candidate in select_sessions(trace, session):
        with suppress(UsageError):
            turns += select_turns(trace, [turn], candidate.id, thread)
    # If no session has the turn, this raises an error that lists the turns.
    return turns or select_turns(trace, [turn], session, thread)
