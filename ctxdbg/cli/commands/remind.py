import sys
from functools import wraps
from typing import Annotated, Any

import typer

from ctxdbg.cli import options
from ctxdbg.cli.output import say
from ctxdbg.config import Config
from ctxdbg.support.text.display import plural

_HOOK_LIMIT = 10_000
"""Claude Code puts longer output into a file, and shows the model only its start."""


@options.configured()
def _remind(
    config: Config,
    traces: options.Traces,
    budget: Annotated[
        int, typer.Option("--budget", metavar="TOKENS", min=150, help="Print at most about this many tokens.")
    ] = 1_500,
    hook: Annotated[
        bool, typer.Option("--hook", help="Run as Claude Code's SessionStart hook: read its JSON from stdin.")
    ] = False,
    session: options.Session = None,
    thread: options.Thread = None,
    as_json: options.AsJson = False,
) -> None:
    """Print the user's own words that a compaction dropped, ready to paste."""
    from ctxdbg.cli.inputs import open_analysis
    from ctxdbg.ingest.threads.selection import select_turns
    from ctxdbg.output.json.document import print_json
    from ctxdbg.output.json.reminders import reminders_json
    from ctxdbg.output.terminal.reminders import reminder_text
    from ctxdbg.rewrite.policies.reminders import dropped_words
    from ctxdbg.views.reminders import reminders_view

    analysis = open_analysis(traces, config)
    (last,) = select_turns(analysis.trace, ["last"], session, thread)
    view = reminders_view(dropped_words(analysis, last.thread), budget)
    if as_json:
        print_json(reminders_json(view))
        return
    sys.stdout.write(reminder_text(view))
    if view.left_out:
        say(f"{plural(view.left_out, 'more sentence')} did not fit; raise --budget to see more.")
    elif not view.sentences:
        say(f"Nothing important that the user typed is missing at turn {last.number}.")


@wraps(_remind)
def command(**arguments: Any) -> None:
    if not arguments["hook"]:
        _remind(**arguments)
        return
    # The hook reads no configuration, and always exits with 0: nothing may disturb the agent.
    try:
        _answer_hook(arguments["budget"])
    except Exception as error:
        say(f"ctxdbg remind --hook: {error}")


def _answer_hook(budget: int) -> None:
    from pathlib import Path

    from ctxdbg.ingest.formats.readers.claude_code.inputs import user_messages
    from ctxdbg.output.json.document import json_text, print_document
    from ctxdbg.output.json.reminders import hook_json
    from ctxdbg.rewrite.policies.reminders import all_words
    from ctxdbg.support.text.json import as_dict, as_text, structure
    from ctxdbg.views.reminders import reminders_view

    event = {} if sys.stdin.isatty() else as_dict(structure(sys.stdin.buffer.read().decode("utf-8-sig")))
    if not (path := as_text(event.get("transcript_path"))):
        raise ValueError("standard input must hold the hook's JSON, with a transcript_path")
    if event.get("source", "compact") != "compact" or event.get("agent_id"):
        return
    if not (log := Path(path).expanduser()).is_file():
        raise ValueError(f"{path} is not a file")
    view = reminders_view(all_words(user_messages(str(log))), budget, _HOOK_LIMIT)
    if view.sentences:
        print_document(json_text(hook_json(view)))
