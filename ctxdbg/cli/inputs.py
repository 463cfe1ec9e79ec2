"""Finds and reads the trace and the turns that a command's arguments name."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import xxhash

from ctxdbg.analysis import Analysis
from ctxdbg.cli.output import progress_bar, say
from ctxdbg.config import Config
from ctxdbg.errors import InputError, UsageError
from ctxdbg.ingest.formats.agent_logs import (
    codex_family,
    logs_of_session,
    newest_claude_log,
    newest_codex_log,
)
from ctxdbg.ingest.formats.file import is_trace
from ctxdbg.ingest.formats.load import LoadedCalls, read_with_companions, trace_files
from ctxdbg.ingest.formats.paths import Candidate, files_in
from ctxdbg.ingest.formats.registry import reader_plugins
from ctxdbg.ingest.records import STDIN
from ctxdbg.ingest.records.locations import size_of_file
from ctxdbg.ingest.threads.selection import is_turn
from ctxdbg.ingest.threads.sessions import trace_of
from ctxdbg.model import Skipped, Store, Trace, TraceFile, replace
from ctxdbg.support.files import replacing
from ctxdbg.support.text.display import plural
from ctxdbg.support.text.json import as_dict, as_list, as_text, dumps, loads
from ctxdbg.support.workers import usable_cores

if TYPE_CHECKING:
    from ctxdbg.pipeline.loading import LoadedInput
    from ctxdbg.pipeline.results import InputResults

_VERSION = 1

_PROGRESS_FROM_BYTES = 20 << 20
_MOST_WARNINGS = 5


def remember(paths: list[str], input_format: str | None) -> None:
    """Store the trace that was opened, so that the next command in this folder can leave it out."""
    if not paths or any(path == STDIN or path.startswith("/dev/") for path in paths):
        return
    with suppress(OSError, RuntimeError, UsageError):
        state_file = _last_trace_file()
        state_file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with replacing(state_file, private=True) as file:
            file.write(dumps({"version": _VERSION, "paths": paths, "input_format": input_format}).encode())


def recall() -> tuple[list[str], str | None]:
    """Return the trace that was last opened in this folder and its format, if its files still exist."""
    with suppress(OSError, RuntimeError, ValueError):
        state = as_dict(loads(_last_trace_file().read_bytes()))
        paths = [as_text(path) for path in as_list(state.get("paths"))]
        if state.get("version") == _VERSION and all(Path(path).exists() for path in paths):
            return paths, as_text(state.get("input_format")) or None
    return [], None


def _last_trace_file() -> Path:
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
    """Return the traces and the turn, for a command that takes one turn as an argument or with `--turn`."""
    paths, targets = split_targets(words)
    if len(targets) + bool(flag) > 1:
        raise UsageError("this command takes only one turn", "To compare two turns, use ctxdbg diff.")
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


def open_together(sources: Sequence[Sequence[str]], config: Config) -> tuple[Analysis, list[Trace]]:
    """Read several traces separately, and return them with one analysis that can compare their turns."""
    traces = [read_trace(choose_trace(paths, config)[0], config) for paths in sources]
    return Analysis(Trace([session for trace in traces for session in trace.sessions]), config), traces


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
    reason = f"this folder has several: {', '.join(here[:5])}" if here else "there is none in this folder"
    hint = "Name one with --trace FILE. For a coding agent's newest session, use --claude or --codex."
    raise UsageError(f"no trace was named, and {reason}", hint)


def agent_log(*, claude: bool, codex: bool, session: str | None = None) -> list[str]:
    """Return the files of this folder's named or newest session, for each agent that was asked for."""
    if session and (named := logs_of_session(Path.cwd(), session, claude=claude, codex=codex)):
        say(f"Using {named[0]}.")
        return list(map(str, named))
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
    size = sum(size_of_file(file.path) for file in files) if sys.stderr.isatty() else 0
    if size < _PROGRESS_FROM_BYTES:
        return read_with_companions(files, store, config.reading, None, usable_cores())
    with progress_bar() as update:
        update(total=size, detail=f"of {size / 1e6:,.0f} MB")
        return read_with_companions(files, store, config.reading, lambda n: update(advance=n), usable_cores())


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
