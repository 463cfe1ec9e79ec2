from pathlib import Path
from typing import Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.errors import UsageError

# All arguments after the program's name go to the program, with or without `--`.
CONTEXT_SETTINGS = {"allow_interspersed_args": False}


def command(
    program: Annotated[list[str], typer.Argument(metavar="COMMAND", help="The program and its arguments.")],
    output: options.Recording = Path("trace.jsonl"),
    proxy: Annotated[
        bool,
        typer.Option("--proxy", help="Record through a local proxy, for a program in any language."),
    ] = False,
) -> None:
    """Run a program, unchanged, and record its model calls.

    Example: ctxdbg record -o trace.jsonl -- python app.py

    Without --proxy, the program must be written in Python. Child processes are recorded too.
    ctxdbg exits with the program's exit status.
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
