"""From a command's arguments to an analysis: which trace, and which configuration."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ctxdbg.analysis import Analysis
from ctxdbg.cli import recent
from ctxdbg.cli.streams import say
from ctxdbg.config import Config
from ctxdbg.errors import UsageError
from ctxdbg.formats.agent_logs import newest_claude_log, newest_codex_log
from ctxdbg.formats.files import is_trace
from ctxdbg.formats.parallel import usable_cores
from ctxdbg.formats.paths import files_in, size_of
from ctxdbg.model import Skipped, Trace
from ctxdbg.records import STDIN, Progress
from ctxdbg.threads import load_trace

_PROGRESS_FROM_BYTES = 20 << 20
_REDRAW_SECONDS = 0.1
_MOST_WARNINGS = 5


def open_analysis(paths: Sequence[str], config: Config, input_format: str | None = None) -> Analysis:
    """Open the given trace, or the one that the user most likely means, and remember it."""
    chosen, input_format = choose_trace(paths, input_format)
    trace = read_trace(chosen, input_format)
    if all(path != STDIN and not path.startswith("/dev/") for path in chosen):
        recent.remember(chosen, input_format)
    return Analysis(trace, config)


def choose_trace(paths: Sequence[str], input_format: str | None = None) -> tuple[list[str], str | None]:
    if paths:
        return list(paths), input_format
    if named := os.environ.get("CTXDBG_TRACE"):
        say(f"Using {named} (from CTXDBG_TRACE).")
        return [named], input_format
    last, last_format = recent.recall()
    if last:
        say(f"Using {' '.join(last)} (last opened here).")
        return last, input_format or last_format
    here = [file.name for file in files_in(Path(), recurse=False) if is_trace(str(file))]
    if len(here) == 1:
        say(f"Using {here[0]} (the only trace in this folder).")
        return here, input_format
    found = f"this folder has several: {', '.join(here[:5])}" if here else "there is none in this folder"
    raise UsageError(f"no trace was named, and {found}", "Name one with --trace FILE.")


def agent_log(*, claude: bool, codex: bool) -> list[str]:
    """Return the newest log of each tool that was asked for."""
    finders = [newest_claude_log] * claude + [newest_codex_log] * codex
    logs = [str(find(Path.cwd())) for find in finders]
    for log in logs:
        say(f"Using {log}.")
    return logs


def read_trace(paths: Sequence[str], input_format: str | None) -> Trace:
    with _progress_bar(paths) as progress:
        trace = load_trace(paths, input_format, progress, usable_cores())
    warn_of_skipped(trace.skipped)
    return trace


def warn_of_skipped(skipped: Sequence[Skipped]) -> None:
    for entry in skipped[:_MOST_WARNINGS]:
        say(f"{entry.path}:{entry.line}: skipped: {entry.reason}")
    if len(skipped) > _MOST_WARNINGS:
        say(f"{len(skipped) - _MOST_WARNINGS:,} more lines were skipped; `inspect --json` lists them.")


@contextmanager
def _progress_bar(paths: Sequence[str]) -> Iterator[Progress | None]:
    if not sys.stderr.isatty() or (total := size_of(paths)) < _PROGRESS_FROM_BYTES:
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = ("Reading", progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn())
    # Drawn as bytes arrive, with no thread of its own: workers are forked while it shows.
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("", total=total)
        drawn = time.monotonic()

        def advance(count: int) -> None:
            nonlocal drawn
            bar.advance(task, count)
            if time.monotonic() - drawn > _REDRAW_SECONDS:
                bar.refresh()
                drawn = time.monotonic()

        yield advance
