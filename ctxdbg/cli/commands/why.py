from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.errors import UsageError

if TYPE_CHECKING:
    from ctxdbg.model import Trace, Turn


def command(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Any string: a value, a phrase, an id.")],
    traces: options.Traces = None,
    turn: options.Turn = None,
    session: options.Session = None,
    thread: options.Thread = None,
    unfold: options.Unfold = False,
    trace: options.TraceFlag = None,
    input_format: options.InputFormat = None,
    config_file: options.ConfigFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Say whether the model saw a text, and if not, when and how it left the context."""
    from ctxdbg.agents.propagation import spreads
    from ctxdbg.cli.inputs import open_analysis
    from ctxdbg.config import configuration
    from ctxdbg.facts.locate import location_of
    from ctxdbg.report.documents import print_json
    from ctxdbg.report.page import Page
    from ctxdbg.report.spread import hop_json, print_spreads
    from ctxdbg.report.why import location_json, print_answers

    if not text.strip():
        raise UsageError("why needs some text", 'For example: ctxdbg why "5000"')
    analysis = open_analysis((traces or []) + (trace or []), configuration(config_file), input_format)
    answers = [location_of(analysis, one, text) for one in _turns(analysis.trace, turn, session, thread)]
    across = spreads(analysis, (found.turn.session for found in answers), text)
    if as_json:
        threads = [location_json(found) for found in answers]
        hops = [hop_json(hop) for session_hops in across for hop in session_hops]
        print_json({"text": text, "threads": threads, "across_agents": hops})
    else:
        print_answers(Page(), analysis, answers, unfold=unfold)
        print_spreads(Page(), across, unfold=unfold)


def _turns(trace: "Trace", turn: str | None, session: str | None, thread: str | None) -> "list[Turn]":
    """Return the named turn of every session that has it, or else the last turn of every thread."""
    from ctxdbg.threads.selection import select_sessions, select_threads, select_turns

    if turn is None:
        return [one.turns[-1] for one in select_threads(trace, session, thread)]
    turns = []
    for one in select_sessions(trace, session):
        with suppress(UsageError):
            turns += select_turns(trace, [turn], one.id, thread)
    return turns or select_turns(trace, [turn], session, thread)  # which says what turns there are
