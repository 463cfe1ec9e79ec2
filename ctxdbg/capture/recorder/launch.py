"""Runs a program with the recorder in it, and passes on its signals and exit status."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from .notices import IN_PYTHON, explain_empty, print_notice
from .tracefile import TraceWriter

_HERE = Path(__file__).resolve().parent
_RELAYED = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGWINCH")


def run_recorded(command: Sequence[str], path: Path) -> int:
    """Run a program and say what was recorded. Return its exit status, or minus the signal that ended it."""
    trace = TraceWriter(path)
    if not trace.prepare():
        return run_program(command, None)
    status = run_program(command, _environment(trace))
    print_summary(trace, path)
    return status


def print_summary(trace: TraceWriter, path: Path, coverage: str = IN_PYTHON) -> None:
    if count := trace.count_calls():
        calls = "1 call" if count == 1 else f"{count:,} calls"
        print_notice(f"recorded {calls}. Next: ctxdbg inspect {shlex.quote(str(path))}")
    else:
        explain_empty(path, coverage)


def exit_as(status: int) -> NoReturn:
    """End as the program did. A shell stops a loop on Ctrl-C only if the command dies of the signal."""
    if status < 0 and sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # our core dump would replace the program's
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
        status = 128 - status  # a container's first process survives its own signals
    sys.exit(status)


def _environment(trace: TraceWriter) -> dict[str, str]:
    """Return the environment in which every Python records to this trace."""
    search_path = os.pathsep.join(filter(None, [str(_HERE / "boot"), os.environ.get("PYTHONPATH")]))
    return {
        **os.environ,
        "PYTHONPATH": search_path,
        "CTXDBG_RECORD_TO": str(trace.path),
        "CTXDBG_RUN_ID": trace.run_id,
    }


def run_program(command: Sequence[str], environment: dict[str, str] | None) -> int:
    if sys.platform == "win32":  # the console sends Ctrl-C to the program itself
        with _handling([signal.SIGINT], lambda _: None):
            return subprocess.call(command, env=environment)
    # A signal that is ignored, as under nohup, stays ignored, because the program inherits that.
    numbers = [
        n for n in (signal.Signals[name] for name in _RELAYED) if signal.getsignal(n) != signal.SIG_IGN
    ]
    reading, writing = os.pipe()
    try:
        with _handling(numbers, lambda number: os.write(writing, bytes([number]))):
            program = subprocess.Popen(command, env=environment, close_fds=False)
            with _relaying(numbers, reading, program.pid):
                return program.wait()
    finally:
        os.close(reading)
        os.close(writing)


@contextmanager
def _handling(numbers: Iterable[int], handle: Callable[[int], object]) -> Iterator[None]:
    before = {number: signal.signal(number, lambda received, _: handle(received)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _relaying(numbers: Iterable[int], received: int, program: int) -> Iterator[None]:
    # Its command line must not hold "ctxdbg". If `pkill ctxdbg` hit it too, it would assume that the
    # whole group got the signal, and not pass it on.
    source = (_HERE / "relay.py").read_text(encoding="utf-8")
    command = [os.path.realpath(sys.executable), "-I", "-S", "-c", source, str(program)]
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    try:
        relay = subprocess.Popen(command, stdin=received, stdout=subprocess.DEVNULL)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    try:
        yield
    finally:
        relay.kill()
        relay.wait()
