"""Measures ctxdbg side by side with the floor and with other tools. Linux only.

It makes its own workloads; options put yours in their place. Nothing is cached from an earlier run,
except where a row says so. It needs about 3 GB of temporary space.
"""

import argparse
import gzip
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from pathlib import Path

import workloads
from support_week import support_week
from timing import CTXDBG, Command, Run, keep_cache, measure, print_row, workspace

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


Row = tuple[str, Run, Run]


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
            ours = Run([*CTXDBG, "stats", self._logs])
            yield f"stats, {size(self._logs)} / ccusage", ours, Run(rival)

    def again(self) -> Iterator[Row]:
        stats: Command = [*CTXDBG, "stats", self._logs]
        logs = sorted(self._logs.rglob("*.jsonl"), key=lambda log: log.stat().st_size)
        changes = count()

        def change_a_log() -> None:
            with logs[len(logs) // 2].open("a") as log:
                log.write(f'{{"type": "summary", "summary": "Title {next(changes)}", "leafUuid": "x"}}\n')

        measure(Run(stats))
        if rival := self._installed(self._options.native_ccusage):
            for command in ("stats", "advise"):
                ours = Run([*CTXDBG, command, self._logs], keep_cache)
                yield f"{command}, second run / native ccusage", ours, Run(rival, keep_cache)
        yield "stats, one log changed / first run", Run(stats, change_a_log), Run(stats)

    def log(self) -> Iterator[Row]:
        log = self._options.log or workloads.agent_log(self._folder / "one.jsonl", turns=600)
        if rival := self._installed(self._options.ctxlens):
            theirs = Run([*rival, log], keep_cache)
            yield f"inspect, {size(log)} / ctxlens", Run([*CTXDBG, "inspect", log]), theirs
            for command in (["diff", log, "20", "21"], ["show", log, "20"], ["why", "the", log]):
                yield f"{command[0]}, after that / ctxlens", Run([*CTXDBG, *command], keep_cache), theirs

    def trace(self) -> Iterator[Row]:
        trace = self._options.trace or workloads.request_log(self._folder / "long.jsonl", sessions=60)
        for command in ("inspect", "stats"):
            yield f"{command}, {size(trace)} / floor", Run([*CTXDBG, command, trace]), floor(trace)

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
    parser.add_argument("--native-ccusage", default="ccusage monthly --offline", metavar="COMMAND")
    parser.add_argument("--ctxlens", default="ctxlens analyze", metavar="COMMAND")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with workspace() as folder:
        rows = Rows(folder, options)
        for name in options.only:
            for row in getattr(rows, name)():
                print_row(*row, options.runs)


if __name__ == "__main__":
    main()
