"""Writes a fleet as Parquet tables. They hold ids, names and numbers, and no text of a conversation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from pyarrow import parquet

from ctxdbg.analysis.cost.prices import total_cost
from ctxdbg.errors import UsageError
from ctxdbg.model import Cost, Finding, Partition, Severity, TurnRef
from ctxdbg.pipeline.results import SessionResult
from ctxdbg.pipeline.turn_rows import TurnRow
from ctxdbg.support.files import replacing
from ctxdbg.support.text.json import without_surrogates
from ctxdbg.version import __version__

VERSION = 1
_ROWS_PER_WRITE = 10_000

_TEXT, _COUNT, _FLAG, _TIME = pa.string(), pa.int64(), pa.bool_(), pa.timestamp("us", "UTC")
_COMMON = {"session_number": _COUNT, "session": _TEXT}
_ADDRESS = {"thread": _TEXT, "turn": _COUNT, "path": _TEXT, "line": _COUNT, "time": _TIME}
_TOKENS = {"input_tokens": _COUNT, "cached_tokens": _COUNT, "output_tokens": _COUNT, "estimated": _FLAG}
_COST = {"cost": pa.float64(), "cost_estimated": _FLAG}
_LABELS = {"model": _TEXT, "user_id": _TEXT, "prompt": _TEXT, "fields": pa.map_(_TEXT, _TEXT)}
_COLUMNS = {
    "sessions": {"path": _TEXT, "started": _TIME, "ended": _TIME, "calls": _COUNT, "peak_tokens": _COUNT}
    | {"errors": _COUNT, "warnings": _COUNT}
    | _LABELS
    | _TOKENS
    | _COST,
    "turns": _ADDRESS
    | _LABELS
    | _TOKENS
    | _COST
    | {f"{partition}_tokens": _COUNT for partition in Partition}
    | {"results_by_tool": pa.map_(_TEXT, _COUNT)},
    "findings": _ADDRESS
    | {"rule": _TEXT, "severity": _TEXT, "tool": _TEXT, "tokens": _COUNT, "times": _COUNT}
    | _COST,
}

Row = dict[str, Any]


@contextmanager
def writing(folder: str) -> Iterator[Callable[[Iterable[SessionResult]], Iterator[SessionResult]]]:
    """Yield a filter that writes the sessions that pass through it. The files appear only on success."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot create the folder {folder}: {error.strerror}") from None
    with ExitStack() as stack:
        files = {name: stack.enter_context(replacing(_target(folder, name))) for name in _COLUMNS}
        tables = {name: stack.enter_context(_table(file, name)) for name, file in files.items()}

        def written(sessions: Iterable[SessionResult]) -> Iterator[SessionResult]:
            for number, session in enumerate(sessions, 1):
                common = {"session_number": number, "session": session.ref.id}
                times = {turn.ref.order: turn.time for turn in session.turns}
                tables["sessions"](common | _session(session))
                for turn in session.turns:
                    tables["turns"](common | _turn(turn))
                for finding in session.findings:
                    tables["findings"](common | _finding(finding, times[finding.turn.order]))
                yield session

        yield written


def _target(folder: str, name: str) -> Path:
    target = Path(folder, f"{name}.parquet")
    try:
        is_ours = not target.exists() or b"ctxdbg.tables" in (parquet.read_schema(target).metadata or {})
    except (OSError, pa.ArrowException):
        is_ours = False
    if not is_ours:
        raise UsageError(f"{target} was not written by ctxdbg", "Choose another folder.")
    return target


@contextmanager
def _table(file: IO[bytes], name: str) -> Iterator[Callable[[Row], None]]:
    versions = {"ctxdbg.tables": str(VERSION), "ctxdbg.version": __version__}
    schema = pa.schema(_COMMON | _COLUMNS[name], versions)
    rows: list[Row] = []

    def flush() -> None:
        try:
            table = pa.Table.from_pylist(rows, schema)
        except UnicodeEncodeError:
            table = pa.Table.from_pylist(_encodable(rows), schema)
        writer.write_table(table)
        rows.clear()

    def add(row: Row) -> None:
        rows.append(row)
        if len(rows) == _ROWS_PER_WRITE:
            flush()

    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        yield add
        flush()


def _encodable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_encodable(key): _encodable(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_encodable, value))
    return without_surrogates(value) if isinstance(value, str) else value


def _session(session: SessionResult) -> Row:
    turns, severities = session.turns, [finding.severity for finding in session.findings]
    return {
        "path": turns[0].ref.path,
        "started": _time(turns[0].time),
        "ended": _time(turns[-1].time),
        "calls": len(turns),
        "peak_tokens": max(turn.input for turn in turns),
        "errors": severities.count(Severity.ERROR),
        "warnings": severities.count(Severity.WARNING),
        **_labels(turns[0]),
        **_spending(turns),
    }


def _turn(turn: TurnRow) -> Row:
    partitions = {f"{name}_tokens": turn.partitions.get(name, 0) for name in Partition}
    tools = {"results_by_tool": turn.tools}
    return _address(turn.ref, turn.time) | _labels(turn) | _spending([turn]) | partitions | tools


def _finding(finding: Finding, time: float | None) -> Row:
    """Leave out the message and the subject, because they quote the trace."""
    what = {"rule": finding.rule, "severity": finding.severity.value, "tool": finding.tool or None}
    extent = {"tokens": finding.tokens, "times": finding.times}
    return _address(finding.turn, time) | what | extent | _cost(finding.cost)


def _address(turn: TurnRef, time: float | None) -> Row:
    where = {"path": turn.path, "line": turn.line, "time": _time(time)}
    return {"thread": turn.thread.name, "turn": turn.number, **where}


def _labels(turn: TurnRow) -> Row:
    named = {"model": turn.model or None, "user_id": turn.user or None, "prompt": turn.prompt or None}
    # A field may hold the user's question, so write only the values that look like a label.
    return {**named, "fields": {key: value for key, value in turn.fields if _is_label(value)}}


def _is_label(value: str) -> bool:
    return value.isascii() and len(value.split()) == 1


def _spending(turns: Sequence[TurnRow]) -> Row:
    cached = [turn.cached for turn in turns if turn.cached is not None]
    return {
        "input_tokens": sum(turn.input for turn in turns),
        "cached_tokens": sum(cached) if cached else None,
        "output_tokens": sum(turn.output for turn in turns),
        "estimated": not all(turn.exact_input and turn.exact_output for turn in turns),
        **_cost(total_cost(turn.cost for turn in turns)),
    }


def _cost(cost: Cost | None) -> Row:
    return {"cost": cost.dollars, "cost_estimated": cost.estimated} if cost else {}


def _time(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * 1e6)
