from pathlib import Path
from typing import Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.errors import UsageError

# Whatever follows the program's name is the program's, with or without `--`.
CONTEXT_SETTINGS = {"allow_interspersed_args": False}


def command(
    program: Annotated[list[str], typer.Argument(metavar="COMMAND", help="The program and its arguments.")],
    output: options.Recording = Path("trace.jsonl"),
    proxy: Annotated[
        bool,
        typer.Option("--proxy", help="Record through a proxy on loopback, for a program in any language."),
    ] = False,
) -> None:
    """Run a program, unchanged, and record its model calls.

    Example: ctxdbg record -o trace.jsonl -- python app.py

    Without --proxy it must be Python. Child processes are recorded too. The exit status is the program's own.
    """
    from ctxdbg.capture.recorder.launch import exit_as, run_recorded

    run = run_recorded
    if proxy:
        from ctxdbg.capture.proxy.launch import run_proxied as run
    try:
        status = run(program, output)
    except OSError as error:
        hint = f"Try: ctxdbg record -- python {program[0]}" if program[0].endswith(".py") else ""
        raise UsageError(f"cannot run {program[0]}: {error.strerror}", hint) from None
    exit_as(status)
