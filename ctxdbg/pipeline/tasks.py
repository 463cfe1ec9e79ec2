"""The work that is handed out. A task may run anywhere, and gives the same result if it is run again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ctxdbg.config import Config
from ctxdbg.ingest.formats.file import FileCalls
from ctxdbg.ingest.formats.load import combine
from ctxdbg.ingest.formats.packing import unpack
from ctxdbg.ingest.formats.parallel import read_files
from ctxdbg.ingest.formats.paths import Candidate
from ctxdbg.ingest.formats.readers.claude_code.subagents import subagent_files
from ctxdbg.ingest.formats.readers.codex.headers import agent_suffix
from ctxdbg.ingest.formats.registry import format_named
from ctxdbg.ingest.records.locations import is_url, standing_in
from ctxdbg.model import Call, Client, Skipped, Store, TraceFile
from ctxdbg.pipeline import cache
from ctxdbg.pipeline.index import Address, Batch
from ctxdbg.pipeline.pieces import AFTER_ALL, Ordered, Piece, cut, openings, ordered, sessions_of, witnesses
from ctxdbg.pipeline.portions import Portion
from ctxdbg.pipeline.scans import Scanned, scan_sessions
from ctxdbg.support.text.similarity import digest


@dataclass
class PortionRead:
    """What came of a portion. A log that holds whole sessions is scanned at once; others are cut up."""

    number: int = 0
    files: list[TraceFile] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    callless: list[FileCalls] = field(default_factory=list)
    lines: int = 0
    """Of a slice, whose own are numbered from 1."""
    pieces: list[Piece] = field(default_factory=list)
    packed: list[bytes] = field(default_factory=list)
    """The calls of each piece."""
    witnesses: list[Call] = field(default_factory=list)
    scanned: Scanned | None = None
    links: set[int] = field(default_factory=set)
    """Logs that share one of these hold the same session or call, and must be scanned again, together."""


def read_portion(number: int, portion: Portion, config: Config) -> PortionRead:
    if portion.sliced:
        return _read_slice(number, portion)
    return read_logs(number, [portion], config)


def read_logs(number: int, logs: Sequence[Portion], config: Config) -> PortionRead:
    """Read whole files, with those that belong to them."""
    on_disk = config.cache and not any(log.content is not None or is_url(log.file.path) for log in logs)
    paths = _with_subagents(logs) if on_disk else []
    key = cache.key_of(config, [[log.file for log in logs], *map(cache.content_of, paths)]) if paths else ""
    if key and (known := cache.recall(config, key)):
        return replace(known, number=number)  # type: ignore[no-any-return]
    store = Store()
    found = _with_companions(logs, store)
    loaded = combine(found)
    reading = PortionRead(number, loaded.files, loaded.skipped, [file for file, _ in found if not file.calls])
    if not any(format_named(file.format).join for file in loaded.files):
        return _cut_up(reading, loaded.calls)
    sessions = sessions_of(ordered(loaded.calls, 0), store)
    reading.scanned = scan_sessions([sessions], [], config)
    reading.links = {digest(name) for file, _ in found for name in _names_in(file)}
    if reading.scanned.sound and {file.path for file, _ in found} <= set(paths):
        cache.keep(config, key, reading)
    return reading


def scan_batch(
    batch: Batch,
    first_lines: Mapping[int, int],
    evidence: Sequence[Call],
    config: Config,
    packed: Mapping[Address, bytes],
) -> Scanned:
    """`first_lines` says how many lines of its file come before each portion."""
    inputs = [batch, sorted(first_lines.items()), *(packed[address] for address in sorted(packed))]
    shown = [(call.path, call.request.model, call.reply.usage.input, call.reply.error) for call in evidence]
    key = cache.key_of(config, [*inputs, shown]) if config.cache else ""
    if key and (known := cache.recall(config, key)):
        return known  # type: ignore[no-any-return]
    store = Store()

    def calls_of(*addresses: Address) -> list[Ordered]:
        return [
            (order, replace(call, line=call.line + before) if (before := first_lines[address[0]]) else call)
            for address in addresses
            for order, call in unpack(packed[address], store)
        ]

    groups = [sessions_of(calls_of(*addresses), store) for addresses in batch.groups]
    lent = [one for address in batch.lent for one in sessions_of(openings(calls_of(address)), store)]
    lent += sessions_of(enumerate(evidence, AFTER_ALL), store)
    scanned = scan_sessions(groups, lent, config)
    if scanned.sound:
        cache.keep(config, key, scanned)
    return scanned


def _read_slice(number: int, portion: Portion) -> PortionRead:
    content = portion.read() or b""
    file = _read(portion.file, portion, content, Store())
    files = [file.summary()] if file.format else []
    reading = PortionRead(number, files, file.skipped, [] if file.calls else [file], content.count(b"\n"))
    return _cut_up(reading, file.calls)


def _cut_up(reading: PortionRead, calls: list[Call]) -> PortionRead:
    for piece, packed in cut(ordered(calls, reading.number)):
        reading.pieces.append(piece)
        reading.packed.append(packed)
    reading.witnesses = witnesses(calls)
    return reading


def _read(file: Candidate, portion: Portion, content: bytes | None, store: Store) -> FileCalls:
    with standing_in(file.path, content):
        found = next(read_files([file], store, portion.options, None, 1))
    found.warnings += filter(None, [portion.warning])
    return found


def _with_companions(logs: Sequence[Portion], store: Store) -> list[tuple[FileCalls, bool]]:
    waiting = [(log.file, log, log.content) for log in logs]
    found: dict[str, tuple[FileCalls, bool]] = {}
    for candidate, log, content in waiting:
        if (name := real_name(candidate.path)) not in found:
            file = _read(candidate, log, content, store)
            found[name] = file, candidate.named
            waiting += [(Candidate(str(path), named=False), log, None) for path in file.companions]
    return list(found.values())


def _with_subagents(logs: Sequence[Portion]) -> list[str]:
    """Guess a log's companions without reading it: Claude Code names it after its session."""
    named = [log.file.path for log in logs]
    guessed = (subagent_files(Path(path), [Path(path).name.split(".")[0]]) for path in named)
    return [*named, *(str(file) for files in guessed for file in files)]


def _names_in(file: FileCalls) -> set[str]:
    names = {real_name(file.path)}
    for call in file.calls:
        labels = call.labels
        # A batch's requests and its answers come in separate files, which only its format can pair.
        names.update((labels.session, call.reply.id) if call.request.rebuilt else (file.format,))
        if labels.parent_agent and call.request.client is Client.CODEX:  # its parent may be a sub-agent too
            names.update((agent_suffix(labels.session), labels.agent[labels.agent.rfind("-") :]))
    return names - {""}


def real_name(path: str) -> str:
    return path if is_url(path) else str(Path(path).resolve())
