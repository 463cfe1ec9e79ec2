"""Lists the commands, runs the one that was named, and turns errors into messages and exit statuses."""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from ctxdbg.cli.output import prepare_streams, say
from ctxdbg.errors import CtxdbgError, ExitStatus, UsageError, did_you_mean
from ctxdbg.version import __version__

# A command exists only if it is listed here. The summaries are here too, so `--help` imports no command.
GROUPS = {
    "Find out why an answer was wrong": {
        "inspect": "Show the tokens of each turn, the largest blocks and the findings.",
        "show": "Print everything that the model saw on one turn.",
        "diff": "Show what changed between two turns, or two recordings.",
        "why": "Say whether the model saw a text, or when it was dropped.",
        "facts": "List what the user said, and which turns still contain it.",
        "agents": "Show the agents of a session, and what they passed to each other.",
        "replay": "Step through a trace in the terminal, or follow it live.",
        "rerun": "Send a turn again, as it was or changed, and show the answers.",
        "blame": "Test parts of a turn on a model, to find what causes a bad answer.",
    },
    "Stop a coding agent from repeating mistakes": {
        "advise": "List repeated problems, with fixes for CLAUDE.md or AGENTS.md.",
        "remind": "Print the user's instructions that a compaction dropped.",
    },
    "Guard CI": {
        "check": "Run the rules, and exit with 1 if a trace has faults.",
        "explain": "List the rules, or explain one of them.",
        "simulate": "Try a context policy on a trace, and compare before and after.",
    },
    "Watch many sessions": {
        "stats": "Show which faults many sessions have, how often, and their cost.",
    },
    "Record and share": {
        "record": "Run a program and record its model calls.",
        "proxy": "Record the model calls of a program that you start yourself.",
        "export": "Write a session or some turns as a trace to share.",
        "report": "Write one web page about one session or many.",
    },
}
COMMANDS = tuple(name for group in GROUPS.values() for name in group)
_ALIASES = {"tui": "replay"}
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"ctxdbg {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A debugger for LLM context: what the model saw on each turn, what changed, and what went wrong.

    \b
    Start with:           ctxdbg inspect trace.jsonl
    For a coding agent:   ctxdbg inspect --claude   (or --codex)
    Help for a command:   ctxdbg inspect --help
    """


class _Commands(TyperGroup):
    """Imports a command only when it is used. Typer's own types for these methods are private."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        name = _ALIASES.get(cmd_name, cmd_name)
        if name not in COMMANDS:
            if ctx.resilient_parsing:  # The shell is asking for completions.
                return None
            raise UsageError(f"there is no command {name}", did_you_mean(name, COMMANDS))
        module = importlib.import_module(f"ctxdbg.cli.commands.{name}")
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command(name, context_settings=getattr(module, "CONTEXT_SETTINGS", None))(module.command)
        return typer.main.get_command(app)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for title, summaries in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in summaries.items()])


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    prepare_streams()
    try:
        status = _run(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except CtxdbgError as error:
        say(f"ctxdbg: {error.message}", *error.hints)
        status = error.status
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except OSError as error:
        # Python flushes once more as it exits; with nowhere to write, that would print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = _PIPE_CLOSED if isinstance(error, BrokenPipeError) else ExitStatus.USAGE
        if status != _PIPE_CLOSED:
            say(f"ctxdbg: {error.filename or 'cannot write the output'}: {error.strerror}")
    sys.exit(status)


def _run(arguments: Sequence[str]) -> str | int | None:
    app = typer.Typer(
        cls=_Commands,
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    try:
        app(arguments, prog_name="ctxdbg")
    except SystemExit as stop:
        # On a closed pipe, Typer and Rich exit with 1, which here would mean "faults found".
        if isinstance(stop.__context__, BrokenPipeError):
            raise stop.__context__ from None
        return stop.code
    return ExitStatus.DONE
