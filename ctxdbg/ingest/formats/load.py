"""Reads all files of a trace."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ctxdbg.config.fields import BY_CONTENT, ReadOptions
from ctxdbg.errors import NoCallsError
from ctxdbg.ingest.formats.file import FileCalls
from ctxdbg.ingest.formats.parallel import read_files
from ctxdbg.ingest.formats.paths import Candidate, expand
from ctxdbg.ingest.formats.recognition import EMPTY
from ctxdbg.ingest.formats.registry import format_named
from ctxdbg.ingest.records import Progress
from ctxdbg.model import Call, Skipped, Store, TraceFile

ADVICE = (
    "To record a program in any language: ctxdbg record --proxy -o trace.jsonl -- COMMAND",
    'To read a log of your own, map its fields in ctxdbg.toml: under [fields], request = "path.to.body"',
)

_JSON_LINES = {".jsonl", ".ndjson"}
_JSON = {".json", ".gz", ".eval", *_JSON_LINES}


@dataclass
class LoadedCalls:
    calls: list[Call] = field(default_factory=list)
    files: list[TraceFile] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def read_calls(
    paths: Sequence[str],
    store: Store,
    options: ReadOptions = BY_CONTENT,
    progress: Progress | None = None,
    workers: int = 1,
) -> LoadedCalls:
    """Read files and folders. Raises `NoCallsError` if there is no call in them."""
    waiting = expand(paths)
    seen: set[Path] = set()
    found: list[tuple[FileCalls, bool]] = []
    while batch := list(_unseen(waiting, seen)):
        files = list(read_files(batch, store, options, progress, workers))
        found += zip(files, (candidate.named for candidate in batch), strict=True)
        waiting = [Candidate(str(path), named=False) for file in files for path in file.companions]
    if not any(file.calls for file, _ in found):
        raise no_calls(paths, [file for file, _ in found])
    return combine(found)


def _unseen(candidates: list[Candidate], seen: set[Path]) -> Iterator[Candidate]:
    for candidate in candidates:
        if (real := Path(candidate.path).resolve()) not in seen:
            seen.add(real)
            yield candidate


def combine(found: list[tuple[FileCalls, bool]]) -> LoadedCalls:
    reading = LoadedCalls()
    by_format: defaultdict[str, list[Call]] = defaultdict(list)
    for file, named in found:
        if file.format:
            by_format[file.format] += file.calls
            reading.files.append(file.summary())
        reading.skipped += faults_of(file, named)
    for name, calls in by_format.items():
        join = format_named(name).join
        reading.calls += join(calls) if join else calls
    return reading


def faults_of(file: FileCalls, named: bool) -> list[Skipped]:
    """Return what of a file went unread. A stray file in a folder is no loss."""
    faults = file.skipped if file.format else []
    if (named and not file.calls) or file.unread_log or (not file.format and _is_broken_trace(file)):
        line = file.skipped[0].line if file.skipped else 1
        return [*faults, Skipped(file.path, line, f"no model calls: {_reason(file)}")]
    return faults


def _is_broken_trace(file: FileCalls) -> bool:
    """In a folder, notes and settings are passed over, but JSON that cannot be read may have been a trace."""
    suffixes = set(Path(file.path).suffixes)
    return bool(suffixes & _JSON_LINES if file.looks_like == EMPTY else file.skipped and suffixes & _JSON)


def _reason(file: FileCalls) -> str:
    if not file.skipped or file.unread_log:
        return file.looks_like
    return f"{file.looks_like}; line {file.skipped[0].line}: {file.skipped[0].reason}"


def no_calls(paths: Sequence[str], files: list[FileCalls]) -> NoCallsError:
    notes = " ".join(dict.fromkeys(note for file in files for note in file.notes))
    hints = [notes] if notes else ADVICE
    files = sorted(files, key=lambda file: not file.unread_log)
    if not files:
        return NoCallsError(f"no trace files in {', '.join(paths)}", *hints)
    others = f" or in {len(files) - 1} more files" if len(files) > 1 else ""
    return NoCallsError(f"no model calls in {files[0].path}{others}: {_reason(files[0])}", *hints)
