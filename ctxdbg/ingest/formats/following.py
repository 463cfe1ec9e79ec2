"""Reads a trace that is still being written."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ctxdbg.config.fields import BY_CONTENT, ReadOptions
from ctxdbg.ingest.formats.base import REQUEST_LOG, Source
from ctxdbg.ingest.formats.file import FileCalls
from ctxdbg.ingest.formats.load import LoadedCalls, read_with_companions
from ctxdbg.ingest.formats.paths import expand
from ctxdbg.ingest.formats.registry import format_named
from ctxdbg.ingest.records import Progress, Record, split_records
from ctxdbg.ingest.records.offsets import FileStamp, LineIndex
from ctxdbg.model import Skipped, Store, replace


class Follower:
    """Rereads only the files that have changed. If a request log grew, only its end is read.

    All polls share `store`, so the cached results for a text or a history stay valid. The store is replaced
    only when a file is truncated or removed.
    """

    def __init__(self, paths: Sequence[str], options: ReadOptions = BY_CONTENT) -> None:
        self.paths = paths
        self.store = Store()
        self.replaced: list[str] = []
        """The logs that the last poll found truncated, rewritten or rotated."""
        self._options = options
        self._files: dict[str, FileCalls] = {}
        self._stamps: dict[str, FileStamp] = {}
        self._indexes: dict[str, LineIndex] = {}
        self._replacing: set[str] = set()

    def poll(self, progress: Progress | None = None) -> LoadedCalls | None:
        """Return all calls of the trace. Return None if no file has changed, or there is no call yet."""
        files = expand(self.paths)
        companions = [str(path) for file in self._files.values() for path in file.companions]
        paths = [*(file.path for file in files), *companions]
        earlier, self._stamps = self._stamps, self._current_stamps(paths)
        outdated = [path for path, file in self._files.items() if _has_new_companions(file)]
        if self._stamps == earlier and not outdated:
            return None
        self._forget_changed(earlier, outdated)
        reading = read_with_companions(files, self.store, self._options, progress, already_read=self._files)
        if not reading.calls:
            return None
        reading.skipped = [skipped for file in self._files.values() for skipped in self._damaged_lines(file)]
        self.replaced, self._replacing = sorted(self._replacing), set()
        return reading

    def _current_stamps(self, paths: list[str]) -> dict[str, FileStamp]:
        stamps = {}
        for path in paths:
            with suppress(OSError):  # Reading the file will report the error.
                known = self._stamps.get(path)
                stamps[path] = known if known and known.is_unchanged() else FileStamp.of(path)
        return stamps

    def _forget_changed(self, earlier: dict[str, FileStamp], outdated: list[str]) -> None:
        """Forget each changed file, unless its new lines can be appended to what was already read."""
        for path, file in list(self._files.items()):
            old, new = earlier.get(path), self._stamps.get(path)
            if old == new and path not in outdated:
                continue
            if old and old != new and file.calls and not self._grew(old):
                self._replacing.update([path] if new else [])
                self.store = Store()
                self._files.clear()
            elif not (self._resumable(file) and self._resume(file)):
                self._files.pop(path, None)

    def _grew(self, earlier: FileStamp) -> bool:
        with suppress(OSError, KeyError):
            return self._stamps[earlier.path].grew_from(earlier)
        return False

    def _resumable(self, file: FileCalls) -> bool:
        """True if each record is a whole call. Any other file must be read again from the start."""
        has_options = self._options.text_encoding or self._options.fields.given()
        return file.format == REQUEST_LOG and not (file.warnings or file.notes or has_options)

    def _resume(self, file: FileCalls) -> bool:
        """Read again from the last call's line, so that a half-written record is completed."""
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

    def _damaged_lines(self, file: FileCalls) -> list[Skipped]:
        """Leave out a broken record at the very end, because it is still being written."""
        if not file.format:
            return []
        if not file.skipped or any(call.line > file.skipped[-1].line for call in file.calls[-1:]):
            return file.skipped
        stamp, reason = self._stamps.get(file.path), file.skipped[-1].reason
        unfinished = "cut off" in reason or not stamp or not stamp.tail.endswith(b"\n")
        return file.skipped[:-1] if unfinished else file.skipped


def _has_new_companions(file: FileCalls) -> bool:
    """A sub-agent's log can appear while its parent's log stays the same."""
    return any(list(dependency.finder()) != dependency.paths for dependency in file.dependencies)
