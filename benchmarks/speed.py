"""Measures ctxdbg side by side with the floor and with other tools. Linux only.

It makes its own workloads; options put yours in their place. Nothing is cached from an earlier run,
except in the row `again`. It needs about 3 GB of temporary space.
"""

import argparse
import gzip
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

import workloads
from support_week import support_week

Command = list[str | Path]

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


class Run(NamedTuple):
    command: Command
    prepare: Callable[[], object] | None = None
    """What to do in place of emptying the cache."""


class Measure(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


Row = tuple[str, Run, Run]


def resident_megabytes(process: int) -> float:
    """Add up a process and its children. Pages that they share count in each, so this errs high."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(resident_megabytes(int(c)) for c in children)
    return 0.0


def measure(run: Run) -> Measure:
    if run.prepare:
        run.prepare()
    else:
        shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
    before, started, peak = os.times(), time.perf_counter(), 0.0
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(run.command, stdout=subprocess.DEVNULL, stderr=errors)
        while process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(0.01)
        seconds, after = time.perf_counter() - started, os.times()
        if process.returncode not in ((0, 1) if "check" in run.command else (0,)):
            errors.seek(0)
            sys.exit(f"failed: {shlex.join(map(str, run.command))}\n{errors.read()}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Measure(seconds, cpu, peak)


def print_row(title: str, ours: Run, other: Run, runs: int) -> None:
    """Take turns, so that both meet the same machine. The median counts."""
    rounds = [(measure(ours), measure(other)) for _ in range(runs)]
    first, second = (
        Measure(*map(statistics.median, zip(*own, strict=True))) for own in zip(*rounds, strict=True)
    )
    ratios = (f"{one:7.1f} /{two:6.1f} = {one / two:5.2f}" for one, two in zip(first, second, strict=True))
    print(f"{title:<42}{'  '.join(ratios)}", flush=True)


def floor(trace: Path) -> Run:
    return Run([sys.executable, "-c", FLOOR, trace])


def size(path: Path) -> str:
    files = path.rglob("*.jsonl") if path.is_dir() else [path]
    return f"{sum(file.stat().st_size for file in files) / 1e6:,.1f} MB"


class Rows:
    """Each public method yields the rows of one workload."""

    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self._folder = folder
        self._options = options

    def fleet(self) -> Iterator[Row]:
        joined = self._folder / "joined.jsonl"
        joined.write_bytes(b"".join(day.read_bytes() for day in sorted(self._week.glob("*.jsonl"))))
        for command in ("stats", "check", "inspect"):
            yield f"{command}, {size(joined)} / floor", Run([*CTXDBG, command, self._week]), floor(joined)

    def growth(self) -> Iterator[Row]:
        large = self._options.large_fleet or support_week(self._folder / "large", 20_000)
        runs = (Run([*CTXDBG, "stats", week]) for week in (large, self._week))
        yield f"stats, {size(large)} / {size(self._week)}", *runs

    def claude(self) -> Iterator[Row]:
        if rival := self._installed(self._options.ccusage):
            yield f"stats, {size(self._logs)} / ccusage", Run([*CTXDBG, "stats", "--claude"]), Run(rival)

    def again(self) -> Iterator[Row]:
        command: Command = [*CTXDBG, "stats", "--claude"]
        logs = sorted(self._logs.rglob("*.jsonl"), key=lambda log: log.stat().st_size)
        changes = count()

        def change_a_log() -> None:
            with logs[len(logs) // 2].open("a") as log:
                log.write(f'{{"type": "summary", "summary": "Title {next(changes)}", "leafUuid": "x"}}\n')

        measure(Run(command))
        yield "stats, one log changed / first run", Run(command, change_a_log), Run(command)

    def log(self) -> Iterator[Row]:
        log = self._options.log or workloads.agent_log(self._folder / "one.jsonl", turns=600)
        if rival := self._installed(self._options.ctxlens):
            yield f"inspect, {size(log)} / ctxlens", Run([*CTXDBG, "inspect", log]), Run([*rival, log])

    def trace(self) -> Iterator[Row]:
        trace = self._options.trace or workloads.request_log(self._folder / "long.jsonl", sessions=60)
        for command in ("inspect", "stats"):
            yield f"{command}, {size(trace)} / floor", Run([*CTXDBG, command, trace]), floor(trace)

    def long(self) -> Iterator[Row]:
        logs = (workloads.agent_log(self._folder / f"{turns}.jsonl", turns) for turns in (5_000, 500))
        yield "inspect, 5,000 turns / 500", *(Run([*CTXDBG, "inspect", log]) for log in logs)

    def awkward(self) -> Iterator[Row]:
        plain = Run([*CTXDBG, "inspect", workloads.one_message(self._folder / "plain.jsonl", "Hello")])
        for title, text in AWKWARD.items():
            trace = workloads.one_message(self._folder / "awkward.jsonl", text)
            yield f"{title} / one word", Run([*CTXDBG, "inspect", trace]), plain

    @cached_property
    def _week(self) -> Path:
        return self._options.fleet or support_week(self._folder / "week", 2_000)

    @cached_property
    def _logs(self) -> Path:
        """Lay logs out as Claude Code does. Each copy gets ids of its own, or it would count only once."""
        given = self._options.logs or workloads.folder_of_logs(self._folder / "made", 200)
        projects = self._folder / "claude" / "projects"
        for copy in range(self._options.copies):
            (projects / f"copy-{copy}").mkdir(parents=True)
            for log in given.glob("*.jsonl*"):
                content = gzip.decompress(log.read_bytes()) if log.suffix == ".gz" else log.read_bytes()
                for start in (b'"msg_', b'"req_', b'"sessionId":"', b'"sessionId": "'):
                    content = content.replace(start, b"%s%d" % (start, copy))
                (projects / f"copy-{copy}" / log.name.removesuffix(".gz")).write_bytes(content)
        os.environ["CLAUDE_CONFIG_DIR"] = str(projects.parent)
        return projects

    @staticmethod
    def _installed(command: str) -> Command | None:
        program, *arguments = shlex.split(command)
        if shutil.which(program) is None:
            print(f"not measured: {program} is not installed")
            return None
        return [program, *arguments]


def main() -> None:
    names = [name for name in vars(Rows) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="the workloads to measure")
    parser.add_argument("--fleet", type=Path, help="a folder of request logs with session ids")
    parser.add_argument("--large-fleet", type=Path, help="one with ten times as many sessions")
    parser.add_argument("--logs", type=Path, help="a folder of Claude Code logs, plain or gzipped")
    parser.add_argument("--copies", type=int, default=3, help="how often to copy those logs")
    parser.add_argument("--log", type=Path, help="one Claude Code log")
    parser.add_argument("--trace", type=Path, help="a request log of long sessions")
    parser.add_argument("--ccusage", default="ccusage monthly --offline", metavar="COMMAND")
    parser.add_argument("--ctxlens", default="ctxlens analyze", metavar="COMMAND")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"XDG_STATE_HOME": f"{folder}/state", "XDG_CACHE_HOME": f"{folder}/cache"}
        rows = Rows(Path(folder), options)
        print(f"{'':<42}{'seconds':>23}{'CPU seconds':>25}{'MB, all processes':>25}")
        for name in options.only:
            for row in getattr(rows, name)():
                print_row(*row, options.runs)


if __name__ == "__main__":
    main()
