"""Reads and scans a whole fleet."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ctxdbg.config import Config
from ctxdbg.ingest.formats.load import no_calls
from ctxdbg.ingest.formats.paths import Candidate
from ctxdbg.ingest.formats.readers.claude_code.subagents import is_subagent_file
from ctxdbg.ingest.records.locations import size_of_file
from ctxdbg.model import Call, Finding, Skipped, TraceFile, TurnRef, Verdict
from ctxdbg.pipeline import cache
from ctxdbg.pipeline.index import Batch, Index, scratch_database
from ctxdbg.pipeline.pieces import witnesses
from ctxdbg.pipeline.portions import Portion, portions
from ctxdbg.pipeline.rows import SessionRow, numbered, without_blocks
from ctxdbg.pipeline.runner import Read, Runner, ScanOf, on_this_machine
from ctxdbg.pipeline.scans import Scanned
from ctxdbg.pipeline.tasks import PortionRead, read_logs, read_portion, real_name, scan_batch
from ctxdbg.rules.base import Coverage
from ctxdbg.rules.engine import configured_rules, merge_scans
from ctxdbg.rules.joining import JoinedRule
from ctxdbg.support.workers import usable_cores

BYTES_PER_WORKER = 2 << 20
"""With less to do, a worker costs more to start than it saves."""

Progress = Callable[[str, int, int], None]
"""Is told the step, how much of it is done, and how much there is."""


@dataclass
class Fleet:
    files: list[TraceFile]
    skipped: list[Skipped]
    coverage: Verdict
    """Which rules ran, and how many findings were silenced. The findings are the sessions' own."""
    sessions: Iterator[SessionRow]
    """By the time of their first calls. They are read from disk as they are asked for."""


@contextmanager
def survey(
    files: Sequence[Candidate],
    config: Config,
    *,
    cluster: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Fleet]:
    """The result is the same with any number of workers, and on a cluster."""
    configured_rules(config)  # refuses a wrong setting early, and loads the rules once for all workers
    distinct: dict[str, Candidate] = {}
    for file in files:
        distinct.setdefault(real_name(file.path), file)
    sizes = {file: size_of_file(file.path) for file in distinct.values()}
    with scratch_database() as database:
        run = _Survey(config, Index(database), progress or (lambda *_: None))
        with _runner(cluster, workers, sizes.values()) as runner:
            run.read(runner, sizes)
            if not any(file.calls for reading in run.readings.values() for file in reading.files):
                raise no_calls([], [file for _, one in sorted(run.readings.items()) for file in one.callless])
            run.scan(runner)
        cache.results(config).prune()
        yield run.result()


def _runner(cluster: str | None, workers: int | None, sizes: Iterable[int]) -> AbstractContextManager[Runner]:
    if cluster:
        from ctxdbg.pipeline.cluster import on_cluster

        return on_cluster(cluster)
    # What has no size is a pipe, and may be large.
    worth = sum(size or BYTES_PER_WORKER for size in sizes) // BYTES_PER_WORKER
    return on_this_machine(workers or min(usable_cores(), worth))


