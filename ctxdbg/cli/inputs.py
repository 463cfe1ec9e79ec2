"""From a command's arguments to an analysis: which trace, which turns, and which configuration."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import xxhash

from ctxdbg.analysis import Analysis
from ctxdbg.cli.output import say
from ctxdbg.config import Config
from ctxdbg.errors import InputError, UsageError
from ctxdbg.ingest.formats.agent_logs import codex_family, newest_claude_log, newest_codex_log
from ctxdbg.ingest.formats.file import is_trace
from ctxdbg.ingest.formats.load import LoadedCalls, read_with_companions, trace_files
from ctxdbg.ingest.formats.paths import Candidate, files_in
from ctxdbg.ingest.formats.registry import reader_plugins
from ctxdbg.ingest.records import STDIN, Progress
from ctxdbg.ingest.records.locations import size_of_file
from ctxdbg.ingest.threads.selection import is_turn
from ctxdbg.ingest.threads.sessions import trace_of
from ctxdbg.model import Skipped, Store, Trace, TraceFile
from ctxdbg.support.files import replacing
from ctxdbg.support.text.display import plural
from ctxdbg.support.text.json import as_dict, as_list, as_text, dumps, loads
from ctxdbg.support.workers import usable_cores

if TYPE_CHECKING:
    from ctxdbg.pipeline.loading import LoadedInput
    from ctxdbg.pipeline.results import InputResults

_VERSION = 1

_PROGRESS_FROM_BYTES = 20 << 20
REDRAW_SECONDS = 0.1
_MOST_WARNINGS = 5


def remember(paths: list[str], input_format: str | None) -> None:
    if not paths or any(path == STDIN or path.startswith("/dev/") for path in paths):
        return
    with suppress(OSError, RuntimeError, UsageError):
        note = _note_of_this_folder()
        note.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with replacing(note, private=True) as file:
            file.write(dumps({"version": _VERSION, "paths": paths, "input_format": input_format}).encode())


def recall() -> tuple[list[str], str | None]:
    """Return the paths, if they all still exist, and the format that they were read as."""
    with suppress(OSError, RuntimeError, ValueError):
        note = as_dict(loads(_note_of_this_folder().read_bytes()))
        paths = [as_text(path) for path in as_list(note.get("paths"))]
        if note.get("version") == _VERSION and all(Path(path).exists() for path in paths):
            return paths, as_text(note.get("input_format")) or None
    return [], None


def _note_of_this_folder() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".local/state"
    return Path(state, "ctxdbg", f"{xxhash.xxh3_64_hexdigest(os.fsencode(Path.cwd()))}.json")


class TurnArgument(NamedTuple):
    path: str | None
    turn: str


def split_targets(words: Sequence[str]) -> tuple[list[str], list[TurnArgument]]:
    """Return the traces, and the turns: `turn12`, `12`, `last` or `FILE@12`."""
    paths, targets = [], []
    for word in words:
        path, at, turn = word.rpartition("@")
        if is_turn(word):
            targets.append(TurnArgument(None, word))
        elif at and path and is_turn(turn) and not os.path.exists(word):  # noqa: PTH110 - never raises
            targets.append(TurnArgument(path, turn))
        else:
            paths.append(word)
    return paths, targets


def traces_and_turn(words: Sequence[str], flag: str | None) -> tuple[list[str], str | None]:
    """For a command that takes one turn at most, as an argument or with `--turn`."""
    paths, targets = split_targets(words)
    if len(targets) + bool(flag) > 1:
        raise UsageError("this command takes one turn", "To compare two, use ctxdbg diff.")
    return paths + [t.path for t in targets if t.path], targets[0].turn if targets else flag


def open_input(paths: Sequence[str], config: Config) -> "LoadedInput":
    """Read the given trace, or the one that the user most likely means, and remember it."""
    from ctxdbg.pipeline.loading import LoadedInput

    chosen, config = choose_trace(paths, config)
    files, store = trace_files(chosen), Store()
    loaded = LoadedInput(files, _read(files, store, config), store, config)
    report_problems(loaded.analysis.trace)
    remember(chosen, config.input_format)
    return loaded


def open_analysis(paths: Sequence[str], config: Config) -> Analysis:
    """Like `open_input`, for a command that runs no rules."""
    chosen, config = choose_trace(paths, config)
    trace = read_trace(chosen, config)
    remember(chosen, config.input_format)
    return Analysis(trace, config)


def choose_trace(paths: Sequence[str], config: Config) -> tuple[list[str], Config]:
    """Choose a trace if none was named. The configuration gets the format that it was last read as."""
    if paths:
        return list(paths), config
    if named := os.environ.get("CTXDBG_TRACE"):
        say(f"Using {named} (from CTXDBG_TRACE).")
        return [named], config
    last, last_format = recall()
    if last:
        say(f"Using {' '.join(last)} (last opened here).")
        return last, replace(config, input_format=config.input_format or last_format)
    here = [file.name for file in files_in(Path(), recurse=False) if is_trace(str(file))]
    if len(here) == 1:
        say(f"Using {here[0]} (the only trace in this folder).")
        return here, config
    found = f"this folder has several: {', '.join(here[:5])}" if here else "there is none in this folder"
    raise UsageError(f"no trace was named, and {found}", "Name one with --trace FILE.")


def agent_log(*, claude: bool, codex: bool) -> list[str]:
    """Return the files of the newest session in this folder, for each coding agent that was asked for."""
    logs = []
    if claude:
        logs.append(log := newest_claude_log(Path.cwd()))
        say(f"Using {log}.")
    if codex:
        logs += codex_family(log := newest_codex_log(Path.cwd()))
        say(f"Using {log}.")
    return list(map(str, logs))


def newest_agent_logs(*, claude: bool, codex: bool) -> list[str]:
    """Like `agent_log`, but print nothing, and leave out an agent that has no log yet."""
    logs: list[Path] = []
    with suppress(InputError, OSError):
        logs += [newest_claude_log(Path.cwd())] if claude else []
    with suppress(InputError, OSError):
        logs += codex_family(newest_codex_log(Path.cwd())) if codex else []
    return list(map(str, logs))


def read_trace(paths: Sequence[str], config: Config) -> Trace:
    store = Store()
    trace = trace_of(_read(trace_files(paths), store, config), store)
    report_problems(trace)
    return trace


def _read(files: Sequence[Candidate], store: Store, config: Config) -> LoadedCalls:
    report_broken_readers()
    with _progress_bar(files) as progress:
        return read_with_companions(files, store, config.reading, progress, usable_cores())


def report_broken_readers() -> None:
    for sentence in reader_plugins().broken:
        say(sentence)


def report_problems(read: "Trace | InputResults") -> None:
    """Say what was guessed, skipped or left out while the files were read."""
    _warn_of_files(read.files)
    warn_of_skipped(read.skipped)
    if read.repeated_calls:
        say(f"The logs overlap: {plural(read.repeated_calls, 'repeated call')} counted only once.")


def _warn_of_files(files: Sequence[TraceFile]) -> None:
    paths: dict[str, list[str]] = {}
    for file in files:
        for warning in file.warnings:
            paths.setdefault(warning, []).append(file.path)
    for warning, (path, *others) in paths.items():
        say(f"{path}{f' and {len(others):,} more' if others else ''}: {warning}")


def warn_of_skipped(skipped: Sequence[Skipped]) -> None:
    for entry in skipped[:_MOST_WARNINGS]:
        say(f"{entry.path}:{entry.line}: skipped: {entry.reason}")
    if len(skipped) > _MOST_WARNINGS:
        say(f"{len(skipped) - _MOST_WARNINGS:,} more lines were skipped; `inspect --json` lists them.")


@contextmanager
def _progress_bar(files: Sequence[Candidate]) -> Iterator[Progress | None]:
    if (
        not sys.stderr.isatty()
        or (total := sum(size_of_file(file.path) for file in files)) < _PROGRESS_FROM_BYTES
    ):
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
            if time.monotonic() - drawn > REDRAW_SECONDS:
                bar.refresh()
                drawn = time.monotonic()

        yield advance
