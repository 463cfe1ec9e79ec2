"""The tasks that workers run. A task may run anywhere, and gives the same result if it is repeated."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct, field

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.core import OtherSessions
from ctxdbg.analysis.windows import WindowSamples, window_samples
from ctxdbg.config import Config
from ctxdbg.ingest.formats.file import FileCalls
from ctxdbg.ingest.formats.load import read_with_companions
from ctxdbg.ingest.formats.packing import unpack
from ctxdbg.ingest.formats.paths import Candidate
from ctxdbg.ingest.records.locations import reading_from_memory
from ctxdbg.ingest.threads import arrange
from ctxdbg.model import Call, Skipped, Store, Trace, TraceFile, replace
from ctxdbg.pipeline.cache import CacheEntry
from ctxdbg.pipeline.chunks import FileChunk
from ctxdbg.pipeline.loading import LoadedInput, ScannedFiles, Totals, cache_entry
from ctxdbg.pipeline.plan import Address, Batch, ChunkOffset, SessionFragment, fragments_of
from ctxdbg.pipeline.scanning import scan_sessions
from ctxdbg.pipeline.stored import StoredSession, stored


class Job(NamedTuple):
    config: Config
    for_baseline: bool


class ChunkRead(Struct):
    """The result of reading a chunk. A log of whole sessions is scanned at once; others give fragments."""

    number: int
    files: list[TraceFile]
    skipped: list[Skipped]
    totals: Totals
    without_calls: list[FileCalls] = field(default_factory=list)
    lines: int = 0
    """Set for a slice of a file, whose lines are numbered from 1."""
    fragments: list[SessionFragment] = field(default_factory=list)
    packed: list[bytes] = field(default_factory=list)
    """The calls of each fragment."""
    window_samples: WindowSamples = field(default_factory=dict)
    sessions: list[StoredSession] = field(default_factory=list)
    repeated_calls: int = 0
    links: set[int] = field(default_factory=set)


class BatchContext(NamedTuple):
    """What a batch needs to know about the files that its calls come from."""

    offsets: Mapping[int, ChunkOffset]
    window_samples: WindowSamples
    single_call_files: list[str]


def read_chunks(number: int, chunks: Sequence[FileChunk], job: Job) -> ChunkRead:
    """Read one chunk, or several whole files that belong together."""
    first, files = chunks[0], [chunk.file for chunk in chunks]
    entry = None if first.sliced else cache_entry(files, job.config, for_baseline=job.for_baseline)
    if entry and (cached := recall_logs(number, files, job)):
        return cached
    store, content = Store(), first.read()
    # A slice may have no calls. `survey` raises an error if the whole file has none.
    files = [file._replace(named=file.named and not first.sliced) for file in files]
    with reading_from_memory(first.file.path, content):
        loaded = read_with_companions(files, store, first.options)
    if first.warning:
        loaded.files = [replace(file, warnings=(*file.warnings, first.warning)) for file in loaded.files]
    if entry and loaded.links() is not None:
        scanned = LoadedInput(files, loaded, store, job.config).scan(entry, for_baseline=job.for_baseline)
        return _whole_sessions(number, scanned)
    reading = ChunkRead(number, loaded.files, loaded.skipped, Totals.of(loaded.calls), loaded.without_calls)
    reading.lines = (content or b"").count(b"\n") if first.sliced else 0
    reading.window_samples = window_samples(loaded.calls)
    for fragment, packed in fragments_of(loaded.calls):
        reading.fragments.append(fragment)
        reading.packed.append(packed)
    return reading


def recall_logs(number: int, files: Sequence[Candidate], job: Job) -> ChunkRead | None:
    cached = cache_entry(files, job.config, for_baseline=job.for_baseline).recall()
    return _whole_sessions(number, cached) if cached and cached.links is not None else None


def _whole_sessions(number: int, scanned: ScannedFiles) -> ChunkRead:
    reading = ChunkRead(number, scanned.files, scanned.skipped, scanned.totals, sessions=scanned.sessions)
    return replace(reading, repeated_calls=scanned.repeated_calls, links=scanned.links or set())


def scan_batch(
    batch: Batch, context: BatchContext, job: Job, packed: Mapping[Address, bytes]
) -> list[StoredSession]:
    inputs = [job.for_baseline, batch, context, *(packed[address] for address in sorted(packed))]
    entry = CacheEntry(job.config, inputs)
    if cached := entry.recall():
        return cached  # type: ignore[no-any-return]
    store = Store()

    def calls_at(address: Address) -> Iterator[Call]:
        offset = context.offsets[address.chunk]
        for call in unpack(packed[address], store):
            if any(offset):
                call = replace(call, line=call.line + offset.lines, order=call.order + offset.calls)
            yield call

    calls = [call for address in batch.fragments for call in calls_at(address)]
    wanted = {order for references in batch.references.values() for order in references.orders}
    earlier = (call for address in batch.reference_fragments for call in calls_at(address))
    reference_sessions = (arrange([call], store)[0] for call in earlier if call.order in wanted)
    reference_turns = [session.main.turns[0] for session in reference_sessions]
    trace = Trace(arrange(calls, store, context.single_call_files))
    others = OtherSessions(context.window_samples, batch.references, reference_turns)
    sessions = scan_sessions(Analysis(trace, job.config, others=others), for_baseline=job.for_baseline)
    result = stored(sessions)
    if not any(session.scan.broken for session in sessions):
        entry.keep(result)
    return result
