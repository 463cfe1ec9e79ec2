"""Lists all entries of one turn's snapshot. This is slow for long snapshots, so use it only for display."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.pairing import Pairing
from ctxdbg.errors import UsageError, did_you_mean
from ctxdbg.model import HISTORY, Entry, Kind, Op, Partition, Placed, Turn
from ctxdbg.model.parts import by_partition
from ctxdbg.support.text.call_names import target_of

_TOOL_KINDS = (Kind.TOOL_DEFINITION, Kind.TOOL_CALL, Kind.TOOL_RESULT)


def layout(analysis: Analysis, turn: Turn) -> list[Entry]:
    return Lister(analysis).entries(turn)


class Lister:
    """Lays out one turn after another, and reuses the entries of the prefix that they share."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._turn: Turn | None = None
        self.plain: list[Entry] = []
        """The last turn's entries, without the marks for changes and for the current input."""
        self._pairing = Pairing()
        self._typed_messages: list[int] = []

    def entries(self, turn: Turn) -> list[Entry]:
        self.move_to(turn)
        entries = [*self.plain]
        for index in self.input_positions():
            entries[index] = entries[index]._replace(partition=Partition.CURRENT_INPUT)
        for change in self.analysis.step(turn).changes if turn.previous else ():
            if change.new:
                index = bisect_left(entries, change.new[:2], key=_place)
                entries[index] = entries[index]._replace(change=change.op)
        return entries

    def with_dropped(self, turn: Turn) -> list[Entry]:
        """Return the turn's entries, with the entries that it dropped at their old positions."""
        changes = self.analysis.step(turn).changes
        gone = (change.old for change in changes if change.old and change.op is Op.DROPPED)
        dropped = [entry._replace(change=Op.DROPPED) for entry in self._entries_for(gone, turn, Pairing())]
        return sorted(dropped + self.entries(turn), key=_place) if dropped else self.entries(turn)

    def move_to(self, turn: Turn) -> int:
        """Update `plain` to a turn. Return how many entries at its start are unchanged."""
        analysis, last, snapshot = self.analysis, self._turn, turn.snapshot
        if last and last.snapshot[:2] == snapshot[:2] and analysis.meter(last) is analysis.meter(turn):
            shared = snapshot.history.shared_length(last.snapshot.history)
            kept = bisect_left(self.plain, (shared, 0), key=_place)
            places = analysis.splitter.place_messages(snapshot.history.since(shared), shared)
        else:
            shared, kept, places = 0, 0, analysis.splitter.place_all(snapshot)
        del self._typed_messages[bisect_left(self._typed_messages, shared) if kept else 0 :]
        if kept < len(self.plain):
            del self.plain[kept:]
            self._pairing = Pairing()
            for entry in self.plain:
                self._pairing.see(entry.part.block)
        analysis.meter(turn).prepare(placed.part.block for placed in places)
        self.plain += self._entries_for(places, turn, self._pairing)
        self._typed_messages += (placed.message for placed in places if placed.part.typed)
        self._turn = turn
        return kept

    def input_positions(self) -> Iterator[int]:
        """Yield the positions in `plain` of the user's newest message, last first."""
        for newest in self._typed_messages[-1:]:
            start, end = (bisect_left(self.plain, (edge, 0), key=_place) for edge in (newest, newest + 1))
            for index in reversed(range(start, end)):
                if self.plain[index].partition is Partition.ASSISTANT:
                    break  # The message holds a whole dialogue, and the rest of it is history.
                if self.plain[index].partition is Partition.USER:
                    yield index

    def _entries_for(self, places: Iterable[Placed], turn: Turn, pairing: Pairing) -> Iterator[Entry]:
        fingerprint = self.analysis.fingerprints.part
        for placed in places:
            part, block = placed.part, placed.part.block
            call = pairing.see(block)
            tool = (block.name or (call.name if call else "")) if block.kind in _TOOL_KINDS else ""
            tool_call = block if block.kind is Kind.TOOL_CALL else call
            tokens, target = self.analysis.tokens(part, turn), target_of(tool_call) if tool_call else ""
            yield Entry(placed, part.partition, tokens, tool, None, fingerprint(part), target)


def _place(entry: Entry) -> tuple[int, int]:
    return entry.placed[:2]


def partitions_named(names: Iterable[str]) -> set[Partition]:
    """Parse the partition names that a user gave. `history` means all partitions of the history."""
    groups: dict[str, tuple[Partition, ...]] = {partition: (partition,) for partition in Partition}
    groups["history"] = HISTORY
    wanted = [name.strip().lower().replace("-", "_") for listed in names for name in listed.split(",")]
    for name in wanted:
        if name not in groups:
            raise UsageError(f"unknown partition {name}", did_you_mean(name, groups))
    return {partition for name in wanted for partition in groups[name]}


def partition_fingerprints(analysis: Analysis, entries: list[Entry]) -> dict[Partition, str]:
    return {
        partition: analysis.fingerprints.parts(entry.part for entry in group)
        for partition, group in by_partition(entries).items()
    }
