"""Keeps up with a trace that is still being written."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ctxdbg.config.fields import BY_CONTENT, ReadOptions
from ctxdbg.ingest.formats.base import REQUEST_LOG, Source
from ctxdbg.ingest.formats.file import FileCalls, read_file
from ctxdbg.ingest.formats.load import LoadedCalls, read_with_companions
from ctxdbg.ingest.formats.ordering import with_orders
from ctxdbg.ingest.formats.paths import expand
from ctxdbg.ingest.formats.registry import format_named
from ctxdbg.ingest.records import Progress, Record, split_records
from ctxdbg.ingest.records.offsets import LineIndex, Stamp
from ctxdbg.model import Skipped, Store


class Follower:
    """An idle poll reads nothing. A request log that grew is read from its last call on."""

    def __init__(self, paths: Sequence[str], options: ReadOptions = BY_CONTENT) -> None:
        self.store = Store()
        self.replaced: list[str] = []
        """The logs that the last poll found truncated, rewritten or rotated."""
        self._paths = paths
        self._options = options
        self._files: dict[str, FileCalls] = {}
        self._stamps: dict[str, Stamp] = {}
        self._indexes: dict[str, LineIndex] = {}
        self._replacing: set[str] = set()

    def poll(self, progress: Progress | None = None) -> LoadedCalls | None:
        """Return all that the trace now holds; None if nothing has changed, or it holds no call yet."""
        earlier, self._stamps = self._stamps, self._current_stamps()
        changed = [path for path, stamp in self._stamps.items() if stamp != earlier.get(path)]
        removed = self._files.keys() & earlier.keys() - self._stamps.keys()
        if not changed and not removed:
            return None
        grown = {path for path in changed if path in earlier and self._grew(earlier[path])}
        self._replacing |= self._files.keys() & earlier.keys() & set(changed) - grown
        if removed or not self._files or not all(self._update(path, path in grown) for path in changed):
            self._read_all(progress)
        reading = self._reading()
        if not reading.calls:
            return None
        self.replaced, self._replacing = sorted(self._replacing), set()
        return reading

    def _current_stamps(self) -> dict[str, Stamp]:
        # An agent's log may keep its sub-agents in a folder of the same name.
        folders = [str(Path(path).with_suffix("")) for path in self._paths if Path(path).suffix]
        watched = [*self._paths, *(folder for folder in folders if Path(folder).is_dir())]
        stamps = {}
        for path in dict.fromkeys([*(found.path for found in expand(watched)), *self._files]):
            with suppress(OSError):  # reading it will say what is wrong
                known = self._stamps.get(path)
                stamps[path] = known if known and known.holds() else Stamp.of(path)
        return stamps

    def _grew(self, earlier: Stamp) -> bool:
        with suppress(OSError):
            return self._stamps[earlier.path].grew_from(earlier)
        return False

    def _update(self, path: str, grown: bool) -> bool:
        """Bring one file up to date. Say False if it cannot be read apart from the others."""
        known = self._files.get(path)
        if known and grown and self._resumable(known) and self._resume(known):
            return True
        if (not grown and known) or (known and format_named(known.format).join):
            return False
        if not any(Path(path).is_relative_to(named) for named in self._paths):
            return not any(format_named(file.format).join for file in self._files.values())
        file = read_file(path, self.store, self._options)
        if file.format:
            self._files[path] = file
        return not file.format or not (file.companions or format_named(file.format).join)

    def _resumable(self, file: FileCalls) -> bool:
        """Its records stand alone, and are read as they are. Any other file is needed from its start."""
        plain = not (
            file.warnings or file.notes or self._options.text_encoding or self._options.fields.given()
        )
        return plain and file.format == REQUEST_LOG

    def _resume(self, file: FileCalls) -> bool:
        """Read again from the last call's line, which takes up a record that was half written."""
        start = file.calls[-1].line if file.calls else 1
        source = Source(file.path, self.store)
        source.records = self._records_from(source, start)
        calls = list(format_named(REQUEST_LOG).read(source))
        if not calls or calls[0].line != start:
            return False
        file.calls = [call for call in file.calls if call.line < start] + calls
        file.skipped = [skipped for skipped in file.skipped if skipped.line < start] + source.skipped
        return True

    def _records_from(self, source: Source, start: int) -> Iterator[Record]:
        index = self._indexes.setdefault(source.path, LineIndex(source.path))
        for item in split_records(index.lines_from(start)):
            if isinstance(item, Record):
                yield replace(item, line=item.line + start - 1)
            else:
                source.skip(item.line + start - 1, item.reason)

    def _read_all(self, progress: Progress | None) -> None:
        self.store, self._files = Store(), {}
        reading = read_with_companions(expand(self._paths), self.store, self._options, progress)
        if not reading.calls:
            return
        files = {
            file.path: FileCalls(file.path, file.format, notes=[*file.notes], warnings=[*file.warnings])
            for file in reading.files
        }
        for call in reading.calls:
            files[call.path].calls.append(call)
        for skipped in reading.skipped:
            if skipped.path in files:
                files[skipped.path].skipped.append(skipped)
        self._files = files

    def _reading(self) -> LoadedCalls:
        reading = LoadedCalls()
        for rank, file in enumerate(self._files.values()):
            reading.calls += with_orders(file.calls, rank)
            reading.files.append(file.summary())
            reading.skipped += self._settled(file)
        return reading

    def _settled(self, file: FileCalls) -> list[Skipped]:
        """A broken record at the very end is being written, and is no fault."""
        if not file.skipped or any(call.line > file.skipped[-1].line for call in file.calls[-1:]):
            return file.skipped
        stamp, reason = self._stamps.get(file.path), file.skipped[-1].reason
        unfinished = "cut off" in reason or not stamp or not stamp.tail.endswith(b"\n")
        return file.skipped[:-1] if unfinished else file.skipped
