"""Puts the commands together, and makes every way of ending tidy."""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from ctxdbg.cli.output import prepare_streams, say
from ctxdbg.errors import CtxdbgError, ExitStatus
from ctxdbg.version import __version__

COMMANDS = (
    "inspect",
    "diff",
    "show",
    "facts",
    "why",
    "replay",
    "check",
    "stats",
    "explain",
    "agents",
    "simulate",
    "remind",
    "record",
    "proxy",
    "export",
    "report",
)
_ALIASES = {"replay": "tui"}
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

    Start with: ctxdbg inspect trace.jsonl
    """


def build_app(names: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        module = importlib.import_module(f"ctxdbg.cli.commands.{name}")
        app.command(name, context_settings=getattr(module, "CONTEXT_SETTINGS", None))(module.command)
        if name in _ALIASES:
            app.command(_ALIASES[name], hidden=True)(module.command)
    return app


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
    named = [name for name in arguments[:1] if name in COMMANDS]
    try:
        build_app(named or COMMANDS)(arguments, prog_name="ctxdbg")
    except SystemExit as stop:
        # Typer and Rich answer a closed pipe with status 1, which for us means "faults found".
        if isinstance(stop.__context__, BrokenPipeError):
            raise stop.__context__ from None
        return stop.code
    return ExitStatus.DONE
