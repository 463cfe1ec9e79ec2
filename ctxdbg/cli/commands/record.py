"""`ctxdbg record`"""

from pathlib import Path
from typing import Annotated

import typer

from ctxdbg.errors import UsageError

# Whatever follows the program's name is the program's, with or without `--`.
CONTEXT_SETTINGS = {"allow_interspersed_args": False}


def command(
    program: Annotated[list[str], typer.Argument(metavar="COMMAND", help="The program and its arguments.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The trace to append to.")
    ] = Path("trace.jsonl"),
) -> None:
    """Run a Python program, unchanged, and record its model calls.

    Example: ctxdbg record -o trace.jsonl -- python app.py

    Child processes are recorded too. The exit status is the program's own.
    """
    from ctxdbg.recorder.launch import exit_as, run_recorded

    if str(output) == "-":
        raise UsageError("standard output belongs to the program", "Give -o the name of a file.")
    try:
        status = run_recorded(program, output)
    except OSError as error:
        hint = f"Try: ctxdbg record -- python {program[0]}" if program[0].endswith(".py") else ""
        raise UsageError(f"cannot run {program[0]}: {error.strerror}", hint) from None
    exit_as(status)
