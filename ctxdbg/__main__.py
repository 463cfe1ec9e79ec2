"""The `ctxdbg` command. This module imports almost nothing, because it decides what to load first."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from ctxdbg.tokens import worker

_COMMANDS_THAT_HOLD_A_TRACE = {
    "inspect",
    "diff",
    "show",
    "why",
    "replay",
    "tui",
    "agents",
    "simulate",
    "report",
}
_COMMANDS_THAT_USE_WORKERS = {"check", "stats", "advise"}
_COMMANDS_THAT_DROP_TRACES = {"replay", "tui", "simulate", "export"}
_SMALL_FILE_BYTES = 4 << 20
_SNIFFED_BYTES = 1 << 14


def run() -> None:
    command, arguments = "".join(sys.argv[1:2]), sys.argv[2:]
    # A trace is millions of objects that all stay alive, so garbage collection would only waste time. It
    # stays on for the commands that create and discard many traces.
    gc.set_threshold(200_000 if command in _COMMANDS_THAT_DROP_TRACES else 0, 50, 1_000)
    if _will_need_vocabulary(command, arguments):
        worker.start("o200k_base")
    try:
        from ctxdbg.cli import main
    except KeyboardInterrupt:
        sys.exit(130)
    try:
        main()
    finally:
        gc.freeze()  # Skip the garbage collection at exit, which would walk the whole trace.


def _will_need_vocabulary(command: str, arguments: Sequence[str]) -> bool:
    """Guess whether this process will count tokens exactly. A wrong guess costs only time."""
    if {"--help", "-h", "--claude"}.intersection(arguments):
        return False
    for argument in filter(os.path.isfile, arguments):
        with suppress(OSError), open(argument, "rb") as file:  # noqa: PTH123 - importing pathlib takes time
            if b'"parentUuid"' in file.read(_SNIFFED_BYTES):  # It is a log of Claude Code.
                return False
            if command in _COMMANDS_THAT_USE_WORKERS:
                return file.seek(0, os.SEEK_END) < _SMALL_FILE_BYTES
    return command in _COMMANDS_THAT_HOLD_A_TRACE


if __name__ == "__main__":
    run()
