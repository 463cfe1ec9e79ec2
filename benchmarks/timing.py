"""Measures the time and memory of a command, with all the processes that it starts. Linux only."""

import ctypes
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

Command = list[str | Path]

CTXDBG = [sys.executable, "-m", "ctxdbg"]
_PR_SET_CHILD_SUBREAPER = 36
_SAMPLE_SECONDS = 0.05


def empty_cache() -> None:
    shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)


def keep_cache() -> None:
    pass


class Run(NamedTuple):
    command: Command
    prepare: Callable[[], object] = empty_cache


class Measure(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


@contextmanager
def workspace() -> Iterator[Path]:
    """Give a temporary folder that also holds ctxdbg's cache, and print the table's heading."""
    # Linux then hands us any process that a command leaves behind, so that its CPU time is counted too.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"XDG_STATE_HOME": f"{folder}/state", "XDG_CACHE_HOME": f"{folder}/cache"}
        print(f"{'':<44}{'seconds':>23}{'CPU seconds':>25}{'MB, all processes':>25}")
        yield Path(folder)


def print_row(title: str, ours: Run, other: Run, runs: int) -> None:
    """The two commands take turns, so that both meet the same machine. The median counts."""
    rounds = [(measure(ours), measure(other)) for _ in range(runs)]
    medians = (map(statistics.median, zip(*measures, strict=True)) for measures in zip(*rounds, strict=True))
    ratios = (f"{a:7.2f} /{b:6.2f} = {a / b:5.2f}" for a, b in zip(*medians, strict=True))
    print(f"{title:<44}{'  '.join(ratios)}", flush=True)


def measure(run: Run) -> Measure:
    run.prepare()
    cpu_before, started = _cpu_of_children(), time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(run.command, stdout=subprocess.DEVNULL, stderr=errors)
        with _memory_samples(process.pid) as samples:
            status = process.wait()
            seconds = time.perf_counter() - started
        if status not in ((0, 1) if "check" in run.command else (0,)):
            errors.seek(0)
            sys.exit(f"failed: {shlex.join(map(str, run.command))}\n{errors.read()}")
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return Measure(seconds, _cpu_of_children() - cpu_before, max(samples))


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


@contextmanager
def _memory_samples(process: int) -> Iterator[list[float]]:
    samples, done = [_resident_megabytes(process)], threading.Event()

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            samples.append(_resident_megabytes(process))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()


def _resident_megabytes(process: int) -> float:
    """Add up a process and its children. Pages that they share count in each, so this errs high."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(_resident_megabytes(int(c)) for c in children)
    return 0.0
