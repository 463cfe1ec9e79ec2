"""Gets the results for some files without holding the whole trace in memory."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from ctxdbg.analysis.windows import WindowSamples, add_samples
from ctxdbg.config import Config
from ctxdbg.config.judge import LOCAL
from ctxdbg.ingest.formats.load import no_calls
from ctxdbg.ingest.formats.paths import Candidate, is_likely_companion, real_name
from ctxdbg.ingest.records.locations import size_of_file
from ctxdbg.ingest.threads.sessions import single_call_files
from ctxdbg.model import TraceFile, replace
from ctxdbg.pipeline import cache
from ctxdbg.pipeline.chunks import FileChunk, chunks_of
from ctxdbg.pipeline.database import scratch_database
from ctxdbg.pipeline.index import SessionIndex
from ctxdbg.pipeline.loading import Totals, cache_entry, load_input, results_from
from ctxdbg.pipeline.plan import BatchPlan, ChunkOffset
from ctxdbg.pipeline.results import InputResults, finish
from ctxdbg.pipeline.runner import ReadTask, Runner, ScanTask, on_this_machine
from ctxdbg.pipeline.tasks import BatchContext, ChunkRead, Job, read_chunks, recall_logs, scan_batch
from ctxdbg.rules.engine import configured_rules
from ctxdbg.support.workers import usable_cores

BYTES_PER_WORKER = 2 << 20
"""For less input than this, starting a worker takes more time than it saves."""
SMALL_INPUT_BYTES = 2 * BYTES_PER_WORKER

Progress = Callable[[str, int, int, Totals], None]
"""Receives the name of the step, the amount done, the total amount, and the totals read so far."""


@contextmanager
def survey(
    files: Sequence[Candidate],
    config: Config,
    *,
    for_baseline: bool = False,
    cluster: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Iterator[InputResults]:
    """The results are the same with any number of workers, on a cluster, and from the cache."""
    configured_rules(config)  # Fail early on a wrong setting, and load the rules once for all workers.
    sizes = {file: size_of_file(file.path) for file in files}
    # A named file without a size is a pipe, and may be large.
    has_pipe = any(file.named and not size for file, size in sizes.items())
    if sum(sizes.values()) < SMALL_INPUT_BYTES and not (has_pipe or cluster or (workers or 1) > 1):
        cached = cache_entry(files, config, for_baseline=for_baseline).recall()
        if cached:
            yield results_from(cached, config)
        else:
            yield load_input(files, config).results(for_baseline=for_baseline)
        return
    if workers is None:  # A local judge uses all cores already, and each worker would load its model.
        useful_workers = sum(size or BYTES_PER_WORKER for size in sizes.values()) // BYTES_PER_WORKER
        workers = 1 if config.judge.use == LOCAL else min(usable_cores(), useful_workers)
    with scratch_database() as database:
        run = _BatchedRun(Job(config, for_baseline), database, progress or (lambda *_: None))
        with _runner(cluster, workers) as runner:
            run.read(runner, sizes)
            run.scan(runner)
        cache.prune(config)
        yield run.results()


def _runner(cluster: str | None, workers: int) -> AbstractContextManager[Runner]:
    if cluster:
        from ctxdbg.pipeline.cluster import on_cluster

        return on_cluster(cluster)
    return on_this_machine(workers)


class _BatchedRun:
    def __init__(self, job: Job, database: sqlite3.Connection, progress: Progress) -> None:
        self._job = job
        self._plan, self._index = BatchPlan(database), SessionIndex(database)
        self._progress = progress
        self._chunks: list[FileChunk] = []
        self._readings: dict[int, ChunkRead] = {}
        """By chunk number. The data that went into the database is removed."""
        self._calls_to_scan: dict[int, int] = {}
        self._calls_scanned = self._bytes = self._bytes_read = 0
        self._totals = Totals()

    def read(self, runner: Runner, sizes: Mapping[Candidate, int]) -> None:
        self._bytes = sum(sizes.values())
        # Read a sub-agent's log with its session's log. Read it separately only if no session refers to it.
        for companions in (False, True):
            claimed = self._companions()
            files = (file for file in sizes if is_likely_companion(file.path) is companions)
            wanted = {file: sizes[file] for file in files if real_name(file.path) not in claimed}
            for reading in runner.read(self._read_tasks(wanted, streaming=runner.is_local)):
                self._add(reading)
        for reading in runner.read(map(self._read_together, self._plan.linked_logs())):
            self._add(reading)
        self._drop_claimed_companions()
        if not any(file.calls for file in self._files()):
            raise no_calls([file for reading in self._in_order() for file in reading.without_calls])

    def scan(self, runner: Runner) -> None:
        total = sum(self._calls_to_scan.values())
        for sessions in runner.scan(self._scan_tasks()):
            self._index.add(sessions)
            self._calls_scanned += sum(session.calls for session in sessions)
            self._progress("Scanning", self._calls_scanned, total, self._totals)

    def results(self) -> InputResults:
        config, files, offsets = self._job.config, self._files(), self._offsets()
        skipped = [
            replace(entry, line=entry.line + offsets[reading.number].lines)
            for reading in self._in_order()
            for entry in reading.skipped
        ]
        repeated = sum(self._calls_to_scan.values()) - self._calls_scanned
        repeated += sum(reading.repeated_calls for reading in self._readings.values())
        sessions = self._index.joined_sessions([rule for rule, _ in configured_rules(config)])
        return InputResults(files, skipped, repeated, finish(sessions, self._index.outlines(), files, config))

    def _read_tasks(self, sizes: Mapping[Candidate, int], *, streaming: bool) -> Iterator[ReadTask]:
        for file, size in sizes.items():
            if cached := recall_logs(len(self._chunks), [file], self._job):
                self._chunks.append(FileChunk(file, self._job.config.reading, size))
                self._add(cached)
                continue
            for chunk in chunks_of(file, size, self._job.config.reading, streaming=streaming):
                self._chunks.append(replace(chunk, content=None) if chunk.sliced else chunk)
                yield partial(read_chunks, len(self._chunks) - 1, [chunk], self._job)

    def _read_together(self, numbers: list[int]) -> ReadTask:
        for number in numbers:
            self._drop(number)
        # Only the first chunk of a task can come from a pipe.
        chunks = sorted((self._chunks[number] for number in numbers), key=lambda chunk: chunk.content is None)
        return partial(read_chunks, numbers[0], chunks, self._job)

    def _add(self, reading: ChunkRead) -> None:
        number = reading.number
        self._plan.add_fragments(number, reading.fragments)
        self._plan.add_log_links(number, reading.links)
        self._index.add(reading.sessions, number)
        self._calls_to_scan[number] = sum(fragment.calls for fragment in reading.fragments)
        self._readings[number] = replace(reading, fragments=[], links=set(), sessions=[])
        self._bytes_read += self._chunks[number].size
        self._totals = Totals(
            self._totals.calls + reading.totals.calls, self._totals.tokens + reading.totals.tokens
        )
        self._progress("Reading", self._bytes_read, self._bytes, self._totals)

    def _drop(self, number: int) -> None:
        self._plan.drop_chunk(number)
        self._index.drop_chunk(number)
        dropped = self._readings[number].totals
        self._totals = Totals(self._totals.calls - dropped.calls, self._totals.tokens - dropped.tokens)
        del self._readings[number], self._calls_to_scan[number]

    def _companions(self) -> set[str]:
        return {real_name(file.path) for reading in self._readings.values() for file in reading.files[1:]}

    def _drop_claimed_companions(self) -> None:
        """Drop a file that was read separately and also as the companion of another file."""
        claimed = self._companions()
        for reading in self._in_order():
            if len(reading.files) == 1 and real_name(reading.files[0].path) in claimed:
                self._drop(reading.number)

    def _in_order(self) -> list[ChunkRead]:
        return [self._readings[number] for number in sorted(self._readings)]

    def _files(self) -> list[TraceFile]:
        """Merge the slices of each file."""
        files: dict[str, TraceFile] = {}
        for file in (file for reading in self._in_order() for file in reading.files):
            if earlier := files.get(file.path):
                notes = tuple(dict.fromkeys(earlier.notes + file.notes))
                warnings = tuple(dict.fromkeys(earlier.warnings + file.warnings))
                file = replace(earlier, calls=earlier.calls + file.calls, notes=notes, warnings=warnings)
            files[file.path] = file
        return list(files.values())

    def _offsets(self) -> dict[int, ChunkOffset]:
        reached: defaultdict[str, ChunkOffset] = defaultdict(ChunkOffset)
        offsets = {}
        for reading in self._in_order():
            path = self._chunks[reading.number].file.path
            lines, calls = offsets[reading.number] = reached[path]
            reached[path] = ChunkOffset(lines + reading.lines, calls + self._calls_to_scan[reading.number])
        return offsets

    def _scan_tasks(self) -> Iterator[ScanTask]:
        offsets, single = self._offsets(), single_call_files(self._files())
        samples: WindowSamples = {}
        for reading in self._in_order():
            earlier_calls = offsets[reading.number].calls
            add_samples(
                samples, {key: seen.moved_by(earlier_calls) for key, seen in reading.window_samples.items()}
            )
        for batch in self._plan.batches(offsets):
            needed = [*batch.fragments, *batch.reference_fragments]
            readings = [self._readings[chunk] for chunk in sorted({address.chunk for address in needed})]
            context = BatchContext(
                {reading.number: offsets[reading.number] for reading in readings},
                {key: samples[key] for reading in readings for key in reading.window_samples},
                [file.path for reading in readings for file in reading.files if file.path in single],
            )
            yield needed, partial(scan_batch, batch, context, self._job)
