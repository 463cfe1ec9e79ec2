"""Measures `ctxdbg inspect` on workloads that it makes, and prints ratios taken side by side.

It needs about 1.5 GB of temporary space and a few minutes. Linux only.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import workloads

CTXDBG = [sys.executable, "-m", "ctxdbg"]
# The least that any tool must do: parse each line, and count each distinct text once.
FLOOR = """
import sys, orjson, toktok
read, texts = {}, set()
for line in open(sys.argv[1], "rb", buffering=1 << 22):
    call = orjson.loads(line)
    messages, session = call["request"]["messages"], call["session_id"]
    texts.update(message.get("content") or "" for message in messages[read.get(session, 0):])
    read[session] = len(messages)
toktok.batch_count(texts, "o200k_base")
"""
AWKWARD = {
    "two million spaces": " " * 2_000_000 + "x",
    "a two-million-letter word": "a" * 2_000_000,
    "200,000 numbers": " ".join(map(str, range(200_000))),
}


class Measure(NamedTuple):
    seconds: float
    megabytes: float


def resident_megabytes(process: int) -> float:
    """Add up a process and its children. Pages that they share count in each, so this errs high."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(resident_megabytes(int(c)) for c in children)
    return 0.0


def run_once(command: list[str], *, watch_memory: bool = False) -> Measure:
    started, peak = time.perf_counter(), 0.0
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    while watch_memory and process.poll() is None:
        peak = max(peak, resident_megabytes(process.pid))
        time.sleep(0.01)
    if process.wait():
        sys.exit(f"failed: {shlex.join(command)}")
    return Measure(time.perf_counter() - started, peak)


def side_by_side(commands: list[list[str]], runs: int) -> list[Measure]:
    """Take turns, so that all meet the same machine. An untimed round warms the disk cache."""
    peaks = [run_once(command, watch_memory=True).megabytes for command in commands]
    rounds = [[run_once(command).seconds for command in commands] for _ in range(runs)]
    return list(map(Measure, map(statistics.median, zip(*rounds, strict=True)), peaks))


def inspect(path: Path) -> list[str]:
    return [*CTXDBG, "inspect", str(path)]


def print_ratio(title: str, ours: list[str], other: list[str], runs: int) -> None:
    first, second = side_by_side([ours, other], runs)
    times = f"{first.seconds:6.2f} s / {second.seconds:5.2f} s = {first.seconds / second.seconds:5.2f}"
    print(f"{title:<44}{times}  {first.megabytes:5.0f} MB", flush=True)


def measure(folder: Path, options: argparse.Namespace) -> None:
    runs = options.runs
    large = options.trace or workloads.request_log(folder / "large.jsonl", sessions=60)
    title = f"{large.stat().st_size / 1e9:.2f} GB request log / floor"
    print_ratio(title, inspect(large), [sys.executable, "-c", FLOOR, str(large)], runs)
    for title, make, size in (
        ("60 sessions / 6", workloads.request_log, 6),
        ("400 files / 40", workloads.folder_of_logs, 40),
        ("agent log of 5,000 turns / 500", workloads.agent_log, 500),
    ):
        tenfold, single = (make(folder / f"{make.__name__}-{count}", count) for count in (10 * size, size))
        print_ratio(title, inspect(tenfold), inspect(single), runs)
    many = inspect(folder / "folder_of_logs-400")
    print_ratio("400 files on all cores / on one", many, ["taskset", "-c", "0", *many], runs)
    if options.against:
        log = options.log or workloads.agent_log(folder / "short.jsonl", turns=130)
        print_ratio(f"{log.name} / rival", inspect(log), [*shlex.split(options.against), str(log)], 5 * runs)
    for title, text in AWKWARD.items():
        taken = run_once(inspect(workloads.one_message(folder / "awkward.jsonl", text)), watch_memory=True)
        print(f"{title:<44}{taken.seconds:6.2f} s{taken.megabytes:25.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trace", type=Path, help="a request log with session ids, in place of the made one")
    parser.add_argument("--against", metavar="COMMAND", help='another tool, such as "ctxlens analyze"')
    parser.add_argument("--log", type=Path, help="the Claude Code log on which to compare with that tool")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each command; the median counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        measure(Path(folder), options)


if __name__ == "__main__":
    main()