@dataclass
class _Survey:
    config: Config
    index: Index
    progress: Progress
    portions: list[Portion] = field(default_factory=list)
    readings: dict[int, PortionRead] = field(default_factory=dict)
    """By portion, without what went into the index."""
    coverage: defaultdict[str, set[Coverage]] = field(default_factory=lambda: defaultdict(set))
    silenced: dict[int | None, int] = field(default_factory=dict)
    calls_waiting: int = 0

    def read(self, runner: Runner, sizes: dict[Candidate, int]) -> None:
        done, total = 0, sum(sizes.values())
        # A sub-agent's log is read with its session's, and by itself only if no session claims it.
        for late in (False, True):
            claimed = {real_name(file.path) for one in self.readings.values() for file in one.files}
            files = (file for file in sizes if is_subagent_file(Path(file.path)) is late)
            wanted = {file: sizes[file] for file in files if not (late and real_name(file.path) in claimed)}
            for reading in runner.read(self._reads(wanted, streaming=runner.is_local)):
                self._take(reading)
                done += self.portions[reading.number].size
                self.progress("Reading", done, total)
        for reading in runner.read(map(self._read_together, self.index.linked_logs())):
            self._take(replace(reading, links=set()))

    def scan(self, runner: Runner) -> None:
        first_lines = self._first_lines()
        evidence = defaultdict(list)
        for call in witnesses(call for _, one in sorted(self.readings.items()) for call in one.witnesses):
            evidence[call.path].append(call)
        done = 0
        for scanned in runner.scan(
            self._scan(batch, first_lines, evidence) for batch in self.index.batches()
        ):
            self._add(scanned)
            done += scanned.calls
            self.progress("Scanning", done, self.calls_waiting)

    def result(self) -> Fleet:
        first_lines, readings = self._first_lines(), sorted(self.readings.items())
        files: dict[str, TraceFile] = {}
        for file in (file for _, reading in readings for file in reading.files):
            if earlier := files.get(file.path):
                notes = tuple(dict.fromkeys(earlier.notes + file.notes))
                warnings = tuple(dict.fromkeys(earlier.warnings + file.warnings))
                file = replace(earlier, calls=earlier.calls + file.calls, notes=notes, warnings=warnings)
            files[file.path] = file
        skipped = [
            replace(entry, line=entry.line + first_lines[number])
            for number, reading in readings
            for entry in reading.skipped
        ]
        accounts = {rule: sorted(stated) for rule, stated in self.coverage.items()}
        verdict = merge_scans([defaultdict(list, accounts)], configured_rules(self.config), self.config)
        verdict = replace(verdict, silenced=sum(self.silenced.values()))
        return Fleet(list(files.values()), skipped, verdict, numbered(self._sessions(), tuple(files)))

    def _reads(self, sizes: dict[Candidate, int], *, streaming: bool) -> Iterator[Read]:
        for file, size in sizes.items():
            for portion in portions(file, size, self.config.reading, streaming=streaming):
                self.portions.append(replace(portion, content=None) if portion.sliced else portion)
                yield partial(read_portion, len(self.portions) - 1, portion, self.config)

    def _read_together(self, logs: list[int]) -> Read:
        for log in logs:
            self.index.drop_sessions(log)
            del self.readings[log], self.silenced[log]
        return partial(read_logs, logs[0], [self.portions[log] for log in logs], self.config)

    def _take(self, reading: PortionRead) -> None:
        self.index.add_pieces(reading.number, reading.pieces)
        self.index.add_links(reading.number, reading.links)
        self.calls_waiting += sum(piece.calls for piece in reading.pieces)
        if reading.scanned:
            self._add(reading.scanned, reading.number)
        self.readings[reading.number] = replace(reading, pieces=[], links=set(), scanned=None)

    def _add(self, scanned: Scanned, log: int | None = None) -> None:
        self.index.add_sessions(scanned.sessions, log)
        self.silenced[log] = self.silenced.get(log, 0) + scanned.silenced
        for rule, stated in scanned.coverage.items():
            self.coverage[rule] |= stated

    def _first_lines(self) -> dict[int, int]:
        lines: defaultdict[str, int] = defaultdict(int)
        found = {}
        for number, reading in sorted(self.readings.items()):
            path = self.portions[number].file.path
            found[number] = lines[path]
            lines[path] += reading.lines
        return found

    def _scan(self, batch: Batch, first_lines: dict[int, int], evidence: dict[str, list[Call]]) -> ScanOf:
        needed = [*batch.lent, *(address for group in batch.groups for address in group)]
        lines = {portion: first_lines[portion] for portion, _ in needed}
        paths = dict.fromkeys(self.portions[portion].file.path for portion in lines)
        calls = [call for path in paths for call in evidence[path]]
        return needed, partial(scan_batch, batch, lines, calls, self.config)

    def _sessions(self) -> Iterator[SessionRow]:
        """Add the findings that rest on several sessions."""
        rules = [pair for pair in configured_rules(self.config) if pair[0].needs_all_files]
        joined = [(rule, severity) for rule, severity in rules if isinstance(rule, JoinedRule)]
        others = [pair for pair in rules if pair not in joined]
        scan = {rule.id: self.index.hits_of(rule.id) for rule, _ in others}
        overall: defaultdict[TurnRef, list[Finding]] = defaultdict(list)
        for finding in merge_scans([scan], others, self.config).findings:
            overall[finding.turn].append(finding)
        for session, hits in self.index.sessions():
            if hits or overall:
                turns = dict.fromkeys(turn.ref for turn in session.turns)
                own = {
                    rule.id: [f for f in rule.join(hits[rule.id]) if f.turn in turns] for rule, _ in joined
                }
                found = merge_scans([own], joined, self.config).findings
                found += (finding for turn in turns for finding in overall.pop(turn, ()))
                session.findings.extend(without_blocks(found))
            yield session
